package datasets

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/usererr"
)

const cleanCSV = "id,text,label\n007,\"where, is\nmy \"\"card\"\"\",NA\n008,退款,refund\n"

var cleanRows = [][]string{{"id", "text", "label"}, {"007", "where, is\nmy \"card\"", "NA"}, {"008", "退款", "refund"}}

func zipped(t testing.TB, text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := writer.Write([]byte(text))
	must.Succeed(t, err)
	must.Succeed(t, writer.Close())
	return out.String()
}

func TestSpellingsOfOneTable(t *testing.T) {
	with := func(delimiter, newline string) string {
		const table = "id|text|label$007|\"where, is\nmy \"\"card\"\"\"|NA$008|退款|refund$"
		return strings.NewReplacer("|", delimiter, "$", newline).Replace(table)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with("\t", "\r\n"))
	must.Succeed(t, err)
	const first, second = `{"id":"007","text":"where, is\nmy \"card\"","label":"NA"}`, `{"label":"refund","id":"008","text":"\u9000款"}`
	for name, content := range map[string]string{
		"semicolons.csv": with(";", "\n"),
		"tabs.csv":       with("\t", "\n"),
		"pipes.csv":      with("|", "\n"),
		"spaced.csv":     with(", ", "\n"),
		"windows.CSV":    "\ufeff" + with(",", "\r\n"),
		"mac.csv":        with(",", "\r"),
		"unicode.txt":    utf16,
		"renamed.csv":    written(t, "xlsx", KeepAll(firstBatch(t, fileWith(t, "t.csv", cleanCSV)))),
		"utf16.csv":      utf16,
		"hint.csv":       "sep=;\n" + with(";", "\n"),
		"title.csv":      "Tickets, January\n\n" + cleanCSV,
		"padded.csv":     "Tickets;;\n;;\n" + with(";", "\n") + ";;\n",
		"fenced.csv":     "```csv\n" + cleanCSV + "```",
		"gaps.csv":       with(",", "\n\n"),
		"unended.csv":    strings.TrimSpace(cleanCSV),
		"zipped.csv.gz":  zipped(t, cleanCSV),
		"no extension":   cleanCSV,
		"lines.jsonl":    "\ufeff" + first + "\r\n\r\n" + second,
		"array.json":     "[\n" + first + ",\n" + second + "\n]\n",
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustRead(t, fileWith(t, name, content), Named("text"), All()), cleanRows) })
	}
}

func TestOtherEncodingsMustBeNamed(t *testing.T) {
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(cleanCSV)
	must.Succeed(t, err)
	source := fileWith(t, "t.csv", gbk)
	_, _, err = readAll(t, source)
	refused(t, err, "t.csv, row 3", "--encoding gbk")
	_, err = ReadText(source.Path, "")
	refused(t, err, "line 4")
	source.Encoding = "gbk"
	equal(t, mustRead(t, source), cleanRows)
	text, err := ReadText(source.Path, "gbk")
	must.Succeed(t, err)
	equal(t, string(text), cleanCSV)
}

func TestOddButOrdinaryTables(t *testing.T) {
	for _, test := range []struct {
		name, content string
		want          [][]string
	}{
		{"stray.csv", "a,b\n5\" screen,\"Hi\" she said\n", [][]string{{"a", "b"}, {`5" screen`, `"Hi" she said`}}},
		{"unquoted.tsv", "a\tb\n\"open\tx\nsay \"no\"\ty\n", [][]string{{"a", "b"}, {`"open`, "x"}, {`say "no"`, "y"}}},
		{"one.csv", "text\n\"\"\na;b\n\"c, d\"\n", [][]string{{"text"}, {""}, {"a;b"}, {"c, d"}}},
		{"groups.csv", "Trip,,Time,\na,b,c,d\nx,y,1,2\n", [][]string{{"a", "b", "c", "d"}, {"x", "y", "1", "2"}}},
		{"unnamed.csv", "a,,,d\nw,x,y,z\nw,x,y,z\n", [][]string{{"a", "", "", "d"}, {"w", "x", "y", "z"}, {"w", "x", "y", "z"}}},
		{"fenced.csv", "```\ntext\n\"```\"\n```\n", [][]string{{"text"}, {"```"}}},
		{"unfenced.csv", "text\n```\n", [][]string{{"text"}, {"```"}}},
		{"tags.csv", "tags\na|b\nc|d\n", [][]string{{"tags"}, {"a|b"}, {"c|d"}}},
		{"index.csv", ",text\n0,a\n1,b\n", [][]string{{"", "text"}, {"0", "a"}, {"1", "b"}}},
		{"commas.csv", "a;b\n1,5;2,5\n3,5;4,5\n", [][]string{{"a", "b"}, {"1,5", "2,5"}, {"3,5", "4,5"}}},
		{"break.csv", "a\r\n\"x\r\ny\"\r\n", [][]string{{"a"}, {"x\r\ny"}}},
		{"lines.txt", "a, b\r\n\n\"c\n", [][]string{{"text"}, {"a, b"}, {""}, {`"c`}}},
		{"tabs.txt", "a\tb\nc\n", [][]string{{"text"}, {"a\tb"}, {"c"}}},
		{"sparse.jsonl", `{"a":1.0}` + "\n" + `{"a":NaN,"b":"\\\"NaN"}`, [][]string{{"a", "b"}, {"1.0", ""}, {"", `\"NaN`}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			equal(t, mustRead(t, fileWith(t, test.name, test.content), Named(test.want[0]...), All()), test.want)
		})
	}
}

func TestNotesAndRowNumbers(t *testing.T) {
	source := fileWith(t, "t.csv", "Report\nid,text,n\n1,\"a\nb\",1\n\n2,b\n3,c,1\n4,d,1\nTotal,,3\n")
	_, notes, err := readAll(t, source)
	must.Succeed(t, err)
	equal(t, strings.ReplaceAll(strings.Join(notes, "\n"), source.Path+": ", ""), `1 row above the header skipped (row 1)
1 row skipped as empty (row 4)
1 row with fewer cells than the header, filled up with blanks (row 5)
1 row starting with "Total" read as data; delete any that is a summary (row 8)`)
	batch := firstBatch(t, source)
	equal(t, []int{batch.Row(0), batch.Row(1)}, []int{3, 5})
}

func TestRowsOfUnitsAndTotalsArePointedOut(t *testing.T) {
	for first, want := range map[string]int{",date,(s)": 1, ",,-": 1, "Ann,,NA": 0, ",,7": 0} {
		rows, notes, err := readAll(t, fileWith(t, "t.csv", "agent,day,time\n"+first+"\nBo,2026-01-31,12\n"))
		must.Succeed(t, err)
		equal(t, []int{len(rows), strings.Count(strings.Join(notes, ""), "looks like units")}, []int{3, want})
	}
	_, err := firstBatch(t, fileWith(t, "t.csv", "day,time\n2026-01-31,12\nTotal,12\n")).Times(0)
	refused(t, err, "row 3", "row of totals")
}

func TestBadTablesAreRefusedWithoutTheirText(t *testing.T) {
	long := zipped(t, "a,b\n"+strings.Repeat("private,1\n", 1000))
	for _, test := range [][3]string{
		{"empty.csv", "", "has no rows"},
		{"header.csv", "a,b\n", "has no rows"},
		{"empty.jsonl", "\n", "has no rows"},
		{"empty.xlsx", "", "has no rows"},
		{"wide.csv", "a,b\n1,2\nprivate,2,3\n", "row 3 has 3 cells"},
		{"quote.csv", "a,b\n1,\"private\n2,\"x\"\n", "row 2 opens a quote"},
		{"cut.csv", "a,b\n1,2\nprivate", "middle of row 3"},
		{"cut.csv.gz", long[:len(long)-10], "cut short"},
		{"nobom.csv", "a\x00,\x00b\x00\n\x00", "--encoding"},
		{"bad.jsonl", "{\"a\":1}\n{\"a\":\"private", "row 2 is not valid JSON"},
		{"word.jsonl", `{"a":N"}`, "row 1 is not valid JSON"},
		{"scalar.jsonl", `"private"`, "not a JSON object"},
		{"text.parquet", "private text, not Parquet", "not a valid Parquet"},
		{"text.xlsx", "private", "damaged"},
		{"old.xls", "\xd0\xcf\x11\xe0private", "save it as xlsx"},
		{"t.csv.zst", "\x28\xb5\x2f\xfdprivate", "zstd"},
		{"cell.csv", "a,b\n1," + strings.Repeat("x", tabular.MaxCellBytes+1) + "\n", `row 2, column "b" is larger`},
		{"row.txt", strings.Repeat("x", tabular.MaxRowBytes+1), "row 1 is longer"},
	} {
		t.Run(test[0], func(t *testing.T) {
			_, _, err := readAll(t, fileWith(t, test[0], test[1]))
			refused(t, err, test[0], test[2], "Next: ")
			equal(t, strings.Contains(err.Error(), "private"), false)
		})
	}
	_, err := Open(t.Context(), Source{Path: "absent.csv"})
	refused(t, err, "absent.csv does not exist")
}

func TestFind(t *testing.T) {
	reader, err := Open(t.Context(), fileWith(t, "t.csv", " Text ,a,A,b,b,my card was stolen on monday,Started At\n1,2,3,4,5,6,7\n"))
	must.Succeed(t, err)
	defer func() { must.Succeed(t, reader.Close()) }()
	for name, want := range map[string]Column{"text": 0, "a": 1, "A": 2, "started_at": 6} {
		got, err := reader.Find(name, "--text")
		must.Succeed(t, err)
		equal(t, got, want)
	}
	_, err = reader.Find("b", "--text")
	refused(t, err, "2 columns")
	_, err = reader.Find("label", "--label")
	refused(t, err, "its columns: Text, a, A, b, b, (a long name)", "with --label")
}

// column returns a table of one column with the cells that are joined by "|".
func column(t testing.TB, cells string, settings Source) *Batch {
	settings.Path = fileWith(t, "t.txt", strings.ReplaceAll(cells, "|", "\n")).Path
	return firstBatch(t, settings)
}

func TestFloats(t *testing.T) {
	for cells, want := range map[string][]float64{
		"1.5| -2e3 ||NA|１２":         {1.5, -2000, math.NaN(), math.NaN(), 12},
		"1,234|1.234|0,125|1.234,5": {1.234, 1234, 0.125, 1234.5},
		"1,234|1,234.5|12,34,567":   {1234, 1234.5, 1234567},
		"1.234|1 234|−1'234":        {1.234, 1234, -1234},
	} {
		got, err := column(t, cells, Source{}).Floats(0)
		must.Succeed(t, err)
		equal(t, got, want)
	}
	for cells, phrase := range map[string]string{
		"1|1,234": "--decimal", "1.5|1,5": "not a number", "1|inf": "row 2", "1|0x10": "row 2", "1|1 2": "row 2",
	} {
		_, err := column(t, cells, Source{}).Floats(0)
		refused(t, err, phrase)
	}
	got, err := column(t, "1,234", Source{Decimal: ","}).Floats(0)
	must.Succeed(t, err)
	equal(t, got, []float64{1.234})
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 1, 31, 14, 30, 0, 0, time.UTC)
	for _, cell := range []string{
		"2026-01-31T14:30:00Z", "2026-01-31 21:30:00+07:00", "2026-01-31 14:30:00.000 UTC",
		"2026/1/31 14:30", "31.01.2026 14:30", "1/31/26 2:30 pm",
		"Jan 31, 2026 2:30 PM", "31-Jan-2026 14:30:00", "Sat, 31 Jan 2026 21:30:00 +0700",
		"2026年1月31日 14:30", "1769869800", "1769869800000",
	} {
		got, err := column(t, cell, Source{}).Times(0)
		if err != nil || !got[0].Equal(want) {
			t.Errorf("%s: got %v, %v", cell, got, err)
		}
	}
	_, err := column(t, "01/01/2026|01/02/2026", Source{}).Times(0)
	refused(t, err, "row 2", "01/02/2026", "--date-order")
	_, err = column(t, "13/02/2026|02/13/2026", Source{}).Times(0)
	refused(t, err, "row 2", "not a date")
	_, err = column(t, "46023,375", Source{}).Times(0)
	refused(t, err, "row 1", "count of days", "date format")
	got, err := column(t, "01/02/2026", Source{DateOrder: "mdy"}).Times(0)
	must.Succeed(t, err)
	equal(t, got[0].Day(), 2)
}

func TestFirstBatchSettlesLaterOnes(t *testing.T) {
	source := fileWith(t, "t.csv", "day;n\n"+strings.Repeat("01/31/2026;0,5\n", tabular.BatchRows)+"01/02/2026;1,234\n")
	reader, err := Open(t.Context(), source)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, reader.Close()) }()
	var last *Batch
	must.Succeed(t, reader.Each(func(batch *Batch) error { last = batch; return nil }))
	times, err := last.Times(0)
	must.Succeed(t, err)
	numbers, err := last.Floats(1)
	must.Succeed(t, err)
	equal(t, []float64{float64(times[0].Day()), numbers[0]}, []float64{2, 1.234})
	done, total := reader.Progress()
	equal(t, done, total)
}

func TestLists(t *testing.T) {
	equal(t, column(t, `a; b;;|["a;b", 1]|['x' "it's"]|[urgent]||[]`, Source{}).Lists(0, ";"),
		[][]string{{"a", "b"}, {"a;b", "1"}, {"x", "it's"}, {"urgent"}, nil, nil})
}

func TestFolderOfParts(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"label=a%20b", "label=c", "_temporary"} {
		must.Succeed(t, os.Mkdir(filepath.Join(folder, name), 0o700))
	}
	part := func(name string, values ...Values) {
		must.Succeed(t, writeTable(t, Destination{Path: filepath.Join(folder, name)}, values...))
	}
	part("label=a%20b/0.parquet", Integer("id", []int{1}), Text("text", []string{"x"}))
	part("label=a%20b/1.parquet", Integer("id", []int{}), Text("text", nil))
	part("label=c/0.parquet", Text("text", []string{"y"}), Integer("id", []int{2}))
	part("_temporary/0.parquet", Text("other", []string{"z"}))
	source := Source{Path: folder}
	equal(t, mustRead(t, source), [][]string{{"id", "text", "label"}, {"1", "x", "a b"}, {"2", "y", "c"}})

	before, err := Fingerprint(t.Context(), source)
	must.Succeed(t, err)
	part("label=c/1.parquet", Text("other", []string{"z"}))
	after, err := Fingerprint(t.Context(), source)
	must.Succeed(t, err)
	equal(t, before == after, false)
	_, _, err = readAll(t, source)
	refused(t, err, "1.parquet has the columns other")
}

func TestStandardInputIsReplayedAfterFingerprint(t *testing.T) {
	file := fileWith(t, "t.csv", cleanCSV)
	stdin, err := os.Open(file.Path)
	must.Succeed(t, err)
	old := os.Stdin
	os.Stdin = stdin
	t.Cleanup(func() { os.Stdin, replays.content = old, nil; must.Succeed(t, stdin.Close()) })
	want, err := Fingerprint(t.Context(), file)
	must.Succeed(t, err)
	for range 2 {
		got, err := Fingerprint(t.Context(), Source{Path: "-"})
		must.Succeed(t, err)
		equal(t, got, want)
		equal(t, mustRead(t, Source{Path: "-"}), cleanRows)
	}
}

func TestFileThatChangesInMidRead(t *testing.T) {
	source := fileWith(t, "t.csv", "text\n"+strings.Repeat("a row\n", 200_000))
	reader, err := Open(t.Context(), source)
	must.Succeed(t, err)
	defer func() { must.Succeed(t, reader.Close()) }()
	must.Succeed(t, os.Truncate(source.Path, 600_005))
	refused(t, reader.Each(func(*Batch) error { return nil }), "changed while")
}

func TestSourceAsJSON(t *testing.T) {
	for text, want := range map[string]Source{
		`"a.csv"`: {Path: "a.csv"}, `{"path":"a.csv","date_order":"dmy"}`: {Path: "a.csv", DateOrder: "dmy"},
	} {
		var got Source
		must.Succeed(t, json.Unmarshal([]byte(text), &got))
		equal(t, got, want)
		back, err := json.Marshal(got)
		must.Succeed(t, err)
		equal(t, string(back), text)
	}
}

func TestCorruptSheetsAreRefusedOrRead(t *testing.T) {
	pieces := []string{
		"<row>", `<row r="9">`, "</row>", "<c>", `<c r="B2" s="1">`, `<c t="s">`, `<c t="b">`, "</c>", "<v>", "</v>", "<f/>",
		"<is><t>", "0", "-1e99", "x", "<", `<mergeCell ref="A1:C9"/>`, `<mergeCell ref="C9:A1"/>`,
	}
	rapid.Check(t, func(r *rapid.T) {
		sheet := sheetRow("a", "b") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(r, "pieces"), "")
		_, _, err := readAll(t, workbookOf(t, sheet, "<si/>", "d/m/yy"))
		if err != nil && (!usererr.Is(err) || strings.Contains(err.Error(), "runtime error")) {
			r.Fatalf("%v is not worded for the user", err)
		}
	})
}

func FuzzTextTables(f *testing.F) {
	seeds := []string{cleanCSV, "a;b\n1,5;01/02/2026\n", "a\n\"['x', \"\n", "sep=;\n", `{"a":[[0,1,"A"]],"b":NaN}`, "a, b\n1, "}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		replays.content = map[string][]byte{"-": []byte(content)}
		defer func() { replays.content = nil }()
		for _, format := range []string{"csv", "tsv", "jsonl"} {
			reader, err := Open(t.Context(), Source{Path: "-", Format: format})
			errs := []error{err}
			if err == nil {
				errs = append(errs, reader.Each(func(batch *Batch) error {
					_, badNumber := batch.Floats(0)
					_, badTime := batch.Times(0)
					errs = append(errs, badNumber, badTime)
					equal(t, len(batch.Lists(0, "")), batch.Len())
					return nil
				}))
			}
			for _, err := range errs {
				if err != nil && !usererr.Is(err) {
					t.Fatalf("%s: %v is not worded for the user", format, err)
				}
			}
		}
	})
}
