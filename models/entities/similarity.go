package entities

import "github.com/sluiceml/sluice/models/engine/kernels"

// comparison holds how alike each row of some text is to each row of the examples, part by part.
type comparison struct {
	words, same, shapes, states, baseTypes kernels.Matrix
	fromBase                               bool
	multiplier                             kernels.Multiplier
}

// packedEncoding is the examples' side of a comparison.
type packedEncoding struct {
	rows                             int
	sharpens                         bool // as in weighting
	words, shapes, states, baseTypes kernels.Packed
}

func (e *encoding) pack(sharpens bool) *packedEncoding {
	p := &packedEncoding{rows: e.rows, sharpens: sharpens}
	p.words.Pack(e.words.T(), kernels.Fast)
	p.shapes.Pack(e.shapes.T(), kernels.Fast)
	if e.states.Cols > 0 {
		p.states.Pack(e.states.T(), kernels.Fast)
		p.baseTypes.Pack(e.baseTypes.T(), kernels.Full)
	}
	return p
}

// compare takes rows from to to-1 of a text.
func (c *comparison) compare(text *encoding, from, to int, examples *packedEncoding) {
	multiply := func(out *kernels.Matrix, part kernels.Matrix, theirs *kernels.Packed) {
		out.Resize(to-from, examples.rows)
		c.multiplier.Mul(*out, part.RowRange(from, to).N(), theirs, false)
	}
	multiply(&c.words, text.words, &examples.words)
	multiply(&c.shapes, text.shapes, &examples.shapes)
	if c.fromBase = text.states.Cols > 0; c.fromBase {
		multiply(&c.states, text.states, &examples.states)
		multiply(&c.baseTypes, text.baseTypes, &examples.baseTypes)
	}
	if !examples.sharpens {
		return
	}
	c.same.Resize(to-from, examples.rows)
	copy(c.same.Data, c.words.Data)
	kernels.Affine(c.same.Data, sharpness, -sharpness)
	kernels.Exp(c.same.Data)
}

// blend sets out to the similarity of a row to each row of the examples, both without their outer margins.
// The similarity of two tokens' neighbours is that of the words, one step along the diagonal.
func (c *comparison) blend(out []float32, row int, w *blend) {
	clear(out)
	add := func(weight float32, part kernels.Matrix, shift int) {
		if weight != 0 {
			kernels.Axpy(weight, part.Row(row + shift)[margin+shift:][:len(out)], out)
		}
	}
	for at, weight := range w.same {
		add(weight, c.same, at-margin)
	}
	for at := range w.word {
		add(w.word[at], c.words, at-1)
		add(w.shape[at], c.shapes, at-1)
	}
	if c.fromBase {
		add(w.state, c.states, 0)
		add(w.baseType, c.baseTypes, 0)
	}
	kernels.Affine(out, 1, w.constant)
}

// blockRows is how many rows are compared at a time: few enough to stay in the cache.
const blockRows = 60

// eachBlock compares a text with the examples, and calls visit with each range of its rows. Row from of the text is
// then row margin of the comparison.
func (c *comparison) eachBlock(text *encoding, examples *packedEncoding, visit func(from, to int)) {
	for from := margin; from < text.rows-margin; from += blockRows - 2*margin {
		to := min(from+blockRows-2*margin, text.rows-margin)
		c.compare(text, from-margin, to+margin, examples)
		visit(from, to)
	}
}

// blendRows is blend for all the rows of a block.
func (c *comparison) blendRows(out kernels.Matrix, w *blend) {
	for i := range out.Rows {
		c.blend(out.Row(i), margin+i, w)
	}
}
