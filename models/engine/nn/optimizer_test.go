package nn

import (
	"math"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// sgdStep returns how far one step of SGD moves each weight, at a rate of 1.
func sgdStep(t *testing.T, clip float64) (h harness, moves map[string][]float32) {
	h = newHarness(t, testNetworks["bilstm"])
	o := newOptimizer(h.network, Schedule{Optimizer: "sgd", LearningRate: 1, Clip: clip})
	moves = map[string][]float32{}
	for name, m := range h.network.weights.named {
		moves[name] = slices.Clone(m.Data)
	}
	h.loss()
	inverses := make([]inverse, 1)
	inverses[0].invert(&h.pass.Lookups[0], testTokens)
	o.step(h.pass, o.plan(h.pass, 1), inverses, func() {})
	for name, m := range h.network.weights.named {
		kernels.Axpy(-1, m.Data, moves[name])
	}
	return h, moves
}

func TestTableRowsGetTheGradientOfTheirBags(t *testing.T) {
	h, moves := sgdStep(t, 0)
	want, grad := kernels.NewMatrix(testTokens, 5), h.network.embeddings[0].grad
	for bag := range grad.Rows {
		rows, weights := h.pass.Lookups[0].At(bag)
		kernels.Scatter(grad.Row(bag), want, rows, weights)
	}
	for i, got := range moves["tokens"] {
		if want := want.Data[i] * embeddingRate / (1 - beta1); math.Abs(float64(got-want)) > 1e-5 {
			t.Errorf("value %d moved by %g, want %g", i, got, want)
		}
	}
}

func TestClippingLimitsTheStep(t *testing.T) {
	const clip = 0.01
	_, moves := sgdStep(t, clip)
	delete(moves, "tokens")
	var squares float64
	for _, move := range moves {
		squares += float64(kernels.Dot(move, move))
	}
	if norm := math.Sqrt(squares); norm > clip*1.001 || norm < clip/2 {
		t.Errorf("the weights moved by %g", norm)
	}
}
