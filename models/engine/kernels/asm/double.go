package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// doubleKernels emits the float64 tile, which keeps six rows of two vectors in registers.
func doubleKernels(s isa) {
	const rows, vectors = 6, 2
	stride := func(name string) Register {
		r := integer(name)
		SHLQ(U8(3), r)
		return r
	}
	s.function("double", "(c []float64, cRow int, a []float64, aRow int, b []float64, bRow, depth int)", func() {
		var sums [rows][vectors]VecVirtual
		for i := range sums {
			sums[i] = [vectors]VecVirtual{s.zero(), s.zero()}
		}
		a, aRow, b, bRow := base("a"), stride("aRow"), base("b"), stride("bRow")
		repeat(integer("depth"), func(Register) {
			row := [vectors]VecVirtual{s.vector(), s.vector()}
			for j, v := range row {
				VMOVUPD(Mem{Base: b, Disp: 4 * s.lanes * j}, v)
			}
			for i := range sums {
				value := s.vector()
				VBROADCASTSD(Mem{Base: a, Disp: 8 * i}, value)
				for j, v := range row {
					VFMADD231PD(value, v, sums[i][j])
				}
			}
			ADDQ(aRow, a)
			ADDQ(bRow, b)
		})
		c, cRow := base("c"), stride("cRow")
		for i := range sums {
			for j, sum := range sums[i] {
				place := Mem{Base: c, Disp: 4 * s.lanes * j}
				VADDPD(place, sum, sum)
				VMOVUPD(sum, place)
			}
			ADDQ(cRow, c)
		}
	})
}
