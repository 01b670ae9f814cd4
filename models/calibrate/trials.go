package calibrate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Level is the confidence with which each promise is made.
const Level = 0.95

// exactRisk is the chance of an untrue promise that tests may take on rows that no model has seen.
const exactRisk = 1 - Level

// riskOn returns the chance that tests may take on these rows. Cross-fitted rows are not quite independent, and the vote
// and the confidence were fitted on them, which matters more the fewer they are. The margins come from simulation.
func riskOn(rows []Judged) float64 {
	const crossFitRisk, riskOnFew, fewRows = 0.015, 0.01, 2000
	switch {
	case !anyCrossFitted(rows):
		return exactRisk
	case len(rows) < fewRows:
		return riskOnFew
	default:
		return crossFitRisk
	}
}

// test is a binomial test that a rate of success is at least target, which passes wrongly with a chance of risk.
type test struct{ target, risk float64 }

func (t test) passes(right, wrong float64) bool {
	return right > tiny && mathext.RegIncBeta(right, wrong+1, t.target) <= t.risk
}

func (t test) rowsNeeded() int { return int(math.Ceil(math.Log(t.risk) / math.Log(t.target))) }

// RowsNeeded returns the fewest independent rows that can certify a target, when none of them is wrong.
func RowsNeeded(target float64) int { return test{target, exactRisk}.rowsNeeded() }

// trials counts outcomes. A unit is one trial however many rows it has, and fails by the share of them that do.
type trials struct {
	units       map[uint64]outcomes
	failedUnits float64
	all         outcomes
	copies      copies
}

// copies counts the rows of repeated texts that would come beside some trials.
type copies struct{ right, wrong float64 }

// pass reports whether trials with these outcomes pass the test both without the copies and with them.
func (c copies) pass(test test, right, wrong float64) bool {
	return test.passes(right, wrong) && (c.wrong == 0 || test.passes(right+c.right, wrong+c.wrong))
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

func (t *trials) addCopies(rows float64, wrong bool) {
	if wrong {
		t.copies.wrong += rows
	} else {
		t.copies.right += rows
	}
}

// counts returns how many units succeeded and failed.
// Counting by units must not hide a large unit that is often wrong, so the worse of the two rates is used.
func (t *trials) counts() (right, wrong float64) {
	n := float64(len(t.units))
	wrong = max(t.failedUnits, n*t.all.failure())
	return n - wrong, wrong
}

func (t *trials) pass(test test) bool {
	right, wrong := t.counts()
	return t.copies.pass(test, right, wrong)
}

// lowerBound is Clopper and Pearson's, on the worse of the two readings.
func (t *trials) lowerBound(risk float64) float64 {
	right, wrong := t.counts()
	if right <= tiny {
		return 0
	}
	return min(mathext.InvRegIncBeta(right, wrong+1, risk), mathext.InvRegIncBeta(right+t.copies.right, wrong+t.copies.wrong+1, risk))
}

// promised returns what is promised of trials that a cut was chosen on. It is the target, unless they are so far above
// it that a much stricter bound is higher: a bound at the test's own risk would add a second chance of being untrue.
func (t *trials) promised(test test) float64 {
	const stricter = 5
	if !t.pass(test) {
		return t.lowerBound(test.risk)
	}
	return max(test.target, t.lowerBound(test.risk/stricter))
}
