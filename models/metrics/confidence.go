package metrics

import (
	"math"
	"slices"
)

const (
	reliabilityBins = 10

	// The curve's bins are even in log-odds, since most confidences crowd near 1.
	curveBins  = 240
	curveReach = 12.0
)

type bin struct {
	rows, right int
	confidence  float64 // summed
}

// Bin compares the confidence of the rows in one tenth of its range with how often they were right.
type Bin struct {
	Rows       int     `json:"rows"`
	Confidence float64 `json:"confidence"` // the mean
	Accuracy   float64 `json:"accuracy"`
}

// CurvePoint is what accepting the most confident rows would give.
type CurvePoint struct {
	Coverage  float64 `json:"coverage"`
	Precision float64 `json:"precision"`
}

func (t *Tally) addConfidence(confidence float64, right bool) {
	if !(confidence > 0) { // NaN too
		confidence = 0
	}
	confidence = min(confidence, 1)
	position := (math.Log(confidence/(1-confidence)) + curveReach) / (2 * curveReach)
	t.bins[binAt(position, curveBins)].add(confidence, right)
	t.deciles[binAt(confidence, reliabilityBins)].add(confidence, right)
}

func binAt(position float64, bins int) int {
	return int(min(max(position*float64(bins), 0), float64(bins-1)))
}

func (b *bin) add(confidence float64, right bool) {
	b.rows++
	b.right += count(right)
	b.confidence += confidence
}

// Reliability returns the bins that have rows, by rising confidence.
func (t *Tally) Reliability() []Bin {
	bins := []Bin{}
	for _, b := range t.deciles {
		if b.rows > 0 {
			bins = append(bins, Bin{b.rows, b.confidence / float64(b.rows), share(b.right, b.rows)})
		}
	}
	return bins
}

// Curve returns precision against rising coverage. Its last point is all rows.
func (t *Tally) Curve() []CurvePoint {
	curve := []CurvePoint{}
	rows, right := 0, 0
	for _, b := range slices.Backward(t.bins[:]) {
		if b.rows > 0 {
			rows, right = rows+b.rows, right+b.right
			curve = append(curve, CurvePoint{share(rows, t.rows), share(right, rows)})
		}
	}
	return curve
}
