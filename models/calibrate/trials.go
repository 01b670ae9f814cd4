package calibrate

import (
	"math"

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
func (t *trials) certifies(target float64) bool { return t.passes(target, 1-Level) }

func (t *trials) passes(target, significance float64) bool {
	a, b := t.beta()
	return passes(a, b-1, target, significance)
}

func passes(right, wrong, target, significance float64) bool {
	return right > tiny && mathext.RegIncBeta(right, wrong+1, target) <= significance
}

func (t *trials) lowerBound() float64 {
	a, b := t.beta()
	if a <= tiny {
		return 0
	}
	return mathext.InvRegIncBeta(a, b, 1-Level)
}
