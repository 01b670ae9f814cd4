package nn

import "github.com/sluiceml/sluice/models/engine/kernels"

// MaxPool takes each column's maximum over the tokens of each text, followed if asked by each column's mean.
func (n *Network) MaxPool(states *Node, withMean bool) *Node {
	if withMean {
		return n.apply(&maxPool{cols: 2 * states.cols}, 2*states.cols, states)
	}
	return n.apply(&maxPool{cols: states.cols}, states.cols, states)
}

type maxPool struct {
	cols      int
	positions []int32   // 0, 1, 2...
	shares    []float32 // of each token in its text's mean
	winners   []int32
}

func (m *maxPool) forward(p *pass, in []Matrix, out *Matrix) {
	states := in[0]
	for len(m.positions) < states.Rows {
		m.positions, m.shares = append(m.positions, int32(len(m.positions))), append(m.shares, 0)
	}
	p.zero(out, p.Texts.Len(), m.cols)
	m.winners = resized(m.winners, out.Rows*states.Cols)
	p.pool.split(out.Rows, 1, func(_ *worker, first, last int) {
		for i := first; i < last; i++ {
			from, to := p.Texts.Span(i)
			kernels.WindowMax(out.Row(i)[:states.Cols], m.winners[i*states.Cols:], states, m.positions[from:to])
			if mean := out.Row(i)[states.Cols:]; len(mean) > 0 {
				kernels.Affine(m.shares[from:to], 0, 1/float32(to-from))
				kernels.Gather(mean, states, m.positions[from:to], m.shares[from:to])
			}
		}
	})
}

func (m *maxPool) backward(p *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	dStates := dIn[0]
	p.pool.split(dOut.Rows, 1, func(_ *worker, first, last int) {
		for i := first; i < last; i++ {
			from, to := p.Texts.Span(i)
			gradients, dText := dOut.Row(i), dStates.RowRange(from, to).Data
			if dMean := gradients[dStates.Cols:]; len(dMean) > 0 {
				kernels.Scatter(dMean, dStates, m.positions[from:to], m.shares[from:to])
			}
			for j, t := range m.winners[i*dStates.Cols:][:dStates.Cols] {
				dText[int(t)*dStates.Cols+j] += gradients[j]
			}
		}
	})
}
