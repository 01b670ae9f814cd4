package nn

import (
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// MaxConvolution slides filters of each width over the texts, and keeps each filter's highest response.
// tokens is (U, E) and the result (B, len(widths)*filters). name/weights has a row per width, tap and filter.
func (n *Network) MaxConvolution(name string, tokens *Node, widths []int, filters int) *Node {
	c := &convolution{table: tokenTable{group: filters}, packed: n.weights.shared(name), widths: widths, filters: filters}
	taps := 0
	for _, width := range widths {
		c.firstTap, taps = append(c.firstTap, taps), taps+width*filters
	}
	for from := 0; from < filters; from += bandFilters {
		c.bands = append(c.bands, band{winners: make([][]int32, len(widths))})
	}
	weights := n.param(name+"/weights", taps, tokens.cols, fanIn(tokens.cols*taps/filters/len(widths)))
	weights.affinity = func(index int) float64 {
		band := index / tokens.cols % filters / bandFilters
		return (float64(band) + float64(index)/float64(taps*tokens.cols)) / float64(len(c.bands))
	}
	return n.apply(c, len(widths)*filters, tokens, weights, n.param(name+"/bias", 1, len(widths)*filters, Constant(0)))
}

// bandFilters is the size of a band: the filters, of every width, that the same threads take through a whole training step.
// Their products, weights and gradients then stay in cache; between cores that share none, moving those would cost
// more than the arithmetic. It is fixed, since the tokens' gradient is summed by band.
//
// Threads that share a band divide its filters in the forward pass, and the embedding's columns in the backward pass.
const bandFilters, bandGrain = 64, 32

type convolution struct {
	widths   []int
	filters  int
	firstTap []int // by width

	packed *packedWeights
	table  tokenTable // each distinct token times each tap; only inference keeps them
	padded []int32    // the texts, with blanks between them
	starts []int32    // of each text in padded
	bands  []band
}

// band is one band's scratch space.
type band struct {
	winners [][]int32 // by width, (B, its filters): the window with the highest response
	dTokens Matrix    // (U, E)
}

func (c *convolution) forward(p *pass, in []Matrix, out *Matrix) {
	c.pad(&p.Texts)
	rows := p.Texts.Len()
	out.Resize(rows, len(c.widths)*c.filters)
	if p.training {
		c.forwardBands(p, in, *out)
	} else {
		c.infer(p, in, *out)
	}
	for row := range rows {
		kernels.Axpy(1, in[2].Data, out.Row(row))
	}
}

// infer is forward without the bias, from the table.
func (c *convolution) infer(p *pass, in []Matrix, out Matrix) {
	products := c.table.extend(p, in[0], c.packed.get(in[1].T(), p.precision), in[1].Rows, nil)
	words, best := c.table.words(), &p.pool.caller.scratch
	best.Resize(1, 2*words)
	for row := range out.Rows {
		for i, width := range c.widths {
			first := c.firstTap[i] / c.filters * words
			taps := products.ColRange(first, first+width*words)
			kernels.PairedWindowMax(best.Data, &taps, c.windows(p, row, width))
			copy(out.Row(row)[i*c.filters:], best.Data[:c.filters])
		}
	}
}

// span returns the filters of a band.
func (c *convolution) span(band int) (from, count int) {
	return band * bandFilters, min(bandFilters, c.filters-band*bandFilters)
}

// forwardBands is forward without the bias, in training.
func (c *convolution) forwardBands(p *pass, in []Matrix, out Matrix) {
	for number, b := range c.bands {
		_, count := c.span(number)
		for i := range b.winners {
			b.winners[i] = resized(b.winners[i], out.Rows*count)
		}
	}
	widths, parts := len(c.widths), min(p.pool.partsEach(len(c.bands)), bandFilters/bandGrain)
	p.pool.do(len(c.bands)*parts*widths, func(w *worker, task int) {
		band, i := task/widths/parts, task%widths
		first, count := c.span(band)
		if left, right := cut(count, bandGrain, task/widths%parts, parts); left < right {
			winners := c.bands[band].winners[i][left:]
			products := c.multiply(p, w, in, i, first+left, right-left)
			for row := range out.Rows {
				best := out.Row(row)[i*c.filters+first:][left:right]
				kernels.WindowMax(best, winners[row*count:], products, c.windows(p, row, c.widths[i]))
			}
		}
	})
}

// multiply returns each distinct token times each tap of some filters of the i-th width.
func (c *convolution) multiply(p *pass, w *worker, in []Matrix, i, first, count int) Matrix {
	w.taps.Resize(c.widths[i]*count, in[1].Cols)
	for row := range w.taps.Rows {
		copy(w.taps.Row(row), in[1].Row(c.firstTap[i]+row/count*c.filters+first+row%count))
	}
	w.scratch.Resize(in[0].Rows, w.taps.Rows)
	w.Product(w.scratch, in[0].N(), w.taps.T(), p.precision, false)
	return w.scratch
}

// windows returns a text with the blanks that its first and last windows reach into.
func (c *convolution) windows(p *pass, row, width int) []int32 {
	start := int(c.starts[row])
	return c.padded[start-width/2 : start+len(p.Texts.At(row))+width/2]
}

func (c *convolution) pad(texts *Ragged) {
	margin := make([]int32, slices.Max(c.widths)/2)
	c.padded, c.starts = append(c.padded[:0], margin...), c.starts[:0]
	for row := range texts.Len() {
		c.starts = append(c.starts, int32(len(c.padded)))
		c.padded = append(append(c.padded, texts.At(row)...), margin...)
	}
}

// backward visits only the winning window of each filter and text, so its cost does not grow with the texts' length.
func (c *convolution) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	tokens := in[0]
	addRows(dIn[2].Data, dOut)
	for i := range c.bands {
		c.bands[i].dTokens.Resize(tokens.Rows, tokens.Cols)
	}
	parts := min(p.pool.partsEach(len(c.bands)), max(tokens.Cols/bandGrain, 1))
	p.pool.do(len(c.bands)*parts, func(w *worker, task int) {
		left, right := cut(tokens.Cols, bandGrain, task%parts, parts)
		c.backwardBand(w, task/parts, left, right, in, dOut, dIn[1])
	})
	p.pool.split(tokens.Rows, 16, func(_ *worker, from, to int) {
		for _, b := range c.bands {
			kernels.Axpy(1, b.dTokens.RowRange(from, to).Data, dIn[0].RowRange(from, to).Data)
		}
	})
}

// backwardBand finds some columns of a band's gradients: those of its weights, and its part of those of the tokens.
func (c *convolution) backwardBand(w *worker, band, left, right int, in []Matrix, dOut, dWeights Matrix) {
	b, rows := &c.bands[band], dOut.Rows
	tokens, dTokens := in[0].ColRange(left, right), b.dTokens.ColRange(left, right)
	for token := range dTokens.Rows {
		clear(dTokens.Row(token))
	}
	w.scratch.Resize(1, rows)
	w.winningWindows = resized(w.winningWindows, slices.Max(c.widths)*rows)
	first, count := c.span(band)
	for i, width := range c.widths {
		for j := range count {
			c.trace(w, width, b.winners[i], j, dOut.ColRange(i*c.filters+first, i*c.filters+first+count))
			for k := range width {
				tap, under := c.firstTap[i]+k*c.filters+first+j, w.winningWindows[k*rows:][:rows]
				kernels.Gather(dWeights.Row(tap)[left:], tokens, under, w.scratch.Data)
				kernels.Scatter(in[1].Row(tap)[left:], dTokens, under, w.scratch.Data)
			}
		}
	}
}

// trace looks up a band's j-th filter of one width; dOut has the columns of those filters. It sets w.scratch to the
// gradient of the filter's result in each text, and w.winningWindows, (width, B), to the tokens that gave that result.
func (c *convolution) trace(w *worker, width int, winners []int32, j int, dOut Matrix) {
	gradients, under := w.scratch.Data, w.winningWindows
	for row := range gradients {
		gradients[row] = dOut.Data[row*dOut.Stride+j]
		window := c.padded[int(c.starts[row]+winners[row*dOut.Cols+j])-width/2:][:width]
		for k, token := range window {
			under[k*dOut.Rows+row] = token
		}
	}
}
