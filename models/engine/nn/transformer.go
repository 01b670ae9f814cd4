package nn

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// rowGrain is a number of tokens that is worth moving to another core.
const rowGrain = 48

// Input adds the batch's States, which no gradient reaches.
func (n *Network) Input(cols int) *Node { return n.apply(input{}, cols) }

type input struct{}

func (input) forward(p *pass, _ []Matrix, out *Matrix)           { *out = p.States }
func (input) backward(*pass, []Matrix, Matrix, Matrix, []Matrix) {}

// Add adds two values of one shape, as a residual connection does.
func (n *Network) Add(x, y *Node) *Node { return n.apply(add{}, x.cols, x, y) }

type add struct{}

func (add) forward(p *pass, in []Matrix, out *Matrix) {
	out.Resize(in[0].Rows, in[0].Cols)
	p.pool.split(out.Rows, rowGrain, func(_ *worker, from, to int) {
		sum := out.RowRange(from, to).Data
		copy(sum, in[0].RowRange(from, to).Data)
		kernels.Axpy(1, in[1].RowRange(from, to).Data, sum)
	})
}

func (add) backward(p *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	p.add(dIn[0], dOut)
	p.add(dIn[1], dOut)
}

// GELU adds the Gaussian error linear unit.
func (n *Network) GELU(x *Node) *Node { return n.apply(gelu{}, x.cols, x) }

type gelu struct{}

func (gelu) forward(p *pass, in []Matrix, out *Matrix) {
	out.Resize(in[0].Rows, in[0].Cols)
	p.pool.split(out.Rows, rowGrain, func(_ *worker, from, to int) {
		kernels.GELU(out.RowRange(from, to).Data, in[0].RowRange(from, to).Data)
	})
}

func (gelu) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	p.pool.split(dIn[0].Rows, rowGrain, func(w *worker, from, to int) {
		w.scratch.Resize(1, dOut.Cols)
		for i := from; i < to; i++ {
			kernels.GELUBack(w.scratch.Data, in[0].Row(i), dOut.Row(i))
			kernels.Axpy(1, w.scratch.Data, dIn[0].Row(i))
		}
	})
}

// Attention adds self-attention within each text. Each row of qkv holds a token's query, key and value.
func (n *Network) Attention(qkv *Node, heads kernels.Heads) *Node {
	return n.apply(attention{heads}, qkv.cols/3, qkv)
}

type attention struct{ heads kernels.Heads }

func (a attention) forward(p *pass, in []Matrix, out *Matrix) {
	out.Resize(in[0].Rows, in[0].Cols/3)
	p.eachText(func(w *worker, _, from, to int) {
		w.attention.Forward(out.RowRange(from, to), in[0].RowRange(from, to), a.heads)
	})
}

func (a attention) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	p.eachText(func(w *worker, _, from, to int) {
		w.attention.Backward(dIn[0].RowRange(from, to), in[0].RowRange(from, to), dOut.RowRange(from, to), a.heads)
	})
}

// eachText gives the number of each text of the batch, and the range of its tokens.
func (p *pass) eachText(run func(w *worker, text, from, to int)) {
	p.pool.split(p.Texts.Len(), 1, func(w *worker, first, last int) {
		for text := first; text < last; text++ {
			from, to := p.Texts.Span(text)
			run(w, text, from, to)
		}
	})
}

// LayerNorm standardizes each row, then applies name/scale and name/shift (Ba et al. 2016).
func (n *Network) LayerNorm(name string, x *Node, epsilon float32) *Node {
	scale, shift := n.param(name+"/scale", 1, x.cols, Constant(1)), n.param(name+"/shift", 1, x.cols, Constant(0))
	return n.apply(&layerNorm{epsilon: epsilon}, x.cols, x, scale, shift)
}

type layerNorm struct {
	epsilon      float32
	standardized Matrix
	inverses     []float32 // of each row's standardized deviation
}

func (l *layerNorm) forward(p *pass, in []Matrix, out *Matrix) {
	x := in[0]
	out.Resize(x.Rows, x.Cols)
	l.standardized.Resize(x.Rows, x.Cols)
	l.inverses = resized(l.inverses, x.Rows)
	p.pool.split(x.Rows, rowGrain, func(_ *worker, from, to int) {
		for i := from; i < to; i++ {
			l.inverses[i] = kernels.Standardize(l.standardized.Row(i), x.Row(i), l.epsilon)
			kernels.MulAdd(out.Row(i), l.standardized.Row(i), in[1].Data, in[2].Data)
		}
	})
}

func (l *layerNorm) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	// With d = scale*dOut, dx = (d - mean(d) - standardized*mean(d*standardized)) / deviation.
	p.pool.split(dIn[0].Rows, rowGrain, func(w *worker, from, to int) {
		w.scratch.Resize(1, dOut.Cols)
		d, share := w.scratch.Data, 1/float32(dOut.Cols)
		for i := from; i < to; i++ {
			clear(d)
			kernels.MulAdd(d, dOut.Row(i), in[1].Data, d)
			kernels.Axpy(-share*kernels.Dot(d, l.standardized.Row(i)), l.standardized.Row(i), d)
			kernels.Affine(d, 1, -share*kernels.Dot(dOut.Row(i), in[1].Data))
			kernels.Axpy(l.inverses[i], d, dIn[0].Row(i))
		}
	})
	p.pool.split(dOut.Cols, 2*panelGrain, func(_ *worker, left, right int) {
		dScale := dIn[1].Data[left:right]
		for i := range dOut.Rows {
			kernels.MulAdd(dScale, dOut.Row(i)[left:], l.standardized.Row(i)[left:], dScale)
		}
		addRows(dIn[2].Data[left:right], dOut.ColRange(left, right))
	})
}

// MeanPool takes the mean of each text's tokens.
func (n *Network) MeanPool(states *Node) *Node {
	return n.apply(meanPool{math.MaxInt32}, states.cols, states)
}

// FirstToken takes the first of each text's tokens.
func (n *Network) FirstToken(states *Node) *Node { return n.apply(meanPool{1}, states.cols, states) }

type meanPool struct{ maxTokens int }

func (m meanPool) forward(p *pass, in []Matrix, out *Matrix) {
	p.zero(out, p.Texts.Len(), in[0].Cols)
	p.eachText(func(_ *worker, text, from, to int) {
		tokens := min(to-from, m.maxTokens)
		addRows(out.Row(text), in[0].RowRange(from, from+tokens))
		kernels.Affine(out.Row(text), 1/float32(tokens), 0)
	})
}

func (m meanPool) backward(p *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	p.eachText(func(_ *worker, text, from, to int) {
		tokens := min(to-from, m.maxTokens)
		for i := range tokens {
			kernels.Axpy(1/float32(tokens), dOut.Row(text), dIn[0].Row(from+i))
		}
	})
}

// UnitLength scales each row to the given length. A dense layer on top of it then weighs cosines.
func (n *Network) UnitLength(x *Node, length float64) *Node {
	return n.apply(unitLength{float32(length)}, x.cols, x)
}

type unitLength struct{ length float32 }

func (u unitLength) gain(row []float32) float32 {
	return u.length / float32(math.Sqrt(float64(kernels.Dot(row, row))+1e-20))
}

func (u unitLength) forward(p *pass, in []Matrix, out *Matrix) {
	p.zero(out, in[0].Rows, in[0].Cols)
	for i := range out.Rows {
		kernels.Axpy(u.gain(in[0].Row(i)), in[0].Row(i), out.Row(i))
	}
}

func (u unitLength) backward(_ *pass, in []Matrix, out, dOut Matrix, dIn []Matrix) {
	for i := range dIn[0].Rows {
		gain := u.gain(in[0].Row(i))
		kernels.Axpy(gain, dOut.Row(i), dIn[0].Row(i))
		kernels.Axpy(-gain*kernels.Dot(dOut.Row(i), out.Row(i))/(u.length*u.length), out.Row(i), dIn[0].Row(i))
	}
}
