package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

const (
	testTokens  = 7
	testClasses = 3
)

// testBatch has texts of unequal lengths, one shorter than any filter, and a dropped word.
func testBatch() *Batch {
	b := &Batch{Lookups: make([]Bags, 2)}
	for i, text := range [][]int32{{1, 2, 3}, {4}, {2, 0, 5, 6, 1}, {6, 3}} {
		b.Texts.Append(text...)
		b.Labels.Append(int32(i % testClasses))
		for column := range 2 {
			b.Lookups[1].Add(int32((i+column)%3), 1)
			b.Lookups[1].End()
		}
	}
	b.States = kernels.NewMatrix(len(b.Texts.Values), 4)
	Uniform(1)(b.States, rand.New(rand.NewPCG(1, 2)))
	b.Lookups[0].End()
	for token := int32(1); token < testTokens; token++ {
		b.Lookups[0].Add(token, 1)
		b.Lookups[0].Add(0, 0.5)
		b.Lookups[0].End()
	}
	return b
}

// harness runs the tape of a network that ends in a loss.
type harness struct {
	*testing.T
	network *Network
	pass    *pass
	tape    *tape
}

func newHarness(t *testing.T, build func(n *Network, tokens *Node)) harness {
	n := New(NewWeights(1))
	build(n, n.Embed("tokens", testTokens, 5, Uniform(1)))
	p := &pass{Batch: testBatch(), pool: new(threadPool), precision: kernels.Full, training: true, seed: 3}
	newOptimizer(n, Schedule{})
	for i, e := range n.embeddings {
		e.lookUp(p, &p.Lookups[i])
	}
	compiled, err := compile(n, p)
	if err != nil {
		t.Error(err)
	}
	return harness{t, n, p, compiled}
}

func (h harness) loss() float64 {
	if err := h.tape.run(); err != nil {
		h.Error(err)
	}
	return float64(h.network.result().value.Data[0])
}

// checkGradients compares the gradient of every leaf with central differences.
func (h harness) checkGradients() {
	leaves := slices.Clone(h.network.params)
	for _, e := range h.network.embeddings {
		leaves = append(leaves, e.Node)
	}
	h.loss()
	var gradients [][]float32
	for _, leaf := range leaves {
		gradients = append(gradients, slices.Clone(leaf.grad.Data))
	}
	for l, leaf := range leaves {
		if slices.Max(gradients[l]) == 0 && slices.Min(gradients[l]) == 0 {
			h.Errorf("leaf %d has no gradient", l)
		}
		for i, got := range gradients[l] {
			const step = 1e-3
			at := leaf.value.Data[i]
			leaf.value.Data[i] = at + step
			above := h.loss()
			leaf.value.Data[i] = at - step
			want := (above - h.loss()) / (2 * step)
			leaf.value.Data[i] = at
			if math.Abs(float64(got)-want) > 3e-4+0.01*math.Abs(want) {
				h.Errorf("leaf %d, value %d: the gradient is %g, and numerically %g", l, i, got, want)
			}
		}
	}
}

func softmaxHead(n *Network, x *Node) {
	n.SoftmaxLoss(n.Dense("output", x, testClasses, Uniform(1)), 0.1)
}

func convolve(n *Network, x *Node) *Node { return n.MaxConvolution("conv", x, []int{1, 2, 3}, 2) }

// Between them these use every op. The Gorgonia faults that they guard against are named.
var testNetworks = map[string]func(n *Network, x *Node){
	"convolution": func(n *Network, x *Node) { softmaxHead(n, convolve(n, x)) },
	"convolution in two bands": func(n *Network, x *Node) {
		softmaxHead(n, n.MaxConvolution("conv", x, []int{2}, bandFilters+2))
	},
	"batch norm": func(n *Network, x *Node) {
		softmaxHead(n, n.BatchNorm("norm", n.MaxPool(n.LSTM("lstm", x, 2, 1), false)))
	},
	"relu": func(n *Network, x *Node) { softmaxHead(n, n.ReLU(n.Dense("dense", convolve(n, x), 4, Uniform(1)))) },
	"dropout scales its gradient": func(n *Network, x *Node) {
		softmaxHead(n, n.Dropout(convolve(n, n.Dropout(x, 0.2)), 0.4))
	},
	"weights of one shape stay apart": func(n *Network, x *Node) {
		softmaxHead(n, n.Dense("second", n.Dense("first", convolve(n, x), 6, Uniform(1)), 6, Uniform(1)))
	},
	"join": func(n *Network, x *Node) {
		softmaxHead(n, n.Join(convolve(n, x), n.Embed("options", 3, 2, Uniform(1)), 2))
	},
	"sigmoid": func(n *Network, x *Node) {
		n.SigmoidLoss(n.Dense("output", convolve(n, x), testClasses, Uniform(1)), 0.1)
	},
	"a value feeds three ops, and one twice": func(n *Network, x *Node) {
		pooled := convolve(n, x)
		softmaxHead(n, n.Add(n.Add(pooled, pooled), n.Dense("dense", n.GELU(pooled), pooled.cols, Uniform(1))))
	},
	"a leaf feeds two ops": func(n *Network, x *Node) {
		softmaxHead(n, n.Add(convolve(n, x), n.MaxConvolution("other", x, []int{2}, 6)))
	},
	"transformer": func(n *Network, x *Node) {
		input := n.Input(4)
		states := n.Add(input, n.Add(n.Dense("input", input, 4, Uniform(1)), n.LSTM("lstm", x, 2, 2)))
		heads := kernels.Heads{Count: 2, Bias: kernels.Dense(testBatch().States.Data, 2, 11)}
		states = n.LayerNorm("norm", n.Add(states, n.Attention(n.Dense("qkv", states, 12, Uniform(1)), heads)), 1e-5)
		softmaxHead(n, n.Add(n.UnitLength(n.MeanPool(states), 3), n.FirstToken(states)))
	},
	"lstm":         func(n *Network, x *Node) { softmaxHead(n, n.FinalLSTM("lstm", x, 3, 1)) },
	"bilstm":       func(n *Network, x *Node) { softmaxHead(n, n.FinalLSTM("lstm", x, 3, 2)) },
	"max and mean": func(n *Network, x *Node) { softmaxHead(n, n.MaxPool(n.LSTM("lstm", x, 3, 2), true)) },
}

func TestGradientsMatchDifferences(t *testing.T) {
	for name, build := range testNetworks {
		t.Run(name, func(t *testing.T) { newHarness(t, build).checkGradients() })
	}
}

func TestGraphsBuiltAtOnceAgree(t *testing.T) {
	losses := make([]float64, 16)
	var group sync.WaitGroup
	for i := range losses {
		group.Go(func() { losses[i] = newHarness(t, testNetworks["dropout scales its gradient"]).loss() })
	}
	group.Wait()
	if slices.Min(losses) != slices.Max(losses) {
		t.Errorf("one seed gave the losses %v", losses)
	}
}

func TestSoftmaxSurvivesLargeLogits(t *testing.T) {
	row := []float32{-3000, 2000, 1990}
	if got := softmaxRow(row); math.Abs(got-2000) > 1e-3 || math.Abs(float64(row[1])-1) > 1e-4 {
		t.Errorf("the log of the sum is %g, and the probabilities are %v", got, row)
	}
}

func TestBatchNormKeepsItsStatisticsForInference(t *testing.T) {
	normalized := func(n *Network, x *Node) *Node { return n.BatchNorm("norm", convolve(n, x)) }
	var trained *Node
	h := newHarness(t, func(n *Network, x *Node) {
		trained = normalized(n, x)
		softmaxHead(n, trained)
	})
	h.loss()
	n := New(h.network.weights)
	n.inference.precision = kernels.Full
	normalized(n, n.Embed("tokens", testTokens, 5, nil))
	for i, got := range n.Infer(testBatch()).Data {
		// The running variance is the unbiased one.
		if want := float64(trained.value.Data[i]) * math.Sqrt(3.0/4); math.Abs(float64(got)-want) > 1e-2 {
			t.Fatalf("value %d is %g, want %g", i, got, want)
		}
	}
}

func TestConvolutionMatchesItsDefinition(t *testing.T) {
	const width = 3
	var result *Node
	h := newHarness(t, func(n *Network, x *Node) {
		result = n.MaxConvolution("conv", x, []int{width}, 1)
		softmaxHead(n, result)
	})
	h.loss()
	tokens, taps := h.network.embeddings[0].value, h.network.weights.named["conv/weights"]
	for i, got := range result.value.Data {
		text, want := slices.Concat([]int32{0}, h.pass.Texts.At(i), []int32{0}), math.Inf(-1)
		for ; len(text) >= width; text = text[1:] {
			var response float32
			for k := range width {
				response += kernels.Dot(tokens.Row(int(text[k])), taps.Row(k))
			}
			want = max(want, float64(response))
		}
		if math.Abs(float64(got)-want) > 1e-5 {
			t.Errorf("text %d: got %g, want %g", i, got, want)
		}
	}
}

func TestLSTMMatchesItsDefinition(t *testing.T) {
	var states *Node
	h := newHarness(t, func(n *Network, x *Node) {
		states = n.LSTM("lstm", x, 1, 2)
		softmaxHead(n, n.MaxPool(states, false))
	})
	h.loss()
	inputs, recurrent := states.inputs[0].value, states.inputs[1].value
	for i := range h.pass.Texts.Len() {
		for d := range 2 {
			from, to := h.pass.Texts.Span(i)
			var state, memory float64
			for step := range to - from {
				position := []int{from + step, to - 1 - step}[d]
				sum := func(gate int) float64 {
					return float64(inputs.Row(int(h.pass.Texts.Values[position]))[4*d+gate]) + state*float64(recurrent.Row(d)[gate])
				}
				sigmoid := func(gate int) float64 { return 1 / (1 + math.Exp(-sum(gate))) }
				memory = sigmoid(1)*memory + sigmoid(0)*math.Tanh(sum(3))
				state = sigmoid(2) * math.Tanh(memory)
				if got := float64(states.value.Row(position)[d]); math.Abs(got-state) > 1e-4 {
					t.Errorf("text %d, direction %d, step %d: got %g, want %g", i, d, step, got, state)
				}
			}
		}
	}
}

func TestOrthogonalRowsAreOrthonormal(t *testing.T) {
	m := kernels.NewMatrix(10, 20)
	orthogonal(5)(m, rand.New(rand.NewPCG(1, 1)))
	for i := range m.Rows {
		for j := i / 5 * 5; j <= i; j++ {
			got := float64(kernels.Dot(m.Row(i), m.Row(j)))
			if i == j {
				got--
			}
			if math.Abs(got) > 1e-5 {
				t.Errorf("the product of rows %d and %d is off by %g", i, j, got)
			}
		}
	}
}
