package metrics

import (
	"cmp"
	"maps"
	"slices"
)

const (
	examplesPerPair   = 3
	exampleRunes      = 240
	pairsWithExamples = 20_000 // bounds memory; a frequent pair shows up long before
)

// Confusion counts the rows of one label that were given another instead.
type Confusion struct {
	Truth     string   `json:"truth"`
	Predicted string   `json:"predicted"`
	Rows      int      `json:"rows"`
	Examples  []string `json:"-"` // rows' text stays out of JSON, which reaches logs and workflow histories
}

type pair struct{ truth, predicted int32 }

// addConfusions pairs a missed label with each label that the row was wrongly given.
func (t *Tally) addConfusions(missed int32, row Row) {
	for _, given := range row.Predicted {
		if row.Blank || slices.Contains(row.Truth, given) {
			continue
		}
		confusion := t.confusions[pair{missed, given}]
		if confusion == nil {
			confusion = &Confusion{Truth: t.names[missed], Predicted: t.names[given]}
			t.confusions[pair{missed, given}] = confusion
		}
		confusion.Rows++
		if row.Text == "" || len(confusion.Examples) == examplesPerPair || len(t.confusions) > pairsWithExamples {
			continue
		}
		if example := Excerpt(row.Text); !slices.Contains(confusion.Examples, example) {
			confusion.Examples = append(confusion.Examples, example)
		}
	}
}

// Excerpt copies the start of text, so that whoever keeps it does not keep a whole batch alive.
func Excerpt(text string) string {
	runes := []rune(text)
	if len(runes) > exampleRunes {
		runes = append(runes[:exampleRunes], '…')
	}
	return string(runes)
}

// Confusions returns at most limit pairs, the most frequent first.
func (t *Tally) Confusions(limit int) []Confusion {
	ranked := slices.SortedFunc(maps.Values(t.confusions), func(a, b *Confusion) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Truth, b.Truth), cmp.Compare(a.Predicted, b.Predicted))
	})
	most := make([]Confusion, min(limit, len(ranked)))
	for i := range most {
		most[i] = *ranked[i]
	}
	return most
}
