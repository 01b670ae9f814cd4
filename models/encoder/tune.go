package encoder

import (
	"cmp"
	"fmt"
	"math"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/neural/nn"
)

// Tuning says how the upper layers are trained.
type Tuning struct {
	Frozen  int     // the number of lower layers that stay as they are
	Dropout float64 // of what each half of a layer adds
	Decay   float64 // each layer's learning rate, as a share of that of the one above
}

// UpperLayers adds the layers above the frozen ones to a network, and returns the texts' pooled vectors.
// The network's weights must start from Pretrained, and its batches' States come from Lower(t.Frozen).
func (e *Encoder) UpperLayers(n *nn.Network, t Tuning) *nn.Node {
	states := n.Input(e.Hidden)
	for i := t.Frozen; i < e.Layers; i++ {
		n.SetRate(math.Pow(t.Decay, float64(e.Layers-1-i)))
		name := layerName(i)
		dense := func(part string, x *nn.Node, units int) *nn.Node { return n.Dense(name+part, x, units, nil) }
		addAndNormalize := func(part string, x *nn.Node) {
			states = n.LayerNorm(name+part, n.Add(states, n.Dropout(x, t.Dropout)), e.Epsilon)
		}
		addAndNormalize("attention-norm", dense("out", n.Attention(dense("qkv", states, 3*e.Hidden), e.heads), e.Hidden))
		addAndNormalize("output-norm", dense("down", n.GELU(dense("up", states, e.Inner)), e.Hidden))
	}
	n.SetRate(1)
	if e.Pooling == FirstToken {
		return n.FirstToken(states)
	}
	return n.MeanPool(states)
}

// Pretrained returns the checkpoint's weights, which are read-only.
func (e *Encoder) Pretrained() *bundle.Bundle { return e.stored }

// Tuned returns the encoder with the upper layers that a trained network saved in b.
func (e *Encoder) Tuned(b *bundle.Bundle, frozen int) (*Encoder, error) {
	if frozen < 0 || frozen > e.Layers {
		return nil, fmt.Errorf("%w: %d of %d layers are frozen", bundle.ErrCorrupt, frozen, e.Layers)
	}
	tuned, upper, smoothings := e.Lower(frozen), &tensors{from: b}, &tensors{from: e.stored}
	for tuned.Layers < e.Layers {
		tuned.layers = append(tuned.layers, e.readLayer(upper, smoothings, tuned.Layers))
		tuned.Layers++
	}
	return tuned, cmp.Or(upper.err, smoothings.err)
}
