package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func pairKernels(s isa) {
	s.function("pair", "(dst, low, high []float32)", func() {
		dst, halves, join := base("dst"), []Register{base("low"), base("high")}, s.joiner(bfloat16s)
		s.each(length("dst"), func(p span) { p.store(join(p.loadEach(halves), nil), dst) })
	})
	s.function("unpair", "(low, high, pairs []float32)", func() {
		low, high, pairs, split := base("low"), base("high"), base("pairs"), s.splitter()
		s.blocks(length("pairs"), []int{4, 1}, func(spans []span) {
			for _, p := range spans {
				halves := split(p.load(pairs))
				p.store(halves[0], low)
				p.store(halves[1], high)
			}
		})
	})
	s.function("pairedWindowMax", "(low, high, table []float32, stride int, rows []int32, width int)", s.pairedWindowMax)
}

// splitter returns a function that widens the two bfloat16 values of each word.
func (s isa) splitter() func(words VecVirtual) []VecVirtual {
	upper := s.bits(0xffff0000)
	return func(words VecVirtual) []VecVirtual {
		return []VecVirtual{s.apply(VPSLLD, words, U8(16)), s.apply(VANDPS, words, upper)}
	}
}

func (s isa) pairedWindowMax() {
	results, split := []Register{base("low"), base("high")}, s.splitter()
	table, stride, width, words, windows := base("table"), byteStride("stride"), integer("width"), length("low"), length("rows")
	SUBQ(width, windows)
	INCQ(windows)
	s.blocks(words, []int{s.panelVectors(), 1}, func(spans []span) {
		var maxima []VecVirtual
		for range 2 * len(spans) {
			maxima = append(maxima, s.constant(-3e38))
		}
		window := base("rows")
		repeat(windows, func(Register) {
			var sums []VecVirtual
			for range maxima {
				sums = append(sums, s.zero())
			}
			tap := GP64()
			MOVQ(table, tap)
			repeat(width, func(k Register) {
				row := rowAt(tap, stride, window, k)
				for j, p := range spans {
					for half, values := range split(p.load(row)) {
						VADDPS(values, sums[2*j+half], sums[2*j+half])
					}
				}
				LEAQ(Mem{Base: tap, Index: words, Scale: 4}, tap)
			})
			for j, sum := range sums {
				VMAXPS(maxima[j], sum, maxima[j])
			}
			ADDQ(U8(4), window)
		})
		for j, maximum := range maxima {
			spans[j/2].store(maximum, results[j%2])
		}
	})
}
