package nn

import "github.com/sluiceml/sluice/models/engine/kernels"

const (
	// panelGrain is a number of columns that fills whole panels of every matrix kernel.
	panelGrain = 64
	// smallProduct is the most multiplications that one thread does alone. Between cores that share no cache, moving
	// such a layer's weights and gradients takes longer than half of its arithmetic.
	smallProduct = 6 << 20
	usualBatch   = 64
)

// Dense adds the layer x*name/weights + name/bias, whose weights are (inputs, units).
func (n *Network) Dense(name string, x *Node, units int, bias Init) *Node {
	return n.dense(&dense{}, name, x, units, bias)
}

// CoarseDense is Dense for a layer so wide that its products bear being taken in 8 bits. Its weights must exist.
func (n *Network) CoarseDense(name string, x *Node, units int) *Node {
	return n.dense(&dense{coarse: true}, name, x, units, nil)
}

func (n *Network) dense(op *dense, name string, x *Node, units int, bias Init) *Node {
	weights := n.param(name+"/weights", x.cols, units, fanIn(x.cols))
	op.packed = n.weights.shared(name)
	if op.table == nil && x.cols*units*usualBatch <= smallProduct {
		weights.affinity = func(int) float64 { return 0 }
	}
	return n.apply(op, units, x, weights, n.param(name+"/bias", 1, units, bias))
}

type dense struct {
	packed *packedWeights
	// table is nil but in the layer that feeds a recurrence, whose rows are distinct tokens.
	table  *tokenTable
	coarse bool
}

func (d *dense) precision(p *pass) kernels.Precision {
	if d.table != nil || d.coarse {
		return p.coarse()
	}
	return p.precision
}

func (d *dense) forward(p *pass, in []Matrix, out *Matrix) {
	x, weights, bias := in[0], in[1], in[2].Data
	if !p.training && d.table != nil {
		*out = d.table.extend(p, x, d.packed.get(weights.N(), p.precision), weights.Cols, bias)
		return
	}
	out.Resize(x.Rows, weights.Cols)
	if !p.training {
		setRows(*out, bias)
		p.pool.caller.Mul(*out, x.N(), d.packed.get(weights.N(), p.precision), true)
		return
	}
	p.tiles(*out, x.Cols, func(w *worker, top, bottom, left, right int) {
		c := out.RowRange(top, bottom).ColRange(left, right)
		setRows(c, bias[left:right])
		w.Product(c, x.RowRange(top, bottom).N(), weights.ColRange(left, right).N(), d.precision(p), true)
	})
}

func (d *dense) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	if dIn[0].Data != nil {
		p.tiles(dIn[0], dOut.Cols, func(w *worker, top, bottom, left, right int) {
			c := dIn[0].RowRange(top, bottom).ColRange(left, right)
			w.Product(c, dOut.RowRange(top, bottom).N(), in[1].T().ColRange(left, right), d.precision(p), true)
		})
	}
	p.tiles(dIn[1], dOut.Rows, func(w *worker, top, bottom, left, right int) {
		c, dPart := dIn[1].RowRange(top, bottom).ColRange(left, right), dOut.ColRange(left, right)
		w.Product(c, in[0].T().RowRange(top, bottom), dPart.N(), d.precision(p), true)
		if top == 0 {
			addRows(dIn[2].Data[left:right], dPart)
		}
	})
}

// tiles cuts the result of a product among the threads: by columns if it can, since each then packs only its own.
func (p *pass) tiles(c Matrix, depth int, run func(w *worker, top, bottom, left, right int)) {
	const tileRows = 6
	if c.Rows*c.Cols*depth <= smallProduct {
		run(&p.pool.caller, 0, c.Rows, 0, c.Cols)
		return
	}
	across := p.pool.parts(c.Cols, panelGrain)
	down := min(p.pool.size()/across, (c.Rows+tileRows-1)/tileRows)
	p.pool.do(across*down, func(w *worker, task int) {
		top, bottom := cut(c.Rows, tileRows, task/across, down)
		left, right := cut(c.Cols, panelGrain, task%across, across)
		run(w, top, bottom, left, right)
	})
}

// zero makes m a matrix of zeros.
func (p *pass) zero(m *Matrix, rows, cols int) {
	m.Resize(rows, cols)
	p.pool.split(len(m.Data), 1<<15, func(_ *worker, from, to int) { clear(m.Data[from:to]) })
}

// add adds term to sum. Both are dense.
func (p *pass) add(sum, term Matrix) {
	p.pool.split(len(sum.Data), 1<<15, func(_ *worker, from, to int) { kernels.Axpy(1, term.Data[from:to], sum.Data[from:]) })
}

func setRows(m Matrix, row []float32) {
	for i := range m.Rows {
		copy(m.Row(i), row)
	}
}

// addRows adds every row of m to sum.
func addRows(sum []float32, m Matrix) {
	for i := range m.Rows {
		kernels.Axpy(1, m.Row(i), sum)
	}
}
