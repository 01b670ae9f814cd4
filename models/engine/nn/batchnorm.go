package nn

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// BatchNorm standardizes each column, then scales and shifts it (Ioffe and Szegedy 2015). Inference uses running
// statistics, which are kept among the weights: Gorgonia's own op erases them when it changes mode.
func (n *Network) BatchNorm(name string, x *Node) *Node {
	norm := &batchNorm{
		mean:     n.weights.get(name+"/mean", 1, x.cols, Constant(0)).Data,
		variance: n.weights.get(name+"/variance", 1, x.cols, Constant(1)).Data,
		sums:     kernels.NewMatrix(2, x.cols),
		inverse:  make([]float32, x.cols),
		zeros:    make([]float32, x.cols),
	}
	return n.apply(norm, x.cols, x, n.param(name+"/scale", 1, x.cols, Constant(1)), n.param(name+"/shift", 1, x.cols, Constant(0)))
}

type batchNorm struct {
	mean, variance []float32 // running
	inverse        []float32 // of the standardized deviations in use
	zeros          []float32
	sums           Matrix // two rows of scratch
	standardized   Matrix
}

func (b *batchNorm) forward(p *pass, in []Matrix, out *Matrix) {
	x, mean, variance := in[0], b.mean, b.variance
	b.standardized.Resize(x.Rows, x.Cols)
	out.Resize(x.Rows, x.Cols)
	copy(b.standardized.Data, x.Data)
	if p.training {
		clear(b.sums.Data)
		mean, variance = b.sums.Row(0), b.sums.Row(1)
		addRows(mean, x)
		kernels.Affine(mean, 1/float32(x.Rows), 0)
	}
	for i := range x.Rows {
		row := b.standardized.Row(i)
		kernels.Axpy(-1, mean, row)
		if p.training {
			kernels.MulAdd(variance, row, row, variance)
		}
	}
	if p.training {
		kernels.Affine(variance, 1/float32(x.Rows), 0)
		b.updateRunning(p, mean, variance, x.Rows)
	}
	for j, v := range variance {
		b.inverse[j] = 1 / float32(math.Sqrt(float64(v+1e-5)))
	}
	for i := range x.Rows {
		row := b.standardized.Row(i)
		kernels.MulAdd(row, row, b.inverse, b.zeros)
		kernels.MulAdd(out.Row(i), row, in[1].Data, in[2].Data)
	}
}

// updateRunning moves the running statistics towards those of a batch.
func (b *batchNorm) updateRunning(p *pass, mean, variance []float32, rows int) {
	if p.perturbed || rows < 2 {
		return
	}
	const floor = 1e-30 // keeps the statistics of a dead unit from becoming denormal
	share := max(0.1, 1/float32(p.step+1))
	kernels.Affine(b.mean, 1-share, floor)
	kernels.Axpy(share, mean, b.mean)
	kernels.Affine(b.variance, 1-share, floor)
	kernels.Axpy(share*float32(rows)/float32(rows-1), variance, b.variance)
}

func (b *batchNorm) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	clear(b.sums.Data)
	dScale, dShift := b.sums.Row(0), b.sums.Row(1)
	addRows(dShift, dOut)
	for i := range dOut.Rows {
		kernels.MulAdd(dScale, dOut.Row(i), b.standardized.Row(i), dScale)
	}
	kernels.Axpy(1, dScale, dIn[1].Data)
	kernels.Axpy(1, dShift, dIn[2].Data)

	// dx = scale/deviation * (dOut - mean(dOut) - standardized*mean(dOut*standardized))
	kernels.Affine(b.sums.Data, -1/float32(dOut.Rows), 0)
	p.pool.caller.scratch.Resize(2, dOut.Cols)
	gain, centred := p.pool.caller.scratch.Row(0), p.pool.caller.scratch.Row(1)
	kernels.MulAdd(gain, in[1].Data, b.inverse, b.zeros)
	for i := range dOut.Rows {
		kernels.MulAdd(centred, b.standardized.Row(i), dScale, dShift)
		kernels.Axpy(1, dOut.Row(i), centred)
		kernels.MulAdd(dIn[0].Row(i), centred, gain, dIn[0].Row(i))
	}
}
