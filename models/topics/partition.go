package topics

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// partition puts each row into one of count groups, none of which is empty.
type partition struct {
	of    []int32
	count int
}

// newPartition numbers the groups in order of appearance.
func newPartition(groups []int32) partition {
	p, numbers := partition{of: make([]int32, len(groups))}, make([]int32, slices.Max(groups)+1)
	for i, group := range groups {
		if numbers[group] == 0 {
			p.count++
			numbers[group] = int32(p.count)
		}
		p.of[i] = numbers[group] - 1
	}
	return p
}

func singletons(rows int) partition {
	p := partition{make([]int32, rows), rows}
	for i := range p.of {
		p.of[i] = int32(i)
	}
	return p
}

// then joins p's groups as coarser says.
func (p partition) then(coarser partition) partition {
	joined := partition{make([]int32, len(p.of)), coarser.count}
	for i, group := range p.of {
		joined.of[i] = coarser.of[group]
	}
	return joined
}

func (p partition) sizes() []float32 {
	sizes := make([]float32, p.count)
	for _, group := range p.of {
		sizes[group]++
	}
	return sizes
}

func (p partition) bySize() partition {
	ranks := singletons(p.count)
	for rank, group := range descending(p.sizes()) {
		ranks.of[group] = int32(rank)
	}
	return p.then(ranks)
}

// descending returns the positions of values, that of the largest first.
func descending[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

func (p partition) sums(vectors kernels.Matrix) kernels.Matrix {
	sums := kernels.NewMatrix(p.count, vectors.Cols)
	for i, group := range p.of {
		kernels.Axpy(1, vectors.Row(i), sums.Row(int(group)))
	}
	return sums
}

// silhouette is the mean over the rows, by cosine distance. A row's mean cosine to a group follows from the group's sum.
func (p partition) silhouette(vectors kernels.Matrix) (mean float64) {
	if p.count < 2 {
		return 0
	}
	sizes, products := p.sizes(), kernels.NewMatrix(vectors.Rows, p.count)
	new(kernels.Multiplier).Product(products, vectors.N(), p.sums(vectors).T(), kernels.Fast, false)
	for i, own := range p.of {
		if sizes[own] == 1 {
			continue
		}
		row := products.Row(i)
		within, between := 1-(row[own]-kernels.Dot(vectors.Row(i), vectors.Row(i)))/(sizes[own]-1), float32(2)
		for group, product := range row {
			if group != int(own) {
				between = min(between, 1-product/sizes[group])
			}
		}
		mean += float64((between-within)/max(between, within, 1e-6)) / float64(vectors.Rows)
	}
	return mean
}

// merge joins groups until there are at most count, and none has fewer than smallest rows unless it is the only one.
// It takes the pair that adds least to the variance within groups (Ward 1963).
func (p partition) merge(vectors kernels.Matrix, count int, smallest float32) partition {
	sizes, means, into := p.sizes(), p.sums(vectors), singletons(p.count).of
	for group, size := range sizes {
		kernels.Affine(means.Row(group), 1/size, 0)
	}
	products := kernels.NewMatrix(p.count, p.count)
	new(kernels.Multiplier).Product(products, means.N(), means.T(), kernels.Full, false)
	for left := p.count; left > 1; left-- {
		from, to, least := -1, -1, float32(math.MaxFloat32)
		for a, size := range sizes {
			if size == 0 || left <= count && size >= smallest {
				continue
			}
			for b, product := range products.Row(a) {
				distance := products.Row(a)[a] + products.Row(b)[b] - 2*product
				if cost := distance * size * sizes[b] / (size + sizes[b]); a != b && sizes[b] > 0 && cost < least {
					from, to, least = a, b, cost
				}
			}
		}
		if from < 0 {
			break
		}
		share := sizes[from] / (sizes[from] + sizes[to])
		kernels.Affine(means.Row(to), 1-share, 0)
		kernels.Axpy(share, means.Row(from), means.Row(to))
		sizes[from], sizes[to] = 0, sizes[from]+sizes[to]
		for group := range into {
			product := kernels.Dot(means.Row(to), means.Row(group))
			if products.Row(to)[group], products.Row(group)[to] = product, product; into[group] == int32(from) {
				into[group] = int32(to)
			}
		}
	}
	return p.then(newPartition(into))
}
