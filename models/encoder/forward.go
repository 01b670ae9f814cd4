package encoder

import "github.com/sluiceml/sluice/models/engine/kernels"

// forward is the scratch space of a batch's pass through the layers.
type forward struct {
	multiplier kernels.Multiplier
	attention  kernels.Attention
	states     kernels.Matrix // (tokens, Hidden), updated in place
	narrow     kernels.Matrix // (tokens, Hidden): a product's input
	wide       kernels.Matrix // a product's output
}

// embed sets the first states of the batch's tokens.
func (s *Session) embed() {
	e := s.encoder
	s.states.Resize(len(s.tokens), e.Hidden)
	s.eachText(func(_, from, to int) {
		next := e.FirstPosition
		for i := from; i < to; i++ {
			id, position := int(s.tokens[i].ID), next
			if id == e.FirstPosition-1 {
				position = id
			} else {
				next++
			}
			copy(s.states.Row(i), e.words.Row(id))
			s.normalize(s.states.Row(i), e.positions.Row(position), e.embeddingNorm)
		}
	})
}

func (s *Session) normalize(state, bias []float32, n norm) {
	kernels.Axpy(1, bias, state)
	kernels.Standardize(state, state, s.encoder.Epsilon)
	kernels.MulAdd(state, state, n.scale, n.shift)
}

// widen sets wide to a product of some states.
func (s *Session) widen(states kernels.Matrix, p *product) {
	if p.smoothing != nil {
		s.narrow.Resize(states.Rows, states.Cols)
		for i := range states.Rows {
			kernels.MulAdd(s.narrow.Row(i), states.Row(i), p.smoothing.gain, p.smoothing.offset)
		}
		states = s.narrow
	}
	// Rows that lie a multiple of 2 KB apart would compete for a few lines of the cache.
	const padding = 16
	s.wide.Resize(states.Rows, len(p.bias)+padding)
	s.wide = s.wide.ColRange(0, len(p.bias))
	s.multiplier.MulBias(s.wide, states.N(), &p.packed, p.bias)
}

// addAndNormalize adds a product of x to some states, and applies a layer norm.
func (s *Session) addAndNormalize(states, x kernels.Matrix, p *product, n norm) {
	s.multiplier.Mul(states, x.N(), &p.packed, true)
	for i := range states.Rows {
		s.normalize(states.Row(i), p.bias, n)
	}
}

// attend is the first half of a layer.
func (s *Session) attend(l *layer) {
	s.widen(s.states, l.qkv())
	s.narrow.Resize(s.states.Rows, s.states.Cols)
	s.eachText(func(_, from, to int) {
		s.attention.Forward(s.narrow.RowRange(from, to), s.wide.RowRange(from, to), s.encoder.heads)
	})
	s.addAndNormalize(s.states, s.narrow, l.out(), l.attentionNorm)
}

// feedForward is the second half of a layer.
func (s *Session) feedForward(l *layer) {
	const blockRows = 96 // whose inner values stay in the cache
	for top := 0; top < s.states.Rows; top += blockRows {
		states := s.states.RowRange(top, min(top+blockRows, s.states.Rows))
		s.widen(states, l.up())
		for i := range s.wide.Rows {
			kernels.GELU(s.wide.Row(i), s.wide.Row(i))
		}
		s.addAndNormalize(states, s.wide, l.down(), l.outputNorm)
	}
}
