package kernels

import "math"

// queriesAtOnce keeps a head's scores in the first cache for texts of a few hundred tokens.
const queriesAtOnce = 2 * softmaxColumn

// Heads describes multi-head self-attention (Vaswani et al. 2017).
type Heads struct {
	Count int
	// Bias, unless it is empty, has a row for each head that is added to its unscaled scores. A query that comes n places
	// after its key reads the value n places after the middle of the row.
	Bias Matrix
}

// Attention holds one goroutine's scratch space for attention within one text. The zero value is ready.
//
// Scores have a row for each key and a column for each query, so that a softmax goes down the rows.
type Attention struct {
	queries, dOuts  Matrix // transposed
	scores, dScores Matrix
	sums            Matrix // scratch of the softmax's gradient
}

// head is one head's part of a text's (tokens, 3*width) queries, keys and values, or of their gradients.
type head struct{ queries, keys, values Matrix }

func headOf(qkv Matrix, from, to int) head {
	width := qkv.Cols / 3
	return head{qkv.ColRange(from, to), qkv.ColRange(width+from, width+to), qkv.ColRange(2*width+from, 2*width+to)}
}

// Forward sets out, which is (tokens, width), from each token's query, key and value, which lie side by side in qkv.
func (a *Attention) Forward(out, qkv Matrix, heads Heads) {
	size := out.Cols / heads.Count
	for top := 0; top < out.Rows; top += queriesAtOnce {
		bottom := min(top+queriesAtOnce, out.Rows)
		transposePadded(&a.queries, qkv.view(top, bottom, 0, out.Cols))
		for h := range heads.Count {
			from, to := h*size, (h+1)*size
			own := headOf(qkv, from, to)
			a.weigh(own.keys, heads, h, top, bottom)
			MulUnpacked(out.view(top, bottom, from, to), a.scores.ColRange(0, bottom-top).T(), own.values, false)
		}
	}
}

// Backward adds the gradient of qkv to dQKV. It finds the attention's weights again, which is cheaper than keeping them.
func (a *Attention) Backward(dQKV, qkv, dOut Matrix, heads Heads) {
	size := dOut.Cols / heads.Count
	for top := 0; top < dOut.Rows; top += queriesAtOnce {
		bottom := min(top+queriesAtOnce, dOut.Rows)
		transposePadded(&a.queries, qkv.view(top, bottom, 0, dOut.Cols))
		transposePadded(&a.dOuts, dOut.RowRange(top, bottom))
		for h := range heads.Count {
			from, to := h*size, (h+1)*size
			own, grads := headOf(qkv, from, to), headOf(dQKV, from, to)
			a.weigh(own.keys, heads, h, top, bottom)
			MulUnpacked(grads.values, a.scores.ColRange(0, bottom-top).N(), dOut.view(top, bottom, from, to), true)
			a.dScores.Resize(a.scores.Rows, a.scores.Cols)
			MulUnpacked(a.dScores, own.values.N(), a.dOuts.RowRange(from, to), false)
			a.softmaxBack(scoreScale(size))
			dScores := a.dScores.ColRange(0, bottom-top)
			MulUnpacked(grads.keys, dScores.N(), own.queries.RowRange(top, bottom), true)
			MulUnpacked(grads.queries.RowRange(top, bottom), dScores.T(), own.keys, true)
		}
	}
}

func scoreScale(size int) float32 { return 1 / float32(math.Sqrt(float64(size))) }

// weigh sets scores to the attention that the queries from top to bottom-1 pay to each key in head h.
func (a *Attention) weigh(keys Matrix, heads Heads, h, top, bottom int) {
	a.scores.Resize(keys.Rows, a.queries.Cols)
	biased := heads.Bias.Rows > 0
	if biased {
		clear(a.scores.Data)
		for key := range keys.Rows {
			copy(a.scores.Row(key), heads.Bias.Row(h)[heads.Bias.Cols/2+top-key:][:bottom-top])
		}
	}
	MulUnpacked(a.scores, keys.N(), a.queries.RowRange(h*keys.Cols, (h+1)*keys.Cols), biased)
	for left := 0; left < a.scores.Cols; left += softmaxColumn {
		active.softmaxColumns(a.scores.Data[left:], a.scores.Stride, a.scores.Rows, scoreScale(keys.Cols))
	}
}

// softmaxBack turns the gradient of the weights into that of the unscaled scores: scale * p * (dp - the sum of p*dp).
func (a *Attention) softmaxBack(scale float32) {
	a.sums.Resize(2, len(a.scores.Data))
	clear(a.sums.Data)
	expected, zeros := Dense(a.sums.Row(0), a.scores.Rows, a.scores.Cols), a.sums.Row(1)
	for key := range expected.Rows {
		MulAdd(expected.Row(0), a.scores.Row(key), a.dScores.Row(key), expected.Row(0))
	}
	for filled := expected.Cols; filled < len(expected.Data); filled *= 2 {
		copy(expected.Data[filled:], expected.Data[:filled])
	}
	Axpy(-1, expected.Data, a.dScores.Data)
	MulAdd(a.dScores.Data, a.dScores.Data, a.scores.Data, zeros)
	Affine(a.dScores.Data, scale, 0)
}

// transposePadded makes dst the transpose of src, with columns of zeros up to a whole softmaxColumn.
func transposePadded(dst *Matrix, src Matrix) {
	dst.Resize(src.Cols, (src.Rows+softmaxColumn-1)/softmaxColumn*softmaxColumn)
	if dst.Cols > src.Rows {
		clear(dst.Data)
	}
	Transpose(*dst, src)
}
