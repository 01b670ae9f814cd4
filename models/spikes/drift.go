package spikes

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// driftLevel is the p-value below which a change counts. It is small because the test is repeated at every run.
const driftLevel = 1e-4

// Change is how far recent rows are from usual ones.
type Change struct {
	Size float64
	Sure bool // whether chance cannot explain it
}

// MixChange compares two sets of counts by label. Its size is the share of the recent labels that would have to
// move to give the usual mix (the total variation distance).
func MixChange(recent, usual []int) Change {
	var n, m float64
	for label := range recent {
		n, m = n+float64(recent[label]), m+float64(usual[label])
	}
	if n == 0 || m == 0 {
		return Change{}
	}
	// Pearson's test needs about five rows expected in each cell, so rare labels share one.
	cells := make([][2]float64, 1, len(recent)+1)
	for label := range recent {
		cell := [2]float64{float64(recent[label]), float64(usual[label])}
		if (cell[0]+cell[1])*min(n, m)/(n+m) >= 5 {
			cells = append(cells, cell)
		} else {
			cells[0] = [2]float64{cells[0][0] + cell[0], cells[0][1] + cell[1]}
		}
	}
	var distance, statistic, filled float64
	for _, cell := range cells {
		if share := (cell[0] + cell[1]) / (n + m); share > 0 {
			gap, spread := cell[0]/n-cell[1]/m, share*(1/n+1/m)
			distance += math.Abs(gap) / 2
			statistic, filled = statistic+gap*gap/spread, filled+1
		}
	}
	return Change{Size: distance, Sure: filled > 1 && distuv.ChiSquared{K: filled - 1}.Survival(statistic) < driftLevel}
}

// Moments sums up some values. Its zero value holds none.
type Moments struct{ Count, Sum, Squares float64 }

// Add counts one value.
func (m *Moments) Add(value float64) { m.Merge(Moments{1, value, value * value}) }

// Merge counts the values of other.
func (m *Moments) Merge(other Moments) {
	m.Count, m.Sum, m.Squares = m.Count+other.Count, m.Sum+other.Sum, m.Squares+other.Squares
}

// Times returns the moments of a share of the values. A negative share takes them away in Merge.
func (m Moments) Times(share float64) Moments {
	return Moments{share * m.Count, share * m.Sum, share * m.Squares}
}

// Mean is 0 if there are no values.
func (m Moments) Mean() float64 { return m.Sum / max(m.Count, 1) }

// MeanChange compares two means. Its size is the recent one less the usual one.
func MeanChange(recent, usual Moments) Change {
	const fewest = 50 // for a mean of shares to be near normal
	change := Change{Size: recent.Mean() - usual.Mean()}
	if min(recent.Count, usual.Count) >= fewest {
		both := recent
		both.Merge(usual)
		variance := (both.Squares/both.Count - both.Mean()*both.Mean()) * (1/recent.Count + 1/usual.Count)
		change.Sure = variance > 0 && 2*distuv.UnitNormal.Survival(math.Abs(change.Size)/math.Sqrt(variance)) < driftLevel
	}
	return change
}

// ShareRange returns Clopper and Pearson's bounds on a rate of success, each of which holds with 99% confidence.
func ShareRange(successes, trials int) (low, high float64) {
	const chance = 0.01
	right, wrong := float64(successes), float64(trials-successes)
	if high = 1; wrong > 0 {
		high = mathext.InvRegIncBeta(right+1, wrong, 1-chance)
	}
	if right > 0 {
		low = mathext.InvRegIncBeta(right, wrong+1, chance)
	}
	return low, high
}
