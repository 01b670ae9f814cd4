package nn

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Embed adds a table, and returns the weighted sum of its rows for each bag of the batch's next lookup.
func (n *Network) Embed(name string, rows, cols int, init Init) *Node {
	e := &embedding{Node: &Node{cols: cols, needsGradient: true}, name: name, table: n.weights.get(name, rows, cols, init)}
	n.embeddings = append(n.embeddings, e)
	return e.Node
}

// embedding is a leaf of the graph, and its table is outside it: Gorgonia would make the table's gradient dense.
type embedding struct {
	*Node
	name  string
	table Matrix
}

func (e *embedding) lookUp(p *pass, bags *Bags) {
	e.value.Resize(bags.Len(), e.cols)
	if p.training {
		e.grad.Resize(bags.Len(), e.cols)
	}
	p.pool.split(bags.Len(), 16, func(_ *worker, from, to int) {
		clear(e.value.RowRange(from, to).Data)
		if p.training {
			clear(e.grad.RowRange(from, to).Data)
		}
		for i := from; i < to; i++ {
			rows, weights := bags.At(i)
			kernels.Gather(e.value.Row(i), e.table, rows, weights)
		}
	})
}

// perturb moves the tokens along their gradient, by a share of their norm. The blank stays as it is.
func (e *embedding) perturb(share float64) {
	values, gradients := e.value.Data[e.cols:], e.grad.Data[e.cols:]
	if squaredNorm := kernels.Dot(gradients, gradients); squaredNorm > 1e-20 {
		kernels.Axpy(float32(share*math.Sqrt(float64(kernels.Dot(values, values))/float64(squaredNorm))), gradients, values)
	}
}

// inverse lists the rows of a table that a lookup reads, and for each the bags that hold it.
type inverse struct {
	rows   []int32
	bags   Bags
	places []int32 // by row of the table; zero between calls
}

func (v *inverse) invert(lookup *Bags, tableRows int) {
	if v.places == nil {
		v.places = make([]int32, tableRows)
	}
	v.rows = v.rows[:0]
	for _, row := range lookup.rows.Values {
		if v.places[row] == 0 {
			v.rows = append(v.rows, row)
		}
		v.places[row]++
	}
	ends, end := resized(v.bags.rows.ends, len(v.rows)), int32(0)
	for i, row := range v.rows {
		v.places[row], end = end, end+v.places[row]
		ends[i] = end
	}
	v.bags = Bags{Ragged{resized(v.bags.rows.Values, int(end)), ends}, resized(v.bags.weights, int(end))}
	for bag := range lookup.Len() {
		rows, weights := lookup.At(bag)
		for i, row := range rows {
			place := v.places[row]
			v.bags.rows.Values[place], v.bags.weights[place], v.places[row] = int32(bag), weights[i], place+1
		}
	}
	for _, row := range v.rows {
		v.places[row] = 0
	}
}
