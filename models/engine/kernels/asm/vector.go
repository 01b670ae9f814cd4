package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func vectorKernels(s isa) {
	s.function("dot", "(x, y []float32) float32", func() {
		x, y := base("x"), base("y")
		sums := s.zeros(4)
		s.blocks(length("x"), []int{4, 1}, func(spans []span) {
			for i, p := range spans {
				VFMADD231PS(p.load(x), p.load(y), sums[i])
			}
		})
		Store(s.total(sums...), ReturnIndex(0))
	})
	s.function("axpy", "(a float32, x, y []float32)", func() {
		a, x, y := s.scalar("a"), base("x"), base("y")
		s.blocks(length("x"), []int{4, 1}, func(spans []span) {
			for _, p := range spans {
				sum := p.load(y)
				VFMADD231PS(p.load(x), a, sum)
				p.store(sum, y)
			}
		})
	})
	s.function("affine", "(x []float32, a, b float32)", func() {
		a, b, x := s.scalar("a"), s.scalar("b"), base("x")
		s.each(length("x"), func(p span) {
			v := p.load(x)
			VFMADD213PS(b, a, v)
			p.store(v, x)
		})
	})
	s.function("mulAdd", "(dst, x, y, z []float32)", func() {
		dst, x, y, z := base("dst"), base("x"), base("y"), base("z")
		s.each(length("dst"), func(p span) {
			sum := p.load(z)
			VFMADD231PS(p.load(x), p.load(y), sum)
			p.store(sum, dst)
		})
	})
	s.function("exp", "(x []float32)", func() {
		x := base("x")
		s.each(length("x"), func(p span) { p.store(s.exp(p.load(x)), x) })
	})
}

// exp is 2^n times a Taylor polynomial of the remainder x - n ln 2.
func (s isa) exp(x Op) VecVirtual {
	rest := s.clamp(x, -40, 40)
	n, whole := s.vector(), s.vector()
	VCVTPS2DQ(s.mul(rest, s.constant(math.Log2E)), n)
	VCVTDQ2PS(n, whole)
	VFNMADD231PS(s.constant(math.Ln2), whole, rest)
	VPADDD(s.bits(127), n, n)
	VPSLLD(U8(23), n, n)
	return s.mul(n, s.polynomial(rest, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1))
}
