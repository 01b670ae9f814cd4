package datasets

import (
	"bytes"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/columnar"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func otherWritersFiles(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join("testdata", pattern))
	must.Succeed(t, err)
	equal(t, len(paths) > 0, true)
	return paths
}

func TestFilesOfPandasPolarsAndDuckDB(t *testing.T) {
	want := [][]string{
		{"text", "label", "lat", "spans"},
		{"my parcel is late, late, late, late", "NA", "53.5", `[{"end":2,"label":"X"}]`},
		{"", "007", "-0.25", "[]"},
	}
	for _, path := range otherWritersFiles(t, "rows-*") {
		t.Run(filepath.Base(path), func(t *testing.T) { equal(t, mustRead(t, Source{Path: path}), want) })
	}
	equal(t, written(t, "csv", KeepAll(firstBatch(t, Source{Path: "testdata/empty-polars.arrows"}))), "text,label,lat,spans\n")
	equal(t, mustRead(t, Source{Path: "testdata/split-list-duckdb.parquet"}), [][]string{{"lats"}, {"[53.5]"}, {"[-0.25]"}})
}

func TestDeltaAndSplitPagesThatSpanBatches(t *testing.T) {
	want := [][]string{{"n", "half"}}
	for n := range 5000 {
		want = append(want, []string{strconv.Itoa(n), cells.FloatText(float64(n)/2, 32)})
	}
	want[2] = []string{"", ""}
	equal(t, mustRead(t, Source{Path: "testdata/counting-duckdb-v2.parquet"}), want)
}

func TestDamagedColumnarFilesAreRefused(t *testing.T) {
	for _, format := range []string{"parquet", "arrow"} {
		whole := written(t, format, Text("text", []string{"a", "b"}))
		for _, size := range []int{0, 9, len(whole) / 2, len(whole) - 1} {
			_, _, err := readAll(t, fileWith(t, "t."+format, whole[:size]))
			refused(t, err, "cut short")
		}
	}
	stream := strings.TrimLeft(strings.TrimPrefix(written(t, "arrow", Text("text", []string{"a"})), columnar.ArrowFileMagic), "\x00")
	stream = stream[:strings.LastIndex(stream, "a\x00\x00\x00\x00\x00\x00\x00")+8] // up to the end of the record
	equal(t, len(mustRead(t, fileWith(t, "t.arrows", stream+"\xff\xff\xff\xff\x00\x00\x00\x00"))), 2)
	_, _, err := readAll(t, fileWith(t, "t.arrows", stream))
	refused(t, err, "cut short")
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// The files have no checksums, so many changes go unnoticed. None may crash, hang, or allocate by a false size.
func TestCorruptColumnarFilesNeitherCrashNorExhaustMemory(t *testing.T) {
	t.Cleanup(func() { replays.content = nil })
	huge := []byte{0xfe, 0xff, 0xff, 0xff, 0x07} // as a varint, and at most offsets as a plain number
	// At least one change in so many is refused. The last file is mostly bare values.
	for name, oneIn := range map[string]int{
		"rows-polars.arrow": 4, "rows-polars.arrows": 4, "rows-polars-lz4.parquet": 4,
		"rows-duckdb.parquet": 4, "deltas-pyarrow.parquet": 6,
	} {
		whole, err := os.ReadFile(filepath.Join("testdata", name))
		must.Succeed(t, err)
		refusals := 0
		for at := range whole {
			content := slices.Clone(whole)
			if content[at] ^= 0x21; at%3 == 0 {
				copy(content[at:], huge)
			}
			replays.content = map[string][]byte{"-": content}
			before := allocatedBytes()
			if _, _, err := readAll(t, Source{Path: "-", Format: extension(name)}); err != nil {
				refused(t, err, "standard input")
				refusals++
			}
			if used := allocatedBytes() - before; used > 32<<20 {
				t.Errorf("%s, changed at byte %d, took %d MiB", name, at, used>>20)
			}
		}
		if refusals <= len(whole)/oneIn {
			t.Errorf("%s: only %d of %d changes were refused", name, refusals, len(whole))
		}
	}
}

func TestTypesThatArrowsOwnReaderGetsWrong(t *testing.T) {
	source := Source{Path: "testdata/kinds-pyarrow.parquet"}
	want := [][]string{
		{"never", "wait", "waits", "price", "small", "nothing", "pairs"},
		{"9999-12-31T00:00:00Z", "37:05:24", `["-00:00:01.5"]`, "-12.50", "-8", "", `[{"key":"a","value":[1,null]}]`},
		{"", "", "", "", "", "", "[]"},
	}
	equal(t, mustRead(t, source), want)
	equal(t, mustRead(t, fileWith(t, "t.parquet", written(t, "parquet", KeepAll(firstBatch(t, source))))), want)
	equal(t, must.Get(firstBatch(t, Source{Path: "testdata/interval-duckdb.parquet"}).Floats(0)), []float64{133524.5})
}

func TestEveryDeltaEncoding(t *testing.T) {
	rows := mustRead(t, Source{Path: "testdata/deltas-pyarrow.parquet"})[1:]
	equal(t, len(rows), 140)
	for n, row := range rows {
		word, number := "word "+strconv.Itoa(n/3), new(big.Int).Exp(big.NewInt(-3), big.NewInt(int64(n%39)), nil).String()
		if n%7 == 3 {
			word = ""
		}
		if n%5 == 2 {
			number = ""
		}
		equal(t, row, []string{word, word, number, strconv.Itoa(-2 * n)})
	}
}

func TestPageChecksumsAreVerifiedInTheColumnsThatAreRead(t *testing.T) {
	whole := string(must.Get(os.ReadFile("testdata/checksums-pyarrow.parquet")))
	equal(t, mustRead(t, fileWith(t, "t.parquet", whole))[1], []string{"a parcel", "late"})
	altered := fileWith(t, "t.parquet", strings.Replace(whole, "late", "lost", 1))
	_, _, err := readAll(t, altered)
	refused(t, err, `column "label"`, "checksum")
	equal(t, mustRead(t, altered, Named("text"))[1], []string{"a parcel"})
}

// anyJSON draws a value of a type, with nulls and empty lists at any depth.
func anyJSON(t *rapid.T, kind arrow.DataType) string {
	if rapid.IntRange(0, 4).Draw(t, "null") == 0 {
		return "null"
	}
	var parts []string
	switch typed := kind.(type) {
	case *arrow.ListType:
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			parts = append(parts, anyJSON(t, typed.Elem()))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case *arrow.StructType:
		for _, field := range typed.Fields() {
			parts = append(parts, strconv.Quote(field.Name)+":"+anyJSON(t, field.Type))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case *arrow.StringType:
		return strconv.Quote(rapid.StringMatching(`[ab]{0,2}`).Draw(t, "text"))
	default:
		return strconv.Itoa(rapid.IntRange(-9, 9).Draw(t, "number"))
	}
}

func anyType(t *rapid.T, depth int) arrow.DataType {
	switch rapid.IntRange(0, min(3, 1+2*depth)).Draw(t, "type") {
	case 0:
		return arrow.BinaryTypes.String
	case 1:
		return arrow.PrimitiveTypes.Int16
	case 2:
		return arrow.ListOf(anyType(t, depth-1))
	default:
		return arrow.StructOf(
			arrow.Field{Name: "a", Type: anyType(t, depth-1), Nullable: true},
			arrow.Field{Name: "b", Type: anyType(t, depth-1), Nullable: true},
		)
	}
}

func TestNestedColumnsRoundTripThroughParquet(t *testing.T) {
	t.Cleanup(func() { replays.content = nil })
	rapid.Check(t, func(r *rapid.T) {
		kind := anyType(r, 3)
		rows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return anyJSON(t, kind) }), 1, 6).Draw(r, "rows")
		values, _, err := array.FromJSON(cells.Heap, kind, strings.NewReader("["+strings.Join(rows, ",")+"]"))
		must.Succeed(r, err)
		replays.content = map[string][]byte{"-": []byte(written(t, "parquet", newValues("a", values)))}
		equal(r, firstBatch(t, Source{Path: "-"}).Strings(0), cells.Texts(arrow.Field{}, values))
	})
}

// repeating returns a column that stores one string of 256 KiB, and uses it so many times.
func repeating(times int) arrow.Array {
	indices := array.NewInt8Builder(cells.Heap)
	indices.AppendValues(make([]int8, times), nil)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	return array.NewDictionaryArray(kind, indices.NewArray(), cells.TextArray([]string{strings.Repeat("a", 1<<18)}))
}

// storedAsIs writes a column with its dictionary, which our own writers would expand.
func storedAsIs(t *testing.T, values arrow.Array) map[string]Source {
	record := tabular.Record([]tabular.Column{tabular.NewColumn("text", values)})
	var stream, pages bytes.Buffer
	streamWriter := ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	must.Succeed(t, errors.Join(streamWriter.Write(record), streamWriter.Close()))
	properties := parquet.NewWriterProperties(parquet.WithStats(false))
	pageWriter := must.Get(pqarrow.NewFileWriter(record.Schema(), &pages, properties, pqarrow.DefaultWriterProps()))
	must.Succeed(t, errors.Join(pageWriter.Write(record), pageWriter.Close()))
	return map[string]Source{"arrow": fileWith(t, "t.arrows", stream.String()), "parquet": fileWith(t, "t.parquet", pages.String())}
}

func TestBatchesAreSizedByDecodedBytes(t *testing.T) {
	const rows = 200
	shared := "<si><t>" + strings.Repeat("a", 1<<18) + "</t></si>"
	sources := storedAsIs(t, repeating(rows))
	sources["xlsx"] = workbookOf(t, sheetRow("text")+strings.Repeat(sheetRow(`<c t="s"><v>0</v></c>`), rows), shared)
	for name, source := range sources {
		reader, total := must.Get(Open(t.Context(), source)), 0
		must.Succeed(t, reader.Each(func(batch *Batch) error {
			if total += batch.Len(); batch.Len()<<18 > tabular.BatchBytes {
				t.Errorf("%s: a batch has %d rows", name, batch.Len())
			}
			return nil
		}))
		must.Succeed(t, reader.Close())
		equal(t, total, rows)
	}

	items := repeating(rows)
	offsets := memory.NewBufferBytes(arrow.Int32Traits.CastToBytes([]int32{0, rows}))
	list := array.NewData(arrow.ListOf(items.DataType()), 1, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{items.Data()}, 0, 0)
	sources = storedAsIs(t, array.MakeFromData(list))
	sources["xlsx"] = workbookOf(t, sheetRow(slices.Repeat([]string{`<c t="s"><v>0</v></c>`}, rows)...), shared)
	for _, source := range sources {
		_, _, err := readAll(t, source)
		refused(t, err, "row 1 is longer than the limit")
	}
}
