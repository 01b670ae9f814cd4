package ensemble

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/sluiceml/sluice/models/kernels"
)

// Scaling turns a member's raw scores s into probabilities: softmax(Scale*s), or per tag sigmoid(Scale*s + Shift).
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
		kernels.Exp(row)
		var sum float32
		for _, value := range row {
			sum += value
		}
		kernels.Affine(row, 1/sum, 0)
	}
}

// scalingCells bounds the scores that a scaling is fitted to: its two numbers need no more.
const scalingCells = 1 << 20

// fitScaling minimizes the tuning rows' loss. A prior worth about one row keeps it finite when they are all right.
func (t Tuning) fitScaling(scores []float32) Scaling {
	t.Truth = t.Truth[:min(len(t.Truth), max(scalingCells/t.Classes, 1))]
	scores = scores[:len(t.Truth)*t.Classes]
	probabilities := make([]float32, len(scores))
	scaling := func(x []float64) Scaling {
		if t.MultiLabel {
			return Scaling{Scale: float32(math.Exp(x[0])), Shift: float32(x[1])}
		}
		return Scaling{Scale: float32(math.Exp(x[0]))}
	}
	problem := optimize.Problem{Func: func(x []float64) float64 {
		copy(probabilities, scores)
		scaling(x).Apply(t.Shape, probabilities)
		return t.totalLoss(probabilities) + (x[0]*x[0]+x[1]*x[1])/2
	}}
	settings := &optimize.Settings{FuncEvaluations: 120, Converger: &optimize.FunctionConverge{Absolute: 1e-2, Iterations: 8}}
	result, err := optimize.Minimize(problem, []float64{0, 0}, settings, &optimize.NelderMead{SimplexSize: 0.7})
	if err != nil {
		return Scaling{Scale: 1}
	}
	return scaling(result.X)
}
