package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// ConfidenceModel gives the probability that an answer is right: that the text is of a kind that training knew,
// times a logistic regression for such text. With no weights it returns the classifier's own probability.
type ConfidenceModel struct {
	// Weights correct the classifier's log-odds: an intercept, a slope and, where cross-validation on the tuning
	// rows showed that they help, one weight for the lead and one for each signal.
	Weights  []float64   `json:"weights,omitempty"`
	Familiar Familiarity `json:"familiar"`
}

// plainInputs counts the intercept and the slope.
const plainInputs = 2

// Learned reports whether the regression draws on the signals.
func (m *ConfidenceModel) Learned() bool { return len(m.Weights) > plainInputs }

// strength is what the probabilities alone say of an answer, in log-odds.
type strength struct {
	odds float64 // that the whole answer is right
	lead float64 // of the answer over the nearest other answer
}

// strengthLimit stops a few extreme rows from steering the regression.
const strengthLimit = 12

func (p *Policy) strength(probabilities []float32, labels []int32) strength {
	var own, others, rival float64
	if p.Task.MultiLabel {
		own, rival = tagSetProbability(probabilities, labels)
		others = 1 - own
	} else {
		own = float64(probabilities[labels[0]])
		for class, probability := range probabilities {
			if int32(class) != labels[0] {
				others += float64(probability) // 1 - own would round to 0 in float32
				if float64(probability) > rival {
					rival = float64(probability)
				}
			}
		}
	}
	return strength{boundedOdds(own, others), boundedOdds(own, rival)}
}

func boundedOdds(own, against float64) float64 {
	return strengthLimit * math.Tanh(math.Log(max(own, tiny)/max(against, tiny))/strengthLimit)
}

// tagSetProbability takes tags as independent. The rival is the same set with its least sure tag switched.
func tagSetProbability(probabilities []float32, on []int32) (own, rival float64) {
	own, weakest := 1.0, 1.0
	for tag, probability := range probabilities {
		sure := 1 - float64(probability)
		if slices.Contains(on, int32(tag)) {
			sure = float64(probability)
		}
		own, weakest = own*sure, min(weakest, sure)
	}
	return own, own * (1 - weakest) / max(weakest, tiny)
}

func (m *ConfidenceModel) of(s strength, evidence *Evidence) float64 {
	return m.Familiar.of(evidence) * sigmoid(correctedOdds(m.Weights, s, evidence.Signals))
}

func correctedOdds(weights []float64, s strength, signals []float32) float64 {
	odds := s.odds
	for i, weight := range weights {
		odds += weight * input(i, s, signals)
	}
	return odds
}

func input(i int, s strength, signals []float32) float64 {
	switch i {
	case 0:
		return 1
	case 1:
		return s.odds
	case 2:
		return s.lead
	default:
		return float64(signals[i-3])
	}
}

// tuningRow is one tuning row as the confidence model sees it.
type tuningRow struct {
	strength strength
	signals  []float32
	right    bool
	unit     uint64
	nearness float32
}

func fitConfidence(tuning []tuningRow, signalWeights []float64) ConfidenceModel {
	familiar := fitFamiliarity(tuning, signalWeights)
	familiar.Near = fitNearness(tuning)
	if len(tuning) == 0 {
		return ConfidenceModel{Familiar: familiar}
	}
	inputs := plainInputs
	if all := plainInputs + 1 + len(tuning[0].signals); heldOutLoss(tuning, all) < heldOutLoss(tuning, inputs) {
		inputs = all
	}
	return ConfidenceModel{Weights: regress(tuning, inputs), Familiar: familiar}
}

// heldOutLoss is the cross-validated log-loss of a regression on the first inputs.
func heldOutLoss(tuning []tuningRow, inputs int) float64 {
	const folds = 5
	loss := 0.0
	for fold := range folds {
		held := func(row tuningRow) bool { return foldOf(row.unit, folds) == fold }
		weights := regress(slices.DeleteFunc(slices.Clone(tuning), held), inputs)
		for _, row := range tuning {
			if held(row) {
				loss -= math.Log(max(math.Abs(indicator(!row.right)-sigmoid(correctedOdds(weights, row.strength, row.signals))), tiny))
			}
		}
	}
	return loss
}

// regress fits a ridge logistic regression by damped Newton steps. The ridge pulls towards no correction, and acts
// on standardized inputs; the weights that it returns are for raw ones.
func regress(tuning []tuningRow, inputs int) []float64 {
	const (
		ridge    = 2.0
		maxSteps = 50
	)
	if len(tuning) < 2 {
		return nil
	}
	x, scales := standardizedInputs(tuning, inputs)
	weights := mat.NewVecDense(inputs, nil)
	for range maxSteps {
		gradient, hessian := mat.NewVecDense(inputs, nil), mat.NewSymDense(inputs, nil)
		gradient.ScaleVec(ridge, weights)
		for i := range inputs {
			hessian.SetSym(i, i, ridge)
		}
		for i, row := range tuning {
			inputs := x.RowView(i)
			p := sigmoid(row.strength.odds + mat.Dot(inputs, weights))
			gradient.AddScaledVec(gradient, p-indicator(row.right), inputs)
			hessian.SymRankOne(hessian, p*(1-p), inputs)
		}
		var step mat.VecDense
		if step.SolveVec(hessian, gradient) != nil {
			return nil // the ridge rules this out for finite inputs
		}
		length := mat.Norm(&step, 2)
		weights.AddScaledVec(weights, -1/max(length, 1), &step)
		if length < 1e-4 {
			break
		}
	}
	raw := weights.RawVector().Data
	for i := 1; i < inputs; i++ {
		raw[i] /= scales[i].Spread
		raw[0] -= raw[i] * scales[i].Mean
	}
	return raw
}

func standardizedInputs(tuning []tuningRow, inputs int) (*mat.Dense, []Scale) {
	x, scales := mat.NewDense(len(tuning), inputs, nil), make([]Scale, inputs)
	column := make([]float64, len(tuning))
	for j := range inputs {
		for i, row := range tuning {
			column[i] = input(j, row.strength, row.signals)
		}
		if j > 0 {
			scales[j] = scaleOf(column)
			floats.AddConst(-scales[j].Mean, column)
			floats.Scale(1/scales[j].Spread, column)
		}
		x.SetCol(j, column)
	}
	return x, scales
}

// Scale is where a measure lies among the tuning rows.
type Scale struct {
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
}

func scaleOf(values []float64) Scale {
	const leastSpread = 0.05 // a measure that never varied in tuning may still vary later
	mean, spread := stat.PopMeanStdDev(values, nil)
	return Scale{mean, max(spread, leastSpread)}
}
