package nn

import (
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// ReLU adds max(x, 0).
func (n *Network) ReLU(x *Node) *Node { return n.apply(relu{}, x.cols, x) }

type relu struct{}

func (relu) forward(p *pass, in []Matrix, out *Matrix) {
	p.zero(out, in[0].Rows, in[0].Cols)
	kernels.AddWherePositive(out.Data, in[0].Data, in[0].Data)
}

func (relu) backward(_ *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	kernels.AddWherePositive(dIn[0].Data, dOut.Data, in[0].Data)
}

// Dropout zeroes a share of the values in training, and scales up the rest. Gorgonia's own scales its gradient wrongly,
// and seeds itself from the clock.
func (n *Network) Dropout(x *Node, rate float64) *Node {
	if rate == 0 {
		return x
	}
	return n.apply(dropout{float32(rate), uint64(len(n.nodes))}, x.cols, x)
}

type dropout struct {
	rate float32
	id   uint64
}

func (d dropout) seed(p *pass) uint32 { return uint32(rand.NewPCG(p.seed, d.id).Uint64()) }

func (d dropout) forward(p *pass, in []Matrix, out *Matrix) {
	if !p.training {
		*out = in[0]
		return
	}
	p.zero(out, in[0].Rows, in[0].Cols)
	kernels.AddDropped(out.Data, in[0].Data, d.seed(p), d.rate)
}

func (d dropout) backward(p *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	kernels.AddDropped(dIn[0].Data, dOut.Data, d.seed(p), d.rate)
}

// Join puts count consecutive rows of extra to the right of each row of x.
func (n *Network) Join(x, extra *Node, count int) *Node {
	return n.apply(join{count * extra.cols}, x.cols+count*extra.cols, x, extra)
}

type join struct{ extraCols int }

func (j join) forward(_ *pass, in []Matrix, out *Matrix) {
	x, extra := in[0], kernels.Dense(in[1].Data, in[0].Rows, j.extraCols)
	out.Resize(x.Rows, x.Cols+extra.Cols)
	for i := range x.Rows {
		copy(out.Row(i), x.Row(i))
		copy(out.Row(i)[x.Cols:], extra.Row(i))
	}
}

func (j join) backward(_ *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	dX, dExtra := dIn[0], kernels.Dense(dIn[1].Data, dOut.Rows, j.extraCols)
	for i := range dOut.Rows {
		kernels.Axpy(1, dOut.Row(i)[:dX.Cols], dX.Row(i))
		kernels.Axpy(1, dOut.Row(i)[dOut.Cols-j.extraCols:], dExtra.Row(i))
	}
}
