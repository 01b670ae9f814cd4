package train

import (
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
)

// A table with fewer units than fewestUnits can show nothing, so all of its rows fit.
const fewestUnits = 10

// tableSize is what decides whether a table is cross-fitted.
type tableSize struct {
	units     int // that could be held out
	rows      int
	classes   int
	textBytes int64
}

// folds returns how many folds to cross-fit, or 0 if the table is too large to need it or to afford it. Each fold is
// one more fit of every trial. More folds judge more fairly, which matters most where rows are fewest.
func (t tableSize) folds() int {
	const (
		mostRows, mostCells, mostBytes    = 20_000, 8_000_000, 8 << 20
		cheapRows, cheapCells, cheapBytes = 1500, 200_000, 90 << 10
	)
	switch {
	case t.units < fewestUnits || t.units >= calibrate.CrossFitBelow:
		return 0
	case t.rows > mostRows || t.rows*t.classes > mostCells || t.textBytes > mostBytes:
		return 0
	case t.rows <= cheapRows && t.rows*t.classes <= cheapCells && t.textBytes <= cheapBytes:
		return tenths
	default:
		return tenths / 2
	}
}

// The lowest bits of a cross-fitted row's unit are its fold.
const foldMask = 15

func inFold(unit uint64, fold int) uint64 { return unit&^foldMask | uint64(fold) }

func foldOf(unit uint64) int { return int(unit & foldMask) }

// newestUnits returns the moment from which the units of a cross-fitted table with a time column calibrate. It takes
// enough of them for a promise, and so all of a very small table.
func (r *roles) newestUnits(units map[uint64]bool) moment {
	const enough = 1000
	var moments []moment
	for unit := range units {
		moments = append(moments, r.momentOf(unit))
	}
	slices.SortFunc(moments, moment.compare)
	return moments[max(len(moments)-enough, 0)]
}
