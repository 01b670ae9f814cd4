package calibrate

import (
	"cmp"
	"slices"
)

// Guard keeps a recall promise: it sends to review the rows that are headed elsewhere but might be of its classes.
type Guard struct {
	Name    string  `json:"name"`
	Classes []int32 `json:"classes"` // sorted
	Limit   float64 `json:"limit"`   // the probability from which a row is held; 0 holds every row
}

func (g *Guard) covers(labels []int32) bool {
	for _, label := range labels {
		if _, found := slices.BinarySearch(g.Classes, label); found {
			return true
		}
	}
	return false
}

func (g *Guard) holds(probabilities []float32) bool { return g.suspicion(probabilities) >= g.Limit }

func (g *Guard) suspicion(probabilities []float32) float64 {
	sum := 0.0
	for _, class := range g.Classes {
		sum += float64(probabilities[class])
	}
	return sum
}

// certifyGuard raises the limit until one more of the class's rows slipping past it would fail the test.
// With too few rows the limit stays 0, which keeps the promise by sending no row elsewhere automatically.
func (c *certifier) certifyGuard(guard *Guard) RecallPromise {
	test := c.test(c.Targets.Recall[guard.Name])
	var own trials
	for _, outcome := range c.copies {
		if guard.covers(outcome.truth) {
			own.addCopies(outcome.rows, !guard.covers(outcome.labels))
		}
	}
	var astray []candidate
	for _, row := range c.rows {
		if !guard.covers(row.truth) {
			continue
		}
		own.add(row.unit, false)
		if !guard.covers(row.labels) {
			astray = append(astray, candidate{score: guard.suspicion(row.Probabilities), unit: row.unit})
		}
	}
	promise := RecallPromise{Label: guard.Name, Target: test.target, Rows: len(own.units), LowerBound: 1}
	if !own.pass(test) {
		promise.RowsNeeded = max(test.rowsNeeded(), promise.Rows+1)
		return promise
	}
	slices.SortStableFunc(astray, func(a, b candidate) int { return cmp.Compare(a.score, b.score) })
	guard.Limit, promise.LowerBound = never, own.promised(test)
	for _, row := range astray {
		if own.spoil(row.unit); !own.pass(test) {
			guard.Limit = row.score
			break
		}
		promise.LowerBound = own.promised(test)
	}
	return promise
}
