package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Merge is two classes that are often taken for each other, and what making them one would gain.
type Merge struct {
	From     string `json:"from"` // the smaller
	Into     string `json:"into"`
	Confused int    `json:"confused"` // rows of either that were given the other
	// CoverageGain estimates the share of all rows that would become automatic at the same precision.
	CoverageGain float64 `json:"coverage_gain"`
}

// rankedRow is a row with one label, and the model's likeliest answers to it.
type rankedRow struct {
	draw          float64 // from 0 to 1
	truth         int32
	held          bool
	classes       [3]int32
	probabilities [3]float32 // 0 past the last
}

// rankedSample keeps rows from all over the table, since that may be sorted.
type rankedSample struct {
	rows    []rankedRow
	seen    int
	dropped float64 // the share of rows that it does not keep
}

func (s *rankedSample) add(row Row) {
	const mostRows = 100_000
	if len(row.Probabilities) < 2 || len(row.Truth) != 1 {
		return
	}
	s.seen++
	_, draw := math.Modf(float64(s.seen) * math.Phi) // It spreads evenly, and falls into step with no pattern of rows.
	if draw < s.dropped {
		return
	}
	ranked := rankedRow{draw: draw, truth: row.Truth[0], held: row.Held}
	copy(ranked.classes[:], row.Suggestions)
	copy(ranked.probabilities[:], row.Probabilities)
	if s.rows = append(s.rows, ranked); len(s.rows) == mostRows {
		s.dropped = (1 + s.dropped) / 2
		s.rows = slices.DeleteFunc(s.rows, func(row rankedRow) bool { return row.draw < s.dropped })
	}
}

// answer returns the probability of the row's likeliest answer and whether that is right, if two classes were one.
func (r rankedRow) answer(from, into int32) (probability float32, right bool) {
	merged := func(class int32) int32 {
		if class == from {
			return into
		}
		return class
	}
	for _, class := range r.classes {
		var own float32
		for i, other := range r.classes {
			own += r.probabilities[i] * float32(count(merged(other) == merged(class)))
		}
		if own > probability {
			probability, right = own, merged(class) == merged(r.truth)
		}
	}
	return probability, right
}

// coverage returns the largest share of the rows that, taken from the surest down, are right as often as precision.
func (s *rankedSample) coverage(precision float64, from, into int32) float64 {
	type answer struct {
		probability float32
		right       bool
	}
	var answers []answer
	for _, row := range s.rows {
		if probability, right := row.answer(from, into); !row.held {
			answers = append(answers, answer{probability, right})
		}
	}
	slices.SortStableFunc(answers, func(a, b answer) int { return cmp.Compare(b.probability, a.probability) })
	right, accepted := 0, 0
	for i, a := range answers {
		if right += count(a.right); float64(right) >= precision*float64(i+1) {
			accepted = i + 1
		}
	}
	return share(accepted, len(s.rows))
}

// Merges suggests up to five pairs of classes, each as the only merge, the most rewarding first. It replays the rows
// with the two classes' probabilities added, and compares the best thresholds for a precision before and after.
func (t *Tally) Merges(precision float64, canMerge func(a, b int32) bool) []Merge {
	const mostTried, mostSuggested, leastGain = 20, 5, 0.005
	var merges []Merge
	pairs, room := t.oftenConfused(canMerge), 1-share(t.auto, t.rows)
	before := t.ranked.coverage(precision, Unknown, Unknown)
	for _, p := range pairs[:min(len(pairs), mostTried)] {
		if gain := min(t.ranked.coverage(precision, p.truth, p.predicted)-before, room); gain >= leastGain {
			merges = append(merges, Merge{From: t.names[p.truth], Into: t.names[p.predicted], Confused: t.confused(p), CoverageGain: gain})
		}
	}
	slices.SortStableFunc(merges, func(a, b Merge) int { return cmp.Compare(b.CoverageGain, a.CoverageGain) })
	return merges[:min(len(merges), mostSuggested)]
}

// confused counts a pair's confusions in both directions.
func (t *Tally) confused(p pair) (rows int) {
	for _, confusion := range []*Confusion{t.confusions[p], t.confusions[pair{p.predicted, p.truth}]} {
		if confusion != nil {
			rows += confusion.Rows
		}
	}
	return rows
}

// oftenConfused returns pairs with the smaller class first. Any two large classes share some errors, and merging them
// would gain, so the errors must also be a fair share of the smaller one.
func (t *Tally) oftenConfused(canMerge func(a, b int32) bool) (pairs []pair) {
	const fewestRows, oneIn = 4, 10
	for p := range t.confusions {
		if cmp.Or(cmp.Compare(t.labels[p.truth].truth, t.labels[p.predicted].truth), cmp.Compare(p.truth, p.predicted)) > 0 {
			p = pair{p.predicted, p.truth}
		}
		if rows := t.confused(p); rows >= fewestRows && rows*oneIn >= t.labels[p.truth].truth && canMerge(p.truth, p.predicted) {
			pairs = append(pairs, p)
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(t.confused(b), t.confused(a)), cmp.Compare(a.truth, b.truth), cmp.Compare(a.predicted, b.predicted))
	})
	return slices.Compact(pairs)
}
