package nn

import (
	"slices"
	"testing"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Had the second network packed its own weights, it would see them changed.
func TestNetworksShareTheirPackedWeights(t *testing.T) {
	for name, layer := range map[string]func(*Network, *Node) *Node{
		"convolution": func(n *Network, x *Node) *Node { return n.MaxConvolution("layer", x, []int{1, 2}, 4) },
		"lstm":        func(n *Network, x *Node) *Node { return n.FinalLSTM("layer", x, 4, 2) },
	} {
		weights := NewWeights(1)
		infer := func() []float32 {
			n := New(weights)
			n.Dense("output", layer(n, n.Embed("tokens", testTokens, 4, Uniform(1))), testClasses, Constant(0))
			return n.Infer(testBatch()).Data
		}
		want := infer()
		for _, factor := range []string{"layer/weights", "layer/input/weights", "layer/recurrent", "output/weights"} {
			kernels.Affine(weights.Named()[factor].Data, 0, 1)
		}
		if got := infer(); !slices.Equal(got, want) {
			t.Errorf("%s: the second network gives %v, and the first %v", name, got, want)
		}
	}
}
