package audit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// mostMixedClasses bounds a mixing, whose size is the square of the classes.
const mostMixedClasses = 32

// mixing lets each class's score speak for the other classes too, as a high score for "stocks" does for "finance".
// It is (classes, classes+1): a row weighs the raw scores, and ends with a constant. It may be empty.
type mixing []float64

// shift is what the mixing adds to a class's logit.
func (m mixing) shift(class int, scores []float32) float64 {
	row := m[class*(len(scores)+1):][:len(scores)+1]
	sum := row[len(scores)]
	for other, score := range scores {
		sum += row[other] * float64(score)
	}
	return sum
}

// fitMixing finds the mixing under which the given labels are likeliest, with the noise model's other numbers held.
func (m *noiseModel) fitMixing(rows []scored) {
	const ridge = 20 // a few hundred rows leave it near nothing
	classes := len(m.task.Classes)
	if m.task.MultiLabel || classes > mostMixedClasses || len(rows) == 0 {
		return
	}
	probabilities, gradient := make([]float32, classes), make([]float64, classes*(classes+1))
	loss := func(x []float64) float64 {
		m.mixing = x
		floats.ScaleTo(gradient, ridge, x)
		sum := floats.Dot(gradient, x) / 2
		for _, row := range rows {
			m.toProbabilities(row.scores, probabilities)
			given := row.given[0]
			honest := (1 - m.noise) * float64(probabilities[given])
			either := honest + m.noise*m.shares[given] + tiny
			sum -= math.Log(either)
			probabilities[given]--
			for class, miss := range probabilities {
				step, weights := float64(miss)*honest/either, gradient[class*(classes+1):]
				for other, score := range row.scores {
					weights[other] += step * float64(score)
				}
				weights[classes] += step
			}
		}
		return sum
	}
	problem := optimize.Problem{Func: loss, Grad: func(into, x []float64) {
		loss(x)
		copy(into, gradient)
	}}
	// A line search that gives up at the precision of float32 still returns the best point that it has seen.
	result, _ := optimize.Minimize(problem, make([]float64, len(gradient)), &optimize.Settings{MajorIterations: 25}, &optimize.LBFGS{})
	if m.mixing = nil; result != nil {
		m.mixing = result.X
	}
}
