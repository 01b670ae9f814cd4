package calibrate

import (
	"cmp"
	"math"
	"slices"
)

// unitsNeeded estimates how many units of calibration rows, of which there are now have, would certify the pool
// that own is in, if its surest rows stayed as precise as they are. It returns 0 if no number would.
func unitsNeeded(own []verdict, have int, target float64) int {
	slices.SortStableFunc(own, func(a, b verdict) int { return cmp.Compare(b.score, a.score) })
	growth := math.Inf(1)
	var surest trials
	for i, row := range own {
		surest.add(row.unit, row.wrong)
		if tenth := max(len(own)/10, 1); (i+1)%tenth == 0 || i == len(own)-1 {
			growth = min(growth, growthNeeded(&surest, target))
		}
	}
	if math.IsInf(growth, 1) {
		if len(surest.units) >= RowsNeeded(target) {
			return 0
		}
		// Too few rows to judge the model by: give the least that any model would need.
		growth = float64(RowsNeeded(target)) / float64(max(len(surest.units), 1))
	}
	// The test did fail, so an estimate that hindsight puts at or below today's rows would mislead.
	return max(int(math.Ceil(max(growth, 1.25)*float64(have))), RowsNeeded(target))
}

// growthNeeded returns by what factor the trials must grow, at their rate of failure, to pass the test.
func growthNeeded(t *trials, target float64) float64 {
	const mostUnits = 1e6
	have := float64(len(t.units))
	right, _ := t.beta()
	rate := right / have
	for n := float64(RowsNeeded(target)); rate > target && n < mostUnits; n *= 1.05 {
		if passes(n*rate, n*(1-rate), target, 1-Level) {
			return n / have
		}
	}
	return math.Inf(1)
}
