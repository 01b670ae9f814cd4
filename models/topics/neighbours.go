package topics

import (
	"context"
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// neighbours holds each row's k nearest others, the nearest first.
type neighbours struct {
	k    int
	rows []int32 // (rows, k)
}

func (n neighbours) of(row int) []int32 { return n.rows[row*n.k : (row+1)*n.k] }

// findNeighbours compares every pair of rows, of which there must be more than k.
func findNeighbours(ctx context.Context, vectors kernels.Matrix, k int, host fitting.Host) (neighbours, error) {
	const block = 192
	found := neighbours{k, make([]int32, vectors.Rows*k)}
	var all kernels.Packed
	all.Pack(vectors.T(), kernels.Fast)
	scratch := make([]struct {
		kernels.Multiplier
		similarities kernels.Matrix
	}, host.Threads())
	return found, fitting.Each(ctx, len(scratch), (vectors.Rows+block-1)/block, func(thread, number int) error {
		own, best := &scratch[thread], make([]float32, k)
		from, to := number*block, min((number+1)*block, vectors.Rows)
		own.similarities.Resize(to-from, vectors.Rows)
		own.Mul(own.similarities, vectors.RowRange(from, to).N(), &all, false)
		for row := from; row < to; row++ {
			keepLargest(found.of(row), best, own.similarities.Row(row-from), row)
		}
		return nil
	})
}

// keepLargest sets positions and best to the largest of values, in order, leaving out the position self.
func keepLargest(positions []int32, best, values []float32, self int) {
	for i := range best {
		best[i] = -math.MaxFloat32
	}
	last := len(best) - 1
	for position, value := range values {
		if value <= best[last] || position == self {
			continue
		}
		at := last
		for ; at > 0 && best[at-1] < value; at-- {
			best[at], positions[at] = best[at-1], positions[at-1]
		}
		best[at], positions[at] = value, int32(position)
	}
}

// link returns the graph that joins each row to its k nearest. A link that both ends make counts twice.
func (n neighbours) link(k int) graph {
	rows := len(n.rows) / n.k
	g := graph{edges: make([][]edge, rows), degree: make([]float64, rows), total: float64(2 * k * rows)}
	for row := range rows {
		for _, other := range n.of(row)[:k] {
			g.edges[row], g.edges[other] = append(g.edges[row], edge{other, 1}), append(g.edges[other], edge{int32(row), 1})
			g.degree[row]++
			g.degree[other]++
		}
	}
	return g.contract(singletons(rows))
}
