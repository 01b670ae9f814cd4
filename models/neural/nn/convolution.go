package nn

import (
	"slices"

	"github.com/sluiceml/sluice/models/kernels"
)

// MaxConvolution slides filters of each width over the texts, and keeps each filter's highest response.
// tokens is (U, E) and the result (B, len(widths)*filters). name/weights has a row per width, tap and filter.
func (n *Network) MaxConvolution(name string, tokens *Node, widths []int, filters int) *Node {
	c := &convolution{projection: projection{perToken: true}, widths: widths, filters: filters}
	taps := 0
	for _, width := range widths {
		c.firstTap, taps = append(c.firstTap, taps), taps+width*filters
	}
	weights := n.param(name+"/weights", taps, tokens.cols, fanIn(tokens.cols*taps/filters/len(widths)))
	return n.apply(c, len(widths)*filters, tokens, weights, n.param(name+"/bias", 1, len(widths)*filters, Constant(0)))
}

type convolution struct {
	projection
	widths   []int
	filters  int
	firstTap []int // by width

	products Matrix  // (U, taps): each distinct token times each tap
	padded   []int32 // the texts, with blanks between them
	starts   []int32 // of each text in padded
	winners  []int32 // (B, outputs): the window with the highest response

	slopes Matrix  // (outputs, B): the transposed gradient of the result
	under  []int32 // (taps, B): the token under each tap of the winning window
}

func (c *convolution) forward(p *pass, in []Matrix, out *Matrix) {
	c.project(p, &c.products, in[0], in[1].T(), nil)
	c.pad(&p.Texts)
	rows, outputs := p.Texts.Len(), len(c.widths)*c.filters
	out.Resize(rows, outputs)
	c.winners = resized(c.winners, rows*outputs)
	p.team.split(rows, 1, func(_ *worker, from, to int) {
		for row := from; row < to; row++ {
			start, length := int(c.starts[row]), len(p.Texts.At(row))
			for i, width := range c.widths {
				table := c.products.ColRange(c.firstTap[i], c.firstTap[i]+width*c.filters)
				text := c.padded[start-width/2 : start+length+width/2]
				kernels.WindowMax(out.Row(row)[i*c.filters:][:c.filters], c.winners[row*outputs+i*c.filters:], table, text)
			}
			kernels.Axpy(1, in[2].Data, out.Row(row))
		}
	})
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
	c.slopes.Resize(dOut.Cols, rows)
	c.under = resized(c.under, weights.Rows*rows)
	p.team.split(c.filters, 16, func(_ *worker, from, to int) {
		for i, width := range c.widths {
			for filter := from; filter < to; filter++ {
				slopes := c.trace(i, filter, dOut)
				for k := range width {
					tap := c.firstTap[i] + k*c.filters + filter
					kernels.Gather(dIn[1].Row(tap), tokens, c.under[tap*rows:][:rows], slopes)
				}
			}
		}
	})
	p.team.split(tokens.Cols, 32, func(w *worker, from, to int) {
		// Threads that wrote to parts of the same rows would prefetch each other's cache lines, at several times the cost.
		w.scratch.Resize(tokens.Rows, to-from)
		dTokens := w.scratch
		clear(dTokens.Data)
		for i, width := range c.widths {
			for j := range width * c.filters {
				tap := c.firstTap[i] + j
				kernels.Scatter(weights.Row(tap)[from:to], dTokens, c.under[tap*rows:][:rows], c.slopes.Row(i*c.filters+j%c.filters))
			}
		}
		for token := range tokens.Rows {
			kernels.Axpy(1, dTokens.Row(token), dIn[0].Row(token)[from:to])
		}
	})
}

// trace fills in under and slopes for one filter of the i-th width, and returns its slopes.
func (c *convolution) trace(i, filter int, dOut Matrix) []float32 {
	output, width, rows := i*c.filters+filter, c.widths[i], dOut.Rows
	slopes, under := c.slopes.Row(output), c.under[(c.firstTap[i]+filter)*rows:]
	for row := range slopes {
		slopes[row] = dOut.Data[row*dOut.Cols+output]
		window := c.padded[int(c.starts[row]+c.winners[row*dOut.Cols+output])-width/2:][:width]
		for k, token := range window {
			under[k*c.filters*rows+row] = token
		}
	}
	return slopes
}
