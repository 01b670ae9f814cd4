package generate

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
)

func TestCorpusHasItsShapeAndALongTail(t *testing.T) {
	var table bytes.Buffer
	if err := (Corpus{Rows: 1000, Classes: 19, Words: 150, MultiLabel: true}).Write(&table); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&table).ReadAll()
	if err != nil || len(rows) != 1001 || rows[0][2] != "labels" {
		t.Fatalf("there are %d rows, and the error %v", len(rows), err)
	}
	words, tags, tokens := map[string]bool{}, map[string]bool{}, 0
	for _, row := range rows[1:] {
		for word := range strings.FieldsSeq(strings.ToLower(row[1])) {
			words[strings.TrimSuffix(word, ".")], tokens = true, tokens+1
		}
		for tag := range strings.SplitSeq(row[2], "|") {
			tags[tag] = true
		}
	}
	if len(tags) != 19 || tokens < 145_000 || tokens > 160_000 || len(words) < tokens/10 {
		t.Errorf("there are %d tags, and %d different words in %d", len(tags), len(words), tokens)
	}
}
