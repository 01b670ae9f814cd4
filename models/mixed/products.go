package mixed

import (
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// maxDirectIndex is the most pairs of levels that are looked up in an array instead of a map.
const maxDirectIndex = 1 << 22

// products is the cross-product of two parts: one small matrix for each pair of levels that share a row.
type products struct {
	left, right *part
	pairs       [][2]int32
	sums        []float64 // (pairs, left width, right width)

	direct []int32 // by left and right level: one more than the pair's index
	hashed map[uint64]int32
	starts []int32 // scratch: where each row's matrix starts in sums
}

func newProducts(left, right *part) *products {
	p := &products{left: left, right: right}
	switch combinations := len(left.levels) * len(right.levels); {
	case left.grouping == right.grouping:
		for level := range int32(len(left.levels)) {
			p.newPair(level, level)
		}
	case combinations <= maxDirectIndex:
		p.direct = make([]int32, combinations)
	default:
		p.hashed = map[uint64]int32{}
	}
	return p
}

func (p *products) size() int { return p.left.width() * p.right.width() }

func (p *products) matrix(pair int) []float64 { return p.sums[pair*p.size():][:p.size()] }

func (p *products) newPair(a, b int32) int32 {
	p.pairs = append(p.pairs, [2]int32{a, b})
	p.sums = append(p.sums, make([]float64, p.size())...)
	return int32(len(p.pairs))
}

// locate finds each row's matrix, for the calls of add that follow.
func (p *products) locate(left, right []int32) error {
	p.starts = resize(p.starts, len(left))
	size, across := int32(p.size()), len(p.right.levels)
	for i, a := range left {
		b, place := right[i], a+1
		if p.direct != nil {
			if place = p.direct[int(a)*across+int(b)]; place == 0 {
				place = p.newPair(a, b)
				p.direct[int(a)*across+int(b)] = place
			}
		} else if p.hashed != nil {
			if place = p.hashed[pairKey(a, b)]; place == 0 {
				place = p.newPair(a, b)
				p.hashed[pairKey(a, b)] = place
			}
		}
		if len(p.sums) > maxProducts {
			return tooManyProducts(p.left, p.right)
		}
		p.starts[i] = (place - 1) * size
	}
	return nil
}

// add sums the products of the located rows. Of a part with itself it sums only the upper triangle.
func (p *products) add(left, right partRows) {
	width, sums, n := int32(p.right.width()), p.sums, len(p.starts)
	for j, a := range left.entries {
		others := right.entries
		if p.left == p.right {
			others = others[j:]
		}
		for _, b := range others {
			rows, columns, x, y := a.columns[:n], b.columns[:n], a.values[:n], b.values[:n]
			for i, start := range p.starts {
				sums[start+rows[i]*width+columns[i]] += x[i] * y[i]
			}
		}
	}
}

func (p *products) finish() {
	p.direct, p.hashed, p.starts = nil, nil, nil
	if p.left == p.right {
		for pair := range p.pairs {
			mirror(p.matrix(pair), p.left.width())
		}
	}
}

// mirror copies the upper triangle of an n×n matrix to the lower.
func mirror(a []float64, n int) {
	for i := range n {
		for j := range i {
			a[i*n+j] = a[j*n+i]
		}
	}
}

// crossProducts is [Z X y]ᵀ[Z X y], which is all that a fit needs of the rows: at [i][j-i], parts i and j ≥ i.
type crossProducts [][]*products

func (c crossProducts) between(i, j int) *products { return c[i][j-i] }

func (c crossProducts) fixed() *products { return c[len(c)-1][0] }

// reduce reads the rows once.
func (d *design) reduce() (crossProducts, error) {
	parts := d.parts()
	cross := make(crossProducts, len(parts))
	for i, left := range parts {
		for _, right := range parts[i:] {
			cross[i] = append(cross[i], newProducts(left, right))
		}
	}
	rows, first := d.newRows(), true
	err := d.sample.Scan(func(chunk Chunk) error {
		if first {
			d.centreOn(chunk)
			first = false
		}
		d.fill(rows, chunk)
		for i := range cross {
			for j, p := range cross[i] {
				if err := p.locate(rows[i].levels, rows[i+j].levels); err != nil {
					return err
				}
				p.add(rows[i], rows[i+j])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(cross...) {
		p.finish()
		if i := slices.IndexFunc(p.sums, func(x float64) bool { return !isFinite(x) }); i >= 0 {
			return nil, usererr.New("the values of %s are too large to multiply", p.right.names[i%p.right.width()]).
				Then("correct or rescale them")
		}
	}
	return cross, nil
}
