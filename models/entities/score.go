package entities

import (
	"maps"
	"slices"
)

// Score counts exact matches of start, end and label.
type Score struct {
	Label     string  `json:"label,omitempty"`
	True      int     `json:"true"`
	Found     int     `json:"found"`
	Right     int     `json:"right"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

func (s Score) withShares() Score {
	s.Precision = float64(s.Right) / float64(max(s.Found, 1))
	s.Recall = float64(s.Right) / float64(max(s.True, 1))
	s.F1 = 2 * float64(s.Right) / float64(max(s.Found+s.True, 1))
	return s
}

// Tally compares found spans with true ones, by type.
type Tally map[string]*Score

// Add counts one text, and reports whether it is wholly right.
func (t Tally) Add(truth, found []Span) bool {
	right := 0
	wanted := make(map[Span]bool, len(truth))
	for _, span := range truth {
		span.Confidence = 0
		wanted[span] = true
		t.of(span.Label).True++
	}
	for _, span := range found {
		span.Confidence = 0
		t.of(span.Label).Found++
		if wanted[span] {
			t.of(span.Label).Right++
			right++
		}
	}
	return right == len(truth) && right == len(found)
}

func (t Tally) of(label string) *Score {
	if t[label] == nil {
		t[label] = &Score{Label: label}
	}
	return t[label]
}

// Types returns each type's score, sorted by label.
func (t Tally) Types() []Score {
	scores := make([]Score, 0, len(t))
	for _, label := range slices.Sorted(maps.Keys(t)) {
		scores = append(scores, t[label].withShares())
	}
	return scores
}

// Overall returns the score over all spans.
func (t Tally) Overall() Score {
	var all Score
	for _, s := range t {
		all.True, all.Found, all.Right = all.True+s.True, all.Found+s.Found, all.Right+s.Right
	}
	return all.withShares()
}
