package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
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

func TestTeamCoversEachIndexOnce(t *testing.T) {
	crew := new(team)
	defer crew.resize(1)
	rapid.Check(t, func(t *rapid.T) {
		crew.resize(rapid.IntRange(1, 6).Draw(t, "threads"))
		visits, grain := make([]atomic.Int32, rapid.IntRange(0, 100).Draw(t, "n")), rapid.IntRange(1, 20).Draw(t, "grain")
		crew.split(len(visits), grain, func(_ *worker, from, to int) {
			for i := from; i < to; i++ {
				visits[i].Add(int32(1 + from%grain))
			}
		})
		for i := range visits {
			if got := visits[i].Load(); got != 1 {
				t.Fatalf("index %d counts %d", i, got)
			}
		}
	})
}

func TestALargeLayerIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	const rows, inputs, units = 301, 150, 200
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(rows, cols int) Matrix {
		m := kernels.NewMatrix(rows, cols)
		Uniform(1)(m, random)
		return m
	}
	in, dOut := []Matrix{draw(rows, inputs), draw(inputs, units), draw(1, units)}, draw(rows, units)
	run := func(layer *dense, threads int) []float32 {
		p := &pass{team: new(team), precision: kernels.Fast, training: true}
		p.team.resize(threads)
		defer p.team.resize(1)
		var out Matrix
		dIn := []Matrix{kernels.NewMatrix(rows, inputs), kernels.NewMatrix(inputs, units), kernels.NewMatrix(1, units)}
		layer.forward(p, in, &out)
		layer.backward(p, in, out, dOut, dIn)
		return slices.Concat(out.Data, dIn[0].Data, dIn[1].Data, dIn[2].Data)
	}
	for _, layer := range []*dense{{}, {table: new(tokenTable)}} {
		want := run(layer, 1)
		for _, threads := range []int{2, 3, maxThreads} {
			if !slices.Equal(run(layer, threads), want) {
				t.Errorf("%d threads changed the layer's values or gradients", threads)
			}
		}
	}
}
