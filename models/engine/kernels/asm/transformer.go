package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	gateTerms     = 7
	gateReach     = 3.8
	softmaxColumn = 16
)

func transformerKernels(s isa) {
	s.function("standardize", "(dst, x []float32, epsilon float32) float32", s.standardize)
	s.function("gate", "(dst, x, factor []float32, coefficients *[7]float32)", s.gate)
	s.function("softmaxColumns", "(first []float32, stride, rows int, scale float32)", s.softmaxColumns)
}

// standardize takes the variance about the first value, which is near enough to the mean to lose no digits, and so
// finds both moments in one pass.
func (s isa) standardize() {
	dst, x, n := base("dst"), base("x"), length("dst")
	first, sums, squares := s.broadcast(Mem{Base: x}), s.zeros(2), s.zeros(2)
	s.blocks(n, []int{2, 1}, func(spans []span) {
		for i, p := range spans {
			gap := p.inRange(s.sub(p.load(x), first))
			VADDPS(gap, sums[i], sums[i])
			VFMADD231PS(gap, gap, squares[i])
		}
	})
	count, mean, inverse := XMM(), s.total(sums...), s.total(squares...)
	VCVTSI2SSQ(n, first.AsX(), count)
	VDIVSS(count, mean, mean)
	VDIVSS(count, inverse, inverse)
	VFNMADD231SS(mean, mean, inverse)
	VMAXSS(inverse, s.zero().AsX(), inverse)
	VADDSS(s.scalar("epsilon").AsX(), inverse, inverse)
	VSQRTSS(inverse, inverse, inverse)
	VDIVSS(inverse, s.constant(1).AsX(), inverse)
	centre, gain := s.add(s.broadcast(mean), first), s.broadcast(inverse)
	s.each(n, func(p span) { p.store(s.mul(s.sub(p.load(x), centre), gain), dst) })
	Store(inverse, ReturnIndex(0))
}

// inRange zeroes the lanes of v that lie past the end.
func (p span) inRange(v VecVirtual) VecVirtual {
	switch {
	case p.mask == nil:
	case p.isa == avx512:
		VMOVAPS_Z(v, p.mask, v)
	default:
		VANDPS(p.mask, v, v)
	}
	return v
}

func (s isa) gate() {
	dst, x, factor, table := base("dst"), base("x"), base("factor"), integer("coefficients")
	low, high, half := s.constant(-gateReach), s.constant(gateReach), s.constant(0.5)
	var coefficients [gateTerms]VecVirtual
	for k := range coefficients {
		coefficients[k] = s.broadcast(Mem{Base: table, Disp: 4 * k})
	}
	s.blocks(length("dst"), []int{4, 1}, func(spans []span) {
		for _, p := range spans {
			clamped := s.apply(VMINPS, high, s.apply(VMAXPS, low, p.load(x))) // This order keeps NaN.
			square, sum := s.mul(clamped, clamped), s.vector()
			VMOVAPS(coefficients[gateTerms-1], sum)
			for k := gateTerms - 2; k >= 0; k-- {
				VFMADD213PS(coefficients[k], square, sum)
			}
			VFMADD213PS(half, clamped, sum)
			p.store(s.mul(sum, p.load(factor)), dst)
		}
	})
}

func (s isa) softmaxColumns() {
	stride, rows, scale := byteStride("stride"), integer("rows"), s.scalar("scale")
	for offset := 0; offset < 4*softmaxColumn; offset += 4 * s.lanes {
		down := func(visit func(place Mem)) {
			row := base("first")
			repeat(rows, func(Register) {
				visit(Mem{Base: row, Disp: offset})
				ADDQ(stride, row)
			})
		}
		highest, sum := s.constant(-3e38), s.zero()
		down(func(place Mem) { VMAXPS(place, highest, highest) })
		power := s.negativeExp()
		down(func(place Mem) {
			value := power(s.mul(s.sub(highest, place), scale))
			VADDPS(value, sum, sum)
			VMOVUPS(value, place)
		})
		inverse := s.div(s.constant(1), sum)
		down(func(place Mem) { VMOVUPS(s.mul(inverse, place), place) })
	}
}

// negativeExp returns a function for exp(-x) where x is not negative, good to 4e-6. It holds its constants in registers.
// Adding a float whose last place is 1 leaves the whole part of the exponent in the low bits.
func (s isa) negativeExp() func(x VecVirtual) VecVirtual {
	const wholeNumbers, log2E = 3 << 22, 1.44269504
	reach, factor, magic := s.constant(40), s.constant(-log2E), s.constant(wholeNumbers)
	var coefficients []VecVirtual
	for _, c := range []float32{0.00957010, 0.05591786, 0.24024745, 0.69312181, 0.99999926} {
		coefficients = append(coefficients, s.constant(c))
	}
	return func(x VecVirtual) VecVirtual {
		exponent := s.mul(s.apply(VMINPS, reach, x), factor)
		whole := s.add(exponent, magic)
		rest, sum := s.sub(exponent, s.sub(whole, magic)), s.vector()
		VMOVAPS(coefficients[0], sum)
		for _, c := range coefficients[1:] {
			VFMADD213PS(c, rest, sum)
		}
		return s.apply(VPADDD, sum, s.apply(VPSLLD, whole, U8(23)))
	}
}
