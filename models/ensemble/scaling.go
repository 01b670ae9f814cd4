package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Scaling turns a member's raw scores s into logits, Scale*s + Shift. Only tags have a shift.
type Scaling struct {
	Scale float32 `json:"scale"`
	Shift float32 `json:"shift,omitempty"`
}

// Apply turns scores, which are (rows, Classes), into probabilities in place.
func (s Scaling) Apply(shape Shape, scores []float32) {
	if shape.MultiLabel {
		kernels.Affine(scores, -s.Scale, -s.Shift)
		kernels.Exp(scores)
		for i, odds := range scores {
			scores[i] = 1 / (1 + odds)
		}
		return
	}
	for row := range slices.Chunk(scores, shape.Classes) {
		kernels.Affine(row, s.Scale, -s.Scale*row[best(row)])
	}
	kernels.Exp(scores)
	for row := range slices.Chunk(scores, shape.Classes) {
		var sum float32
		for _, value := range row {
			sum += value
		}
		kernels.Affine(row, 1/sum, 0)
	}
}

func (s Scaling) toLogits(scores []float32) { kernels.Affine(scores, s.Scale, s.Shift) }

// toProbabilities takes, in place, a sum of logits whose weights come to weight.
func toProbabilities(shape Shape, logits []float32, weight float32) {
	Scaling{Scale: 1 / weight}.Apply(shape, logits)
}

// sample returns the first tuning rows, as many as it takes to fit a few numbers.
func (t Tuning) sample() Tuning {
	const cells = 1 << 20
	t.Truth = t.Truth[:min(len(t.Truth), max(cells/t.Classes, 1))]
	return t
}

// fitScaling minimizes the tuning rows' loss.
func (t Tuning) fitScaling(scores []float32) Scaling {
	t = t.sample()
	probabilities := make([]float32, len(t.Truth)*t.Classes)
	scaling := func(x []float64) Scaling {
		if t.MultiLabel {
			return Scaling{Scale: float32(math.Exp(x[0])), Shift: float32(x[1])}
		}
		return Scaling{Scale: float32(math.Exp(x[0]))}
	}
	return scaling(Search{Numbers: 2, Evaluations: 120, Patience: 8}.Likeliest(func(x []float64) float64 {
		copy(probabilities, scores)
		scaling(x).Apply(t.Shape, probabilities)
		return t.totalLoss(probabilities)
	}))
}

// Search fits a few numbers without gradients.
type Search struct {
	Numbers     int
	Evaluations int // of the loss, at most
	Patience    int // steps without a gain, after which it ends
}

// Likeliest minimizes a loss, in nats, of the numbers. Their prior is the standard normal, which is worth about one
// row: it keeps them finite when every row is right, and near zero where the rows say little.
func (s Search) Likeliest(loss func(x []float64) float64) []float64 {
	problem := optimize.Problem{Func: func(x []float64) float64 { return loss(x) + floats.Dot(x, x)/2 }}
	converger := &optimize.FunctionConverge{Absolute: 1e-2, Iterations: s.Patience}
	settings := &optimize.Settings{FuncEvaluations: s.Evaluations, Converger: converger}
	start := make([]float64, s.Numbers)
	result, err := optimize.Minimize(problem, start, settings, &optimize.NelderMead{SimplexSize: 0.7})
	if err != nil {
		return start
	}
	return result.X
}
