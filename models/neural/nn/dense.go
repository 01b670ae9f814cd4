package nn

import "github.com/sluiceml/sluice/models/kernels"

// panelGrain is a number of columns that fills whole panels of every matrix kernel.
const panelGrain = 64

// Dense adds the layer x*name/weights + name/bias, whose weights are (inputs, units).
func (n *Network) Dense(name string, x *Node, units int, bias Init) *Node {
	return n.dense(&dense{}, name, x, units, bias)
}

func (n *Network) dense(op *dense, name string, x *Node, units int, bias Init) *Node {
	return n.apply(op, units, x, n.param(name+"/weights", x.cols, units, fanIn(x.cols)), n.param(name+"/bias", 1, units, bias))
}

type dense struct {
	projection
}

func (d *dense) forward(p *pass, in []Matrix, out *Matrix) {
	d.project(p, out, in[0], in[1].N(), in[2].Data)
}

func (d *dense) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	p.tiles(dIn[0], func(w *worker, top, bottom, left, right int) {
		c := dIn[0].RowRange(top, bottom).ColRange(left, right)
		w.Product(c, dOut.RowRange(top, bottom).N(), in[1].T().ColRange(left, right), p.precision, true)
	})
	p.tiles(dIn[1], func(w *worker, top, bottom, left, right int) {
		c, dPart := dIn[1].RowRange(top, bottom).ColRange(left, right), dOut.ColRange(left, right)
		w.Product(c, in[0].T().RowRange(top, bottom), dPart.N(), p.precision, true)
		if top == 0 {
			addRows(dIn[2].Data[left:right], dPart)
		}
	})
}

// projection is the forward half of a linear layer.
type projection struct {
	perToken bool            // its rows are distinct tokens, so inference keeps those of Batch.Known
	packed   *kernels.Packed // the weights, once inference has begun
}

// project sets out to x*weights + bias. bias may be nil.
func (j *projection) project(p *pass, out *Matrix, x Matrix, weights kernels.Operand, bias []float32) {
	_, cols := weights.Shape()
	if p.training {
		out.Resize(x.Rows, cols)
		p.tiles(*out, func(w *worker, top, bottom, left, right int) {
			c := out.RowRange(top, bottom).ColRange(left, right)
			if bias != nil {
				setRows(c, bias[left:right])
			}
			w.Product(c, x.RowRange(top, bottom).N(), weights.ColRange(left, right), p.precision, bias != nil)
		})
		return
	}
	if j.packed == nil {
		j.packed = new(kernels.Packed)
		j.packed.Pack(weights, p.precision)
	}
	known := 0
	if j.perToken {
		known = p.Known
		if room := max(p.Capacity, known+x.Rows); room*cols > cap(out.Data) {
			grown := kernels.NewMatrix(room, cols)
			copy(grown.Data, out.Data[:known*cols])
			*out = grown
		}
	}
	out.Resize(known+x.Rows, cols)
	fresh := out.RowRange(known, out.Rows)
	if bias != nil {
		setRows(fresh, bias)
	}
	p.team.own.Mul(fresh, x.N(), j.packed, bias != nil)
}

// tiles cuts the result of a product among the threads: by columns if it can, since each then packs only its own.
func (p *pass) tiles(c Matrix, run func(w *worker, top, bottom, left, right int)) {
	const rowGrain = 6
	across := p.team.parts(c.Cols, panelGrain)
	down := min(p.team.threads()/across, (c.Rows+rowGrain-1)/rowGrain)
	p.team.do(across*down, func(w *worker, task int) {
		top, bottom := cut(c.Rows, rowGrain, task/across, down)
		left, right := cut(c.Cols, panelGrain, task%across, across)
		run(w, top, bottom, left, right)
	})
}

// zero makes m a matrix of zeros.
func (p *pass) zero(m *Matrix, rows, cols int) {
	m.Resize(rows, cols)
	p.team.split(len(m.Data), 1<<15, func(_ *worker, from, to int) { clear(m.Data[from:to]) })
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
