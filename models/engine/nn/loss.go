package nn

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// SoftmaxLoss is the mean cross-entropy of the rows of logits, each of which has one label. A share smoothing of each
// target is spread over all classes. Gorgonia's own softmax takes the row maximum wrongly, and can overflow.
func (n *Network) SoftmaxLoss(logits *Node, smoothing float64) *Node {
	return n.apply(&loss{row: softmaxRow, smoothing: float32(smoothing)}, 1, logits)
}

// SigmoidLoss is the mean over rows of the summed cross-entropies of independent tags. A share smoothing is taken
// from the target of each tag that a row has, and spread over all tags.
func (n *Network) SigmoidLoss(logits *Node, smoothing float64) *Node {
	return n.apply(&loss{row: sigmoidRow, smoothing: float32(smoothing)}, 1, logits)
}

type loss struct {
	// row replaces a copy of the logits by probabilities, and returns the loss at targets of zero.
	row       func(x []float32) float64
	smoothing float32
	gradients Matrix // probabilities less targets
	losses    []float64
}

func (l *loss) forward(p *pass, in []Matrix, out *Matrix) {
	logits := in[0]
	l.gradients.Resize(logits.Rows, logits.Cols)
	l.losses = resized(l.losses, logits.Rows)
	const minLogits = 1 << 14 // that are worth moving to another core
	p.pool.split(logits.Rows, max(minLogits/logits.Cols, 1), func(w *worker, from, to int) {
		w.scratch.Resize(1, logits.Cols)
		targets := w.scratch.Data
		for i := from; i < to; i++ {
			labels, gradients := p.Labels.At(i), l.gradients.Row(i)
			clear(targets)
			kernels.Affine(targets, 0, l.smoothing*float32(len(labels))/float32(len(targets)))
			for _, label := range labels {
				targets[label] += 1 - l.smoothing
			}
			copy(gradients, logits.Row(i))
			l.losses[i] = l.row(gradients) - float64(kernels.Dot(targets, logits.Row(i)))
			kernels.Axpy(-1, targets, gradients)
		}
	})
	var sum float64
	for _, v := range l.losses {
		sum += v
	}
	out.Resize(1, 1)
	out.Data[0] = float32(sum / float64(logits.Rows))
}

func (l *loss) backward(_ *pass, _ []Matrix, _, dOut Matrix, dIn []Matrix) {
	kernels.Axpy(dOut.Data[0]/float32(l.gradients.Rows), l.gradients.Data, dIn[0].Data)
}

func softmaxRow(x []float32) float64 {
	highest, sum := kernels.Softmax(x)
	return float64(highest) + math.Log(float64(sum))
}

// sigmoidRow sums log(1 + e^x) as the log of a product, since a log for each tag would outweigh the whole layer.
func sigmoidRow(x []float32) float64 {
	kernels.Exp(x)
	sum, product := 0.0, 1.0
	for i, odds := range x {
		x[i] = odds / (1 + odds)
		if product *= 1 + float64(odds); product > 1e200 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return sum + math.Log(product)
}
