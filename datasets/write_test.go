package datasets

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
)

func written(t testing.TB, format string, values ...Values) string {
	var out strings.Builder
	must.Succeed(t, writeTable(t, Destination{Path: "-", Format: format, Stdout: &out}, values...))
	return out.String()
}

func TestKeptColumnsKeepTheirSpelling(t *testing.T) {
	const row = `{"id":12345678901234567890,"n":1.50,"text":"a","predicted":{"x": [null]},"input_predicted":true`
	batch := firstBatch(t, fileWith(t, "t.jsonl", row+"}\n"))
	equal(t, written(t, "jsonl", KeepAll(batch).Replace(2, []string{"<PERSON>"}), Values{}, Text("predicted", []string{"b"})),
		strings.NewReplacer(`"a"`, `"<PERSON>"`, `"predicted"`, `"input_input_predicted"`).Replace(row)+`,"predicted":"b"}`+"\n")
}

func TestFormulasStayText(t *testing.T) {
	for cell, want := range map[string][2]string{ // as an id, and as free text
		"=1+1": {"'=1+1", "'=1+1"}, "@SUM(A1)": {"'@SUM(A1)", "'@SUM(A1)"},
		"- a point": {"'- a point", "'- a point"}, "-Nx_3": {"-Nx_3", "'-Nx_3"},
		"-1.5e3": {"-1.5e3", "-1.5e3"}, "+6281234": {"+6281234", "+6281234"}, "007": {"007", "007"}, "a;=1": {`"a;=1"`, `"a;=1"`},
	} {
		text := written(t, "csv", Text("ticket_id", []string{cell}), Text("text", []string{cell}))
		equal(t, text, "ticket_id,text\n"+want[0]+","+want[1]+"\n")
		equal(t, mustRead(t, fileWith(t, "t.csv", text))[1], []string{cell, cell})
	}
}

func TestTextRoundTrips(t *testing.T) {
	t.Cleanup(func() { replays.content = nil })
	rapid.Check(t, func(r *rapid.T) {
		cells := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("a1,;|\t\"\n\r =-@\\界")), 0, 8, -1), 1, 6).Draw(r, "cells")
		format := rapid.SampledFrom([]string{"csv", "tsv", "jsonl"}).Draw(r, "format")
		replays.content = map[string][]byte{"-": []byte(written(t, format, Integer("id", make([]int, len(cells))), Text("text", cells)))}
		equal(r, firstBatch(t, Source{Path: "-", Format: format}).Strings(1), cells)
	})
}

func TestManyBatchesAndNone(t *testing.T) {
	for _, name := range tableNames {
		for _, rows := range []int{0, tabular.BatchRows + 5} {
			t.Run(name+strconv.Itoa(rows), func(t *testing.T) {
				want := make([]string, rows)
				for i := range want {
					want[i] = "row " + strconv.Itoa(i)
				}
				path := filepath.Join(t.TempDir(), name)
				must.Succeed(t, writeTable(t, Destination{Path: path}, Text("text", want)))
				if rows == 0 && name == "t.jsonl" { // It has no header.
					return
				}
				reader, err := OpenMaybeEmpty(t.Context(), Source{Path: path})
				must.Succeed(t, err)
				var batches []*Batch
				must.Succeed(t, reader.Each(func(batch *Batch) error { batches = append(batches, batch); return nil }))
				must.Succeed(t, reader.Close())
				var got []string
				for _, batch := range batches {
					got = append(got, batch.Strings(0)...)
				}
				equal(t, reader.Columns(), []string{"text"})
				equal(t, got, want)
			})
		}
	}
}

func TestOutputIsWholeOrAbsent(t *testing.T) {
	old := fileWith(t, "out.csv", "old")
	writer, err := Create(t.Context(), Destination{Path: old.Path})
	must.Succeed(t, err)
	must.Succeed(t, writer.Write(Text("a", []string{"x"})))
	equal(t, writer.Write(Text("b", []string{"x"})) != nil && writer.Commit() != nil, true)
	content, err := os.ReadFile(old.Path)
	must.Succeed(t, err)
	equal(t, string(content), "old")
	entries, err := os.ReadDir(filepath.Dir(old.Path))
	must.Succeed(t, err)
	equal(t, len(entries), 1)
}

// fullDisk takes so many bytes.
type fullDisk struct{ left int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.left -= len(p); d.left < 0 {
		return 0, syscall.ENOSPC
	}
	return len(p), nil
}

func TestFullDiskIsReportedInEveryFormat(t *testing.T) {
	values := Text("text", []string{"a row"})
	for _, format := range []string{"csv", "jsonl", "txt", "parquet", "arrow", "xlsx"} {
		size := len(written(t, format, values))
		for _, left := range []int{0, size / 4, size / 2, size - 1} {
			err := writeTable(t, Destination{Path: "-", Format: format, Stdout: &fullDisk{left}}, values)
			if err == nil || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
				t.Errorf("%s, full after %d of %d bytes: got %v", format, left, size, err)
			}
		}
	}
}

func TestBadDestinations(t *testing.T) {
	input := fileWith(t, "in.csv", cleanCSV)
	folder := filepath.Dir(input.Path)
	link := filepath.Join(t.TempDir(), "link.csv")
	must.Succeed(t, os.Symlink(input.Path, link))
	for phrase, destination := range map[string]Destination{
		"in.csv would change the input":   {Path: input.Path, Input: Source{Path: link}},
		"part.csv would change the input": {Path: filepath.Join(folder, "part.csv"), Input: Source{Path: folder}},
		"does not exist":                  {Path: filepath.Join(folder, "absent", "out.csv")},
		"is a folder":                     {Path: folder},
		"does not tell a format":          {Path: "out.doc"},
		"--id":                            {Path: "clickhouse:scored"},
	} {
		refused(t, destination.Check(), phrase)
	}
}

func TestArrowTypesReachBothColumnarFormats(t *testing.T) {
	view := arrow.BinaryTypes.StringView
	for _, test := range []struct {
		kind arrow.DataType
		json string
		want []string
	}{
		{view, `["more than twelve bytes", null]`, []string{"more than twelve bytes", ""}},
		{arrow.BinaryTypes.LargeString, `["a", null]`, []string{"a", ""}},
		{
			&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
			`["a", null, "a"]`, []string{"a", "", "a"},
		},
		{arrow.LargeListOf(view), `[["a", "b"], [], null]`, []string{`["a","b"]`, "[]", ""}},
		{arrow.PrimitiveTypes.Float32, `[0.1]`, []string{"0.1"}},
	} {
		values, _, err := array.FromJSON(cells.Heap, test.kind, strings.NewReader(test.json))
		must.Succeed(t, err)
		equal(t, cells.Texts(arrow.Field{}, values), test.want)
		for _, format := range []string{"parquet", "arrow"} {
			equal(t, firstBatch(t, fileWith(t, "t", written(t, format, newValues("a", values)))).Strings(0), test.want)
		}
	}
}

func TestWorkbookValuesAreExact(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	must.Succeed(t, err)
	must.Succeed(t, book.SetCellValue("Sheet1", "A1", "notes"))
	must.Succeed(t, book.SetCellValue("Sheet1", "A2", "read me"))
	must.Succeed(t, book.SetCellValue("Data", "A1", "A title"))
	must.Succeed(t, book.SetSheetRow("Data", "A3", &[]any{"id", "lat", "day", "at"}))
	at := time.Date(2026, 2, 1, 14, 30, 15, 0, time.UTC)
	must.Succeed(t, book.SetSheetRow("Data", "A4", &[]any{7, -6.175392, at.Truncate(24 * time.Hour), at}))
	for cell, style := range map[string]excelize.Style{
		"A4": {CustomNumFmt: new("000")}, "B4": {NumFmt: 2}, "C4": {NumFmt: 14}, "D4": {CustomNumFmt: new("d/m/yy h:mm")},
	} {
		id, err := book.NewStyle(&style)
		must.Succeed(t, err)
		must.Succeed(t, book.SetCellStyle("Data", cell, cell, id))
	}
	source := Source{Path: filepath.Join(t.TempDir(), "t.xlsx"), Sheet: "data"}
	must.Succeed(t, book.SaveAs(source.Path))
	equal(t, mustRead(t, source), [][]string{{"id", "lat", "day", "at"}, {"007", "-6.175392", "2026-02-01", "2026-02-01 14:30:15"}})

	_, notes, err := readAll(t, Source{Path: source.Path})
	must.Succeed(t, err)
	equal(t, notes, []string{`the sheet "Sheet1" was read; --sheet chooses among Sheet1, Data`})
	_, _, err = readAll(t, Source{Path: source.Path, Sheet: "other"})
	refused(t, err, "Sheet1, Data", "--sheet")
}

func TestALargeWorkbookLeavesNoTextInTheTemporaryFolder(t *testing.T) {
	path, temporary := filepath.Join(t.TempDir(), "t.xlsx"), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	writer, err := Create(t.Context(), Destination{Path: path})
	must.Succeed(t, err)
	defer writer.Abort()
	const cell = 30_000
	must.Succeed(t, writer.Write(Text("text", slices.Repeat([]string{strings.Repeat("a", cell)}, excelize.StreamChunkSize/cell+2))))
	left, err := os.ReadDir(temporary)
	must.Succeed(t, err)
	equal(t, len(left), 0)
}

func TestWorkbookOutput(t *testing.T) {
	batch := firstBatch(t, fileWith(t, "t.csv", "a,b,c,d\n007,1234567890123456789,=1+1,2.5\n"))
	book, err := excelize.OpenReader(strings.NewReader(written(t, "xlsx", KeepAll(batch))))
	must.Succeed(t, err)
	for cell, want := range map[string]excelize.CellType{
		"A2": excelize.CellTypeInlineString, "B2": excelize.CellTypeInlineString,
		"C2": excelize.CellTypeInlineString, "D2": excelize.CellTypeUnset,
	} {
		got, err := book.GetCellType("Sheet1", cell)
		must.Succeed(t, err)
		equal(t, got, want)
	}
	tooLong := Text("text", []string{strings.Repeat("a", 40000)})
	refused(t, writeTable(t, Destination{Path: filepath.Join(t.TempDir(), "t.xlsx")}, tooLong), "row 2", "32767")
}
