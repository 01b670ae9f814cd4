package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Level is the confidence with which each promise is made.
const Level = 0.95

// RowsNeeded returns the fewest independent rows that can certify a target, when none of them is wrong.
func RowsNeeded(target float64) int {
	return int(math.Ceil(math.Log(1-Level) / math.Log(target)))
}

// trials counts outcomes. A unit is one trial however many rows it has, and fails by the share of them that do.
type trials struct {
	units       map[uint64]outcomes
	failedUnits float64
	all         outcomes
}

type outcomes struct{ rows, wrong int }

func (o outcomes) failure() float64 { return float64(o.wrong) / float64(max(o.rows, 1)) }

func (o *outcomes) add(wrong bool) {
	o.rows++
	if wrong {
		o.wrong++
	}
}

func (t *trials) add(unit uint64, wrong bool) {
	t.recount(unit, func(o *outcomes) { o.add(wrong) })
}

// spoil turns one of the unit's right rows into a wrong one.
func (t *trials) spoil(unit uint64) {
	t.recount(unit, func(o *outcomes) { o.wrong++ })
}

func (t *trials) recount(unit uint64, change func(*outcomes)) {
	if t.units == nil {
		t.units = map[uint64]outcomes{}
	}
	of := t.units[unit]
	t.failedUnits -= of.failure()
	change(&of)
	change(&t.all)
	t.failedUnits += of.failure()
	t.units[unit] = of
}

// beta returns the shape of the distribution whose lower quantile is Clopper and Pearson's bound.
// Counting by units must not hide a large unit that is often wrong, so the worse of the two rates is used.
func (t *trials) beta() (a, b float64) {
	n := float64(len(t.units))
	failed := max(t.failedUnits, n*t.all.failure())
	return n - failed, failed + 1
}

// certifies is the exact binomial test that the rate of success is at least target.
func (t *trials) certifies(target float64) bool {
	a, b := t.beta()
	return a > tiny && mathext.RegIncBeta(a, b, target) <= 1-Level
}

func (t *trials) lowerBound() float64 {
	a, b := t.beta()
	if a <= tiny {
		return 0
	}
	return mathext.InvRegIncBeta(a, b, 1-Level)
}

// candidate is a row that a cut may accept.
type candidate struct {
	score      float64
	confidence float64
	unit       uint64
	wrong      bool
}

// floorFor is the loosest cut: however good the pool, a row that is this unlikely to be right goes to review.
func floorFor(target float64) float64 { return logit(target / 2) }

// loosestCut lowers a cut from its start towards floor until the test fails, and returns the last that passed.
// It reorders rows.
func loosestCut(rows []candidate, target, floor, slip float64) float64 {
	rows = slices.DeleteFunc(rows, func(row candidate) bool { return row.score < floor })
	slices.SortStableFunc(rows, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	start := startingRow(rows, target, slip)
	cut := float64(never)
	var accepted trials
	for i, row := range rows {
		accepted.add(row.unit, row.wrong)
		last := i == len(rows)-1
		if i < start || !last && rows[i+1].score == row.score {
			continue
		}
		if !accepted.certifies(target) {
			break
		}
		if last {
			return floor
		}
		cut = row.score
	}
	return cut
}

// startingRow returns the row, of those sorted by falling score, at which the test is most likely to pass.
// It reads confidences and never outcomes: that is what keeps the order of the tests fixed.
func startingRow(rows []candidate, target, slip float64) int {
	const (
		criticalZ = 1.645 // the normal quantile of Level
		safeZ     = 8     // a start this safe is kept, so that even badly drifted rows certify something
	)
	allowed := 1 - target
	slip = min(max(slip, allowed/4), allowed*3/4)
	needed := RowsNeeded(target)
	units := map[uint64]bool{}
	start, best, doubt := len(rows), math.Inf(-1), 0.0
	for i, row := range rows {
		units[row.unit] = true
		doubt += slip + 1 - row.confidence
		if len(units) < needed {
			continue
		}
		n := float64(len(units))
		expected := doubt * n / float64(i+1)
		z := (n*allowed - criticalZ*math.Sqrt(n*allowed*target) - expected) / math.Sqrt(expected)
		if z > best {
			start, best = i, z
		}
		if z >= safeZ {
			break
		}
	}
	return start
}
