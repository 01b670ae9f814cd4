package nn

import "github.com/sluiceml/sluice/models/engine/kernels"

// tokenTable keeps, during inference, the products of each distinct token with a layer's weights. It holds them as
// pairs of bfloat16 values: reading the table takes longer than the arithmetic on it.
type tokenTable struct {
	group int // consecutive products that are paired among themselves
	pairs Matrix
	fresh Matrix // scratch
}

// words is the number of pairs in a group.
func (t *tokenTable) words() int { return (t.group + 1) / 2 }

// extend returns the table, in which tokens*weights + bias follows the batch's known tokens.
// products is the number of the weights' columns. bias may be nil.
func (t *tokenTable) extend(p *pass, tokens Matrix, weights *kernels.Packed, products int, bias []float32) Matrix {
	const blockRows = 24 // whose products stay in the cache until they are paired
	groups, words := products/t.group, t.words()
	if room := max(p.Capacity, p.Known+tokens.Rows); room*groups*words > cap(t.pairs.Data) {
		grown := kernels.NewMatrix(room, groups*words)
		copy(grown.Data, t.pairs.Data)
		t.pairs = grown
	}
	t.pairs.Resize(p.Known+tokens.Rows, groups*words)
	for top := 0; top < tokens.Rows; top += blockRows {
		block := tokens.RowRange(top, min(top+blockRows, tokens.Rows))
		t.fresh.Resize(block.Rows, products)
		if bias != nil {
			setRows(t.fresh, bias)
		}
		p.pool.caller.Mul(t.fresh, block.N(), weights, bias != nil)
		pairs := t.pairs.Data[(p.Known+top)*groups*words:]
		for group := range block.Rows * groups {
			kernels.Pair(pairs[group*words:], t.fresh.Data[group*t.group:][:t.group])
		}
	}
	return t.pairs
}
