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
	// Weights say how much each signal counts, and come to 1.
	Weights []float64 `json:"weights,omitempty"`
	Edge    float64   `json:"edge"` // the mean standardized signal at which the probability is a half
	// Least is the probability far past the edge. Text that is unfamiliar may still be a known subject in new words.
	Least float64 `json:"least,omitempty"`
	// Near is a second edge, of the encoder's nearness: the probability is a half at its mean. Without a spread there is none.
	Near Scale `json:"near,omitzero"`
}

const (
	edgeQuantile  = 0.005
	edgeSteepness = 8
	edgeLeastRows = 20
	leastFamiliar = 0.2 // low enough to stay below the loosest cut of any usual target
)

func fitFamiliarity(tuning []tuningRow, weights []float64) Familiarity {
	right := slices.DeleteFunc(slices.Clone(tuning), func(row tuningRow) bool { return !row.right })
	if len(right) < edgeLeastRows || len(right[0].signals) == 0 {
		return Familiarity{Weights: weights}
	}
	f := Familiarity{Weights: weights, Least: leastFamiliar}
	values := make([]float64, len(right))
	for signal := range right[0].signals {
		for i, row := range right {
			values[i] = float64(row.signals[signal])
		}
		f.Scales = append(f.Scales, scaleOf(values))
	}
	for i, row := range right {
		values[i] = f.level(row.signals)
	}
	slices.Sort(values)
	// Signals that hardly vary would put the edge among the ordinary rows.
	f.Edge = min(stat.Quantile(edgeQuantile, stat.Empirical, values, nil), -1)
	return f
}

func (f *Familiarity) level(signals []float32) float64 {
	sum := 0.0
	for i, scale := range f.Scales {
		sum += f.Weights[i] * (float64(signals[i]) - scale.Mean) / scale.Spread
	}
	return sum
}

// fitNearness puts its edge further in than that of the signals, since an encoder tells out-of-scope text from merely odd
// wording much better, and the rows beyond the edge are often wrong anyway.
func fitNearness(tuning []tuningRow) Scale {
	const quantile, softness = 0.025, 0.1
	var values []float64
	for _, row := range tuning {
		if row.nearness > 0 {
			values = append(values, float64(row.nearness))
		}
	}
	if len(values) < edgeLeastRows {
		return Scale{}
	}
	slices.Sort(values)
	// The rows on which cheaper members were sure count as near.
	edge := values[min(int(quantile*float64(len(tuning))), len(values)/2)]
	usual := scaleOf(values)
	return Scale{Mean: min(edge, usual.Mean-usual.Spread/2), Spread: softness * usual.Spread}
}

func (f *Familiarity) of(evidence *Evidence) float64 {
	probability := 1.0
	if len(f.Scales) > 0 {
		probability = max(sigmoid(edgeSteepness*(f.level(evidence.Signals)-f.Edge)), f.Least)
	}
	if f.Near.Spread > 0 && evidence.Nearness > 0 {
		probability = min(probability, max(sigmoid((float64(evidence.Nearness)-f.Near.Mean)/f.Near.Spread), leastFamiliar))
	}
	return probability
}
