package jsonl

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// wholeTable tells a table in one object, which would be read as a single row, by that object's members.
type wholeTable struct {
	members, objects, lists int
	firstKey                string // of the first member's object
	hasData, hasColumns     bool
}

func (w *wholeTable) add(key, value []byte) {
	w.members++
	w.hasData = w.hasData || string(key) == "data" && value[0] == '['
	w.hasColumns = w.hasColumns || string(key) == "columns" || string(key) == "schema"
	switch value[0] {
	case '[':
		w.lists++
	case '{':
		inner, _ := jsontext.NewDecoder(bytes.NewReader(bytes.TrimSpace(value[1:]))).ReadValue() // It is empty for {}.
		if w.members == 1 {
			w.firstKey = string(inner)
		}
		if w.firstKey == string(inner) {
			w.objects++
		}
	}
}

// isTable knows pandas' layouts "columns", "index", "split" and "table", and a list for each column. That last is
// also an ordinary row, such as tokens beside their tags, so a file's name is trusted over it.
func (w *wholeTable) isTable(certainty Certainty) bool {
	byPosition := w.firstKey == `"0"`
	return w.hasData && w.hasColumns ||
		w.members > 0 && w.objects == w.members && (w.members > 1 || byPosition || certainty == Unknown) ||
		w.members > 0 && w.lists == w.members && certainty == Unknown
}
