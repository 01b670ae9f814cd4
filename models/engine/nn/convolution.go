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
		c.bands = append(c.bands, band{taps: make([]Matrix, len(widths)), winners: make([][]int32, len(widths))})
	}
	weights := n.param(name+"/weights", taps, tokens.cols, fanIn(tokens.cols*taps/filters/len(widths)))
	weights.home = func(index int) int { return index / tokens.cols % filters / bandFilters * 2 / len(c.bands) }
	return n.apply(c, len(widths)*filters, tokens, weights, n.param(name+"/bias", 1, len(widths)*filters, Constant(0)))
}

// bandFilters is the size of a band: the filters, of every width, that one thread takes through a whole training step.
// Their products, weights and gradients then stay in its cache; between cores that share none, moving those would cost
// more than the arithmetic. It is fixed, since the tokens' gradient is summed by band.
const bandFilters = 64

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
	taps    []Matrix  // by width: its rows of the weights, side by side for one product
	winners [][]int32 // by width, (B, its filters): the window with the highest response
	dTokens Matrix    // (U, E)
	slopes  []float32 // (B): the gradient of one filter's result
	under   []int32   // (width, B): the token under each tap of that filter's winning window
}

func (c *convolution) forward(p *pass, in []Matrix, out *Matrix) {
	c.pad(&p.Texts)
	rows := p.Texts.Len()
	out.Resize(rows, len(c.widths)*c.filters)
	if p.training {
		p.team.do(len(c.bands)*len(c.widths), func(w *worker, task int) {
			c.forwardBand(p, w, in, *out, task/len(c.widths), task%len(c.widths))
		})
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
	words, best := c.table.words(), &p.team.own.scratch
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

// forwardBand computes a band's filters of the i-th width.
func (c *convolution) forwardBand(p *pass, w *worker, in []Matrix, out Matrix, band, i int) {
	from, count := c.span(band)
	width, winners := c.widths[i], &c.bands[band].winners[i]
	taps := &c.bands[band].taps[i]
	taps.Resize(width*count, in[1].Cols)
	for row := range taps.Rows {
		copy(taps.Row(row), in[1].Row(c.firstTap[i]+row/count*c.filters+from+row%count))
	}
	w.scratch.Resize(in[0].Rows, taps.Rows)
	w.Product(w.scratch, in[0].N(), taps.T(), p.precision, false)
	*winners = resized(*winners, out.Rows*count)
	for row := range out.Rows {
		kernels.WindowMax(out.Row(row)[i*c.filters+from:][:count], (*winners)[row*count:], w.scratch, c.windows(p, row, width))
	}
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
	tokens, weights, rows := in[0], in[1], dOut.Rows
	addRows(dIn[2].Data, dOut)
	p.team.do(len(c.bands), func(_ *worker, number int) {
		b := &c.bands[number]
		b.dTokens.Resize(tokens.Rows, tokens.Cols)
		clear(b.dTokens.Data)
		b.slopes, b.under = resized(b.slopes, rows), resized(b.under, slices.Max(c.widths)*rows)
		from, count := c.span(number)
		for i, width := range c.widths {
			for j := range count {
				c.trace(b, i, j, dOut.ColRange(i*c.filters+from, i*c.filters+from+count))
				for k := range width {
					tap, under := c.firstTap[i]+k*c.filters+from+j, b.under[k*rows:][:rows]
					kernels.Gather(dIn[1].Row(tap), tokens, under, b.slopes)
					kernels.Scatter(weights.Row(tap), b.dTokens, under, b.slopes)
				}
			}
		}
	})
	p.team.split(tokens.Rows, 16, func(_ *worker, from, to int) {
		for _, b := range c.bands {
			for token := from; token < to; token++ {
				kernels.Axpy(1, b.dTokens.Row(token), dIn[0].Row(token))
			}
		}
	})
}

// trace fills in under and slopes for a band's j-th filter of the i-th width. dOut has the columns of those filters.
func (c *convolution) trace(b *band, i, j int, dOut Matrix) {
	width, rows := c.widths[i], dOut.Rows
	slopes, under, winners := b.slopes, b.under, b.winners[i]
	for row := range slopes {
		slopes[row] = dOut.Data[row*dOut.Stride+j]
		window := c.padded[int(c.starts[row]+winners[row*dOut.Cols+j])-width/2:][:width]
		for k, token := range window {
			under[k*rows+row] = token
		}
	}
}
