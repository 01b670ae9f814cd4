package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Familiarity is the probability that a row is of a kind that training knew. Tuning rows hold almost no other kind,
// so no regression on them could learn it. It is a soft edge instead, where the signals of right answers thin out.
// Its zero value finds every row familiar.
type Familiarity struct {
	Scales []Scale `json:"scales,omitempty"` // per signal
	// Weights say how much each signal counts, and come to 1. Without them all count alike.
	Weights []float64 `json:"weights,omitempty"`
	Edge    float64   `json:"edge"` // the mean standardized signal at which the probability is a half
	// Least is the probability far past the edge. Text that is strange may still be a known subject in new words.
	Least float64 `json:"least,omitempty"`
}

const (
	edgeQuantile  = 0.005
	edgeSteepness = 8
	edgeLeastRows = 20
	leastFamiliar = 0.2 // low enough to stay below the loosest cut of any usual target
)

func fitFamiliarity(lessons []lesson, weights []float64) Familiarity {
	right := slices.DeleteFunc(slices.Clone(lessons), func(l lesson) bool { return !l.right })
	if len(right) < edgeLeastRows || len(right[0].signals) == 0 {
		return Familiarity{Weights: weights}
	}
	f := Familiarity{Weights: weights, Least: leastFamiliar}
	values := make([]float64, len(right))
	for signal := range right[0].signals {
		for i, l := range right {
			values[i] = float64(l.signals[signal])
		}
		f.Scales = append(f.Scales, scaleOf(values))
	}
	for i, l := range right {
		values[i] = f.level(l.signals)
	}
	slices.Sort(values)
	// Signals that hardly vary would put the edge among the ordinary rows.
	f.Edge = min(stat.Quantile(edgeQuantile, stat.Empirical, values, nil), -1)
	return f
}

func (f *Familiarity) level(signals []float32) float64 {
	sum := 0.0
	for i, scale := range f.Scales {
		weight := 1 / float64(len(f.Scales))
		if len(f.Weights) > 0 {
			weight = f.Weights[i]
		}
		sum += weight * (float64(signals[i]) - scale.Mean) / scale.Spread
	}
	return sum
}

func (f *Familiarity) of(signals []float32) float64 {
	if len(f.Scales) == 0 {
		return 1
	}
	return max(sigmoid(edgeSteepness*(f.level(signals)-f.Edge)), f.Least)
}
