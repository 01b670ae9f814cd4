package datasets

import (
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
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
	_, _, err := readAll(t, Source{Path: "testdata/split-list-duckdb.parquet"})
	refused(t, err, `"lats.list.element" as BYTE_STREAM_SPLIT`, "PARQUET_VERSION V1")
}

func TestDeltaAndSplitPagesThatSpanBatches(t *testing.T) {
	want := [][]string{{"n", "half"}}
	for n := range 5000 {
		want = append(want, []string{strconv.Itoa(n), floatText(float64(n)/2, 32)})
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
	stream := strings.TrimLeft(strings.TrimPrefix(written(t, "arrow", Text("text", []string{"a"})), arrowFileMagic), "\x00")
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

// The files have no checksums, so many changes go unnoticed. None may crash, or allocate by a false size.
func TestCorruptColumnarFilesNeitherCrashNorExhaustMemory(t *testing.T) {
	t.Cleanup(func() { replays.content = nil })
	huge := []byte{0xfe, 0xff, 0xff, 0xff, 0x07} // as a varint, and at most offsets as a plain number
	for _, name := range []string{"rows-polars.arrow", "rows-polars.arrows", "rows-polars-lz4.parquet", "rows-duckdb.parquet"} {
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
		equal(t, refusals > len(whole)/4, true)
	}
}
