package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// convolution holds the parameters that the window kernels share.
type convolution struct {
	isa
	table, stride, width, windows Register
	columns                       Register // the words that one tap has in a row of the table
}

func (s isa) convolution(result string) convolution {
	c := convolution{s, base("table"), byteStride("stride"), integer("width"), length("rows"), length(result)}
	SUBQ(c.width, c.windows)
	INCQ(c.windows)
	return c
}

// maxima returns count vectors, each the greatest of its sums over the windows. add adds a tap's row to the sums, and
// beforeMax sees each window's sums beside the maxima so far.
func (c convolution) maxima(count int, add func(row Register, sums []VecVirtual), beforeMax func(sums, maxima []VecVirtual)) []VecVirtual {
	var maxima []VecVirtual
	for range count {
		maxima = append(maxima, c.constant(-3e38))
	}
	window := base("rows")
	repeat(c.windows, func(Register) {
		sums, tap := c.zeros(count), GP64()
		MOVQ(c.table, tap)
		repeat(c.width, func(k Register) {
			add(rowAt(tap, c.stride, window, k), sums)
			LEAQ(Mem{Base: tap, Index: c.columns, Scale: 4}, tap)
		})
		beforeMax(sums, maxima)
		for j, sum := range sums {
			VMAXPS(maxima[j], sum, maxima[j])
		}
		ADDQ(U8(4), window)
	})
	return maxima
}

func (s isa) zeros(count int) []VecVirtual {
	vectors := make([]VecVirtual, count)
	for i := range vectors {
		vectors[i] = s.zero()
	}
	return vectors
}

func (s isa) windowMax() {
	best, where, c := base("best"), base("where"), s.convolution("best")
	unrolls := map[isa][]int{avx2: {4, 1}, avx512: {8, 4, 1}} // each vector takes three registers
	s.blocks(c.columns, unrolls[s], func(spans []span) {
		winners, position := s.zeros(len(spans)), s.zero()
		add := func(row Register, sums []VecVirtual) {
			for j, p := range spans {
				VADDPS(p.load(row), sums[j], sums[j])
			}
		}
		noteWinners := func(sums, maxima []VecVirtual) {
			for j := range spans {
				s.setWhereGreater(winners[j], position, sums[j], maxima[j])
			}
			VPADDD(s.bits(1), position, position)
		}
		storeAll(spans, c.maxima(len(spans), add, noteWinners), best)
		storeAll(spans, winners, where)
	})
}

func (s isa) pairedWindowMax() {
	results, split, c := []Register{base("low"), base("high")}, s.splitter(), s.convolution("low")
	s.blocks(c.columns, []int{s.panelVectors(), 1}, func(spans []span) {
		add := func(row Register, sums []VecVirtual) {
			for j, p := range spans {
				for half, values := range split(p.load(row)) {
					VADDPS(values, sums[2*j+half], sums[2*j+half])
				}
			}
		}
		for j, maximum := range c.maxima(2*len(spans), add, func(_, _ []VecVirtual) {}) {
			spans[j/2].store(maximum, results[j%2])
		}
	})
}
