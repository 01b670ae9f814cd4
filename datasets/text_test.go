package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
)

func TestTheHeaderIsTheFirstLineWithTheNamedColumns(t *testing.T) {
	want := [][]string{{"id", "text"}, {"1", "a"}}
	for content, headerRow := range map[string]string{
		"Tickets, January\n\nid,text\n1,a\n":      "",
		"Tickets, January\nid,text\n1,a\n":        "",
		"Made by,Ann,today\n\nid;text\n1;a\n":     "",
		"id,text\nNumber,What is it?\n1,a\n":      "1-2",
		"text,text\nid,text\n1,a\n":               "2",
		"id,text\nA,B\n" + qualtricsIDs + "1,a\n": "",
	} {
		source := fileWith(t, "t.csv", content)
		source.HeaderRow = headerRow
		equal(t, mustRead(t, source, Named("text"), All()), want)
	}
	// A cell that happens to hold the name does not make its row the header.
	for _, rows := range []string{"1,hi,text\n2,ho,image\n", "a,hi,image\nb,ho,text\n"} {
		reader := must.Get(Open(t.Context(), fileWith(t, "t.csv", "id,body,kind\n"+rows), Named("text")))
		_, err := reader.Find("text", "--text")
		refused(t, err, "id, body, kind", "--header-row")
		must.Succeed(t, reader.Close())
	}
	source := fileWith(t, "t.csv", "day,text\nDay of the call,What went wrong?\n"+strings.Repeat("2026-01-31,late\n", 10))
	_, _, err := readAll(t, source)
	refused(t, err, "row 2 looks like a second row of the header", "--header-row 1-2")
	for headerRow, rows := range map[string]int{"1": 12, "1-2": 11} {
		source.HeaderRow = headerRow
		equal(t, len(mustRead(t, source)), rows)
	}
	refusals := map[string]string{"0": "not the number of a row", "2-1": "not the number of a row", "99": "nothing in row 99"}
	for headerRow, phrase := range refusals {
		source.HeaderRow = headerRow
		_, _, err = readAll(t, source)
		refused(t, err, phrase)
	}
}

const qualtricsIDs = `"{""ImportId"":""a""}","{""ImportId"":""b""}"` + "\n"

func TestQuotesInTabSeparatedText(t *testing.T) {
	const header, pairedByChance = "id\ttext\tlabel\n", "1\t\"so slow\tspeed\n2\tfine\tother\n3\ta 24\"\tscreen\n"
	source := fileWith(t, "t.tsv", header+pairedByChance)
	equal(t, mustRead(t, source)[1:], [][]string{{"1", `"so slow`, "speed"}, {"2", "fine", "other"}, {"3", `a 24"`, "screen"}})
	source.Quotes = "double"
	equal(t, len(mustRead(t, source)), 2)
	for rows, want := range map[string][][]string{
		"1\t\"two\nlines\"\tother\n": {{"1", "two\nlines", "other"}},
		"1\t\"a\tb\"\n":              {{"1", `"a`, `b"`}},
		"1\t\"a\tb\"\tc\n":           {{"1", "a\tb", "c"}},
	} {
		equal(t, mustRead(t, fileWith(t, "t.tsv", header+rows))[1:], want)
	}
}

func TestBackslashEscapesMustBeNamed(t *testing.T) {
	for cell, want := range map[string]string{
		`"press \"OK\" twice"`: `press "OK" twice`, `"a 24\", or so"`: `a 24", or so`,
		`"a 24\""`: `a 24"`, "\"\\\"no\\\"\nC:\\\\\"": "\"no\"\nC:\\",
	} {
		source := fileWith(t, "t.csv", "text,label\n"+cell+",a\n")
		_, _, err := readAll(t, source)
		refused(t, err, "row 2", "backslash escapes", "--quotes backslash")
		source.Quotes = "backslash"
		equal(t, mustRead(t, source)[1:], [][]string{{want, "a"}})
	}
	_, _, err := readAll(t, fileWith(t, "t.csv", "id,text\n1,\"a 24\\\"\nscreen\"\n"))
	refused(t, err, "--quotes backslash")
	equal(t, mustRead(t, fileWith(t, "t.csv", "text,label\n\"in C:\\\",a\n"))[1], []string{`in C:\`, "a"})
}

func TestATableInOneJSONObjectIsRefused(t *testing.T) {
	for _, content := range []string{
		`{"text":{"0":"a","1":"b"}}`, `{"7":{"text":"a"},"9":{"text":"b"}}`,
		`{"columns":["text"],"data":[["a"]]}`, `{"text":["a","b"],"n":[1,2]}`,
	} {
		source := fileWith(t, "t.json", content)
		_, _, err := readAll(t, source)
		refused(t, err, "whole table", `orient="records"`, "--format jsonl")
		source.Format = "jsonl"
		equal(t, len(mustRead(t, source)), 2)
	}
	for name, content := range map[string]string{"t.jsonl": `{"words":["a"],"tags":["O"]}`, "t.json": `[{"a":{"0":1}}]`} {
		equal(t, len(mustRead(t, fileWith(t, name, content))), 2)
	}
}

func TestJSONWithANewKeyInEachRow(t *testing.T) {
	var lines strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&lines, `{"text":"a","key%d":1}`+"\n", i)
	}
	source := fileWith(t, "t.jsonl", lines.String())
	_, _, err := readAll(t, source)
	refused(t, err, "1024 different keys")
	equal(t, mustRead(t, source, Named("text"))[1:], slices.Repeat([][]string{{"a"}}, 2000))
}

func TestRepeatedNamesAreNumberedWhereTheyMustDiffer(t *testing.T) {
	batch := firstBatch(t, fileWith(t, "t.csv", "tag,tag,tag_2,tag\na,b,c,d\n"))
	for _, format := range []string{"jsonl", "parquet"} {
		source := fileWith(t, "t."+format, written(t, format, KeepAll(batch)))
		equal(t, mustRead(t, source), [][]string{{"tag", "tag_3", "tag_2", "tag_4"}, {"a", "b", "c", "d"}})
	}
	equal(t, written(t, "csv", KeepAll(batch)), "tag,tag,tag_2,tag\na,b,c,d\n")
}

func TestFoldersOfSparkAndOfTablesWithALog(t *testing.T) {
	folderOf := func(files map[string]string) string {
		folder := t.TempDir()
		for name, content := range files {
			must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
			must.Succeed(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		}
		return folder
	}
	folder := folderOf(map[string]string{"0.csv": "", "1.csv": "a\nx\n", "2.csv": "", "3.csv": "a\n"})
	equal(t, mustRead(t, Source{Path: folder}), [][]string{{"a"}, {"x"}})
	logs := map[string]string{"_delta_log/0.json": "Delta Lake", "metadata/v1.metadata.json": "Iceberg", ".hoodie/0.commit": "Hudi"}
	for log, kind := range logs {
		folder := folderOf(map[string]string{"t/" + log: "{}", "t/data/day=1/0.csv": "a\nx\n"})
		for _, path := range []string{"", "t", "t/data/day=1"} {
			_, _, err := readAll(t, Source{Path: filepath.Join(folder, path)})
			refused(t, err, kind, "deleted")
		}
	}
}

func TestOnlyTheNeededColumnsAreDecoded(t *testing.T) {
	const rows = tabular.BatchRows + 1
	repeat := func(name, cell string) Values { return Text(name, slices.Repeat([]string{cell}, rows)) }
	for _, name := range tableNames {
		source := Source{Path: filepath.Join(t.TempDir(), name)}
		destination := Destination{Path: source.Path}
		must.Succeed(t, writeTable(t, destination, repeat("other", "x"), repeat("Ticket Text", "a"), repeat("day", "2026-01-31")))
		equal(t, mustRead(t, source, Named("ticket_text", "absent"))[1:], slices.Repeat([][]string{{"a"}}, rows))
		equal(t, mustRead(t, source, Named("ticket_text"), Times())[rows], []string{"a", "2026-01-31"})
	}
}
