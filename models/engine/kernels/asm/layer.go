package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func layerKernels(s isa) {
	s.function("addWherePositive", "(dst, x, gate []float32)", func() {
		dst, x, gate, zero := base("dst"), base("x"), base("gate"), s.zero()
		s.each(length("dst"), func(p span) {
			sum := p.load(dst)
			s.setWhereGreater(sum, s.add(sum, p.load(x)), p.load(gate), zero)
			p.store(sum, dst)
		})
	})
	s.function("addDropped", "(dst, x []float32, seed uint32, threshold, scale float32)", s.addDropped)
	s.function("adam", "(weights, gradient, mean, square []float32, scale, beta1, beta2, rate, epsilon float32)", s.adam)
}

func (s isa) addDropped() {
	dst, x, threshold, scale := base("dst"), base("x"), s.scalar("threshold"), s.scalar("scale")
	counter := s.apply(VPADDD, s.scalar("seed"), laneNumbers())
	s.each(length("dst"), func(p span) {
		hash := s.apply(VPMULLD, counter, s.bits(0x9e3779b1))
		for _, factor := range []uint32{0x85ebca6b, 0xc2b2ae35} {
			hash = s.apply(VPMULLD, s.apply(VXORPS, hash, s.apply(VPSRLD, hash, U8(15))), s.bits(factor))
		}
		VCVTDQ2PS(s.apply(VPSRLD, hash, U8(8)), hash)
		sum, kept := p.load(dst), p.load(x)
		VFMADD213PS(sum, scale, kept)
		s.setWhereGreater(sum, kept, hash, threshold)
		p.store(sum, dst)
		VPADDD(s.bits(uint32(s.lanes)), counter, counter)
	})
}

func (s isa) adam() {
	weights, gradient, mean, square := base("weights"), base("gradient"), base("mean"), base("square")
	scale, beta1, beta2 := s.scalar("scale"), s.scalar("beta1"), s.scalar("beta2")
	rate, epsilon, zero := s.scalar("rate"), s.scalar("epsilon"), s.zero()
	rest1, rest2 := s.sub(s.constant(1), beta1), s.sub(s.constant(1), beta2)
	s.each(length("weights"), func(p span) {
		g := s.flush(s.mul(p.load(gradient), scale))
		m, v := s.mul(g, rest1), s.constant(1e-30)
		VFMADD231PS(p.load(mean), beta1, m)
		m = s.flush(m)
		VFMADD231PS(s.mul(g, g), rest2, v)
		VFMADD231PS(p.load(square), beta2, v)
		p.store(m, mean)
		p.store(v, square)
		p.store(zero, gradient)
		VSQRTPS(v, v)
		w := p.load(weights)
		VFNMADD231PS(s.div(m, s.add(v, epsilon)), rate, w)
		p.store(w, weights)
	})
}
