package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func pairKernels(s isa) {
	s.function("pair", "(dst, low, high []float32)", func() {
		dst, halves, join := base("dst"), []Register{base("low"), base("high")}, s.joiner(bfloat16s, nil)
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
