package encoder

import (
	"cmp"
	"fmt"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/nn"
)

// UpperLayers adds the layers above the frozen ones to a network, and returns the texts' pooled vectors.
// The network's weights must start from Pretrained, and its batches' States come from Lower(frozen).
func (e *Encoder) UpperLayers(n *nn.Network, frozen int, dropout float64) *nn.Node {
	states := n.Input(e.Hidden)
	for i := frozen; i < e.Layers; i++ {
		name := layerName(i)
		dense := func(part string, x *nn.Node, units int) *nn.Node { return n.CoarseDense(name+part, x, units) }
		addAndNormalize := func(part string, x *nn.Node) {
			states = n.LayerNorm(name+part, n.Add(states, n.Dropout(x, dropout)), e.Epsilon)
		}
		addAndNormalize("attention-norm", dense("out", n.Attention(dense("qkv", states, 3*e.Hidden), e.heads), e.Hidden))
		addAndNormalize("output-norm", dense("down", n.GELU(dense("up", states, e.Inner)), e.Hidden))
	}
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
