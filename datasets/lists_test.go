package datasets

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/must"
)

func TestVectorsAreSpelledInTheirShortestForm(t *testing.T) {
	vectors := Vectors([]float32{0.1, -1, 1e-7, float32(math.NaN())}, 2).Values("embedding")
	equal(t, written(t, "jsonl", vectors), `{"embedding":[0.1,-1]}`+"\n"+`{"embedding":[1e-07,null]}`+"\n")
	equal(t, written(t, "csv", vectors), "embedding\n\"[0.1,-1]\"\n\"[1e-07,null]\"\n")
}

func TestVectorsComeBackExactlyFromEveryFormat(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		width, rows := rapid.IntRange(1, 5).Draw(r, "width"), rapid.IntRange(1, 4).Draw(r, "rows")
		items := rapid.SliceOfN(rapid.Float32Range(-1, 1), rows*width, rows*width).Draw(r, "items")
		name := rapid.SampledFrom([]string{"t.csv", "t.jsonl", "t.parquet", "t.arrow", "t.xlsx"}).Draw(r, "name")
		path := filepath.Join(folder, name)
		must.Succeed(r, writeTable(t, Destination{Path: path}, Integer("id", make([]int, rows)), Vectors(items, width).Values("embedding")))
		batch := firstBatch(t, Source{Path: path})
		for row, cell := range batch.Strings(1) {
			var got []float32
			must.Succeed(r, json.Unmarshal([]byte(cell), &got))
			equal(r, got, items[row*width:][:width])
		}
		if name == "t.parquet" || name == "t.arrow" {
			equal(r, batch.fields[1].Type.(*arrow.ListType).Elem().ID(), arrow.FLOAT32)
			equal(r, ListsIn[float32](batch.Slice(rows-1, rows), 1)(0), items[(rows-1)*width:])
		}
	})
}

func TestParquetStoresVectorsPlainly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	must.Succeed(t, writeTable(t, Destination{Path: path}, Vectors(make([]float32, 64), 8).Values("embedding")))
	reader := must.Get(file.OpenParquetFile(path, false))
	defer reader.Close()
	chunk := must.Get(reader.MetaData().RowGroup(0).ColumnChunk(0))
	if chunk.HasDictionaryPage() || chunk.Compression() != compress.Codecs.Uncompressed {
		t.Errorf("the encodings are %v, and the compression %v", chunk.Encodings(), chunk.Compression())
	}
}

func TestASliceKeepsItsRowsNumbers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	must.Succeed(t, writeTable(t, Destination{Path: path}, Text("text", []string{"a", "b", "c"})))
	for source, number := range map[Source]int{fileWith(t, "t.csv", "text,id\na,1\n\nb,2\nc,3\n"): 5, {Path: path}: 3} {
		part := firstBatch(t, source).Slice(1, 3)
		equal(t, part.Strings(0), []string{"b", "c"})
		equal(t, part.Row(1), number)
	}
}

func TestClickHouseGetsVectorsAsArrays(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		to := Destination{Path: "clickhouse:vectors", ID: "id", Input: Source{Path: "texts.csv"}}
		for range 2 { // The second finds the table there.
			must.Succeed(t, writeTable(t, to, Integer("id", []int{1, 2}), Vectors([]float32{0.6, 0.8, 1, 0}, 2).Values("embedding")))
		}
		equal(t, server.Rows(t, "SELECT toTypeName(embedding), toString(embedding) FROM vectors ORDER BY id"),
			[][]string{{"Array(Float32)", "[0.6,0.8]"}, {"Array(Float32)", "[1,0]"}})
		if server.Modern {
			equal(t, server.Rows(t, "SELECT toString(round(cosineDistance(embedding, [1., 0.]), 3)) FROM vectors ORDER BY id"),
				[][]string{{"0.4"}, {"0"}})
		}
	})
}

func BenchmarkWriteVectors(b *testing.B) {
	const rows, width = 64, 384
	items, random := make([]float32, rows*width), rand.New(rand.NewPCG(1, 1))
	for i := range items {
		items[i] = float32(random.NormFloat64() / math.Sqrt(width))
	}
	for _, format := range []string{"parquet", "arrow", "jsonl", "csv"} {
		b.Run(format, func(b *testing.B) {
			out := must.Get(Create(b.Context(), Destination{Path: "-", Format: format, Stdout: io.Discard}))
			for b.Loop() {
				must.Succeed(b, out.Write(Vectors(items, width).Values("embedding")))
			}
			must.Succeed(b, out.Commit())
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
