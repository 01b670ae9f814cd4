package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func lstmKernels(s isa) {
	s.function("cell", "(gates, input, before, memory, state []float32)", s.cell)
	s.function("cellBack", "(gates, before, memory, dState, dMemory []float32)", s.cellBack)
}

// tanh is the twin of kernels.tanh.
func (s isa) tanh(x Op) VecVirtual {
	clamped := s.clamp(x, -4.97, 4.97)
	square := s.mul(clamped, clamped)
	return s.div(s.mul(clamped, s.polynomial(square, 1, 378, 17325, 135135)), s.polynomial(square, 28, 3150, 62370, 135135))
}

func (s isa) sigmoid(x Op) VecVirtual {
	half := s.constant(0.5)
	v := s.tanh(s.mul(x, half))
	VFMADD213PS(half, half, v)
	return v
}

// quarters returns the addresses of the four gates in a slice.
func quarters(slice string, size Register) [4]Register {
	parts := [4]Register{base(slice), GP64(), GP64(), GP64()}
	for i := range 3 {
		LEAQ(Mem{Base: parts[i], Index: size, Scale: 4}, parts[i+1])
	}
	return parts
}

// cell makes three short passes rather than a long one, so that the processor overlaps their divisions.
func (s isa) cell() {
	size := length("state")
	gates, input, sigmoids := quarters("gates", size), quarters("input", size), GP64()
	LEAQ(Mem{Base: size, Index: size, Scale: 2}, sigmoids)
	s.each(sigmoids, func(p span) { p.store(s.sigmoid(s.add(p.load(gates[0]), p.load(input[0]))), gates[0]) })
	before, memory := base("before"), base("memory")
	s.each(size, func(p span) {
		candidate := s.tanh(s.add(p.load(gates[3]), p.load(input[3])))
		p.store(candidate, gates[3])
		c := s.mul(p.load(gates[0]), candidate)
		VFMADD231PS(p.load(gates[1]), p.load(before), c)
		p.store(c, memory)
	})
	state := base("state")
	s.each(size, func(p span) { p.store(s.mul(p.load(gates[2]), s.tanh(p.load(memory))), state) })
}

func (s isa) cellBack() {
	size := length("dState")
	gates, before, memory := quarters("gates", size), base("before"), base("memory")
	dState, dMemory, one := base("dState"), base("dMemory"), s.constant(1)
	sigmoidSlope := func(y Op) VecVirtual { return s.mul(y, s.sub(one, y)) }
	tanhSlope := func(y Op) VecVirtual { return s.sub(one, s.mul(y, y)) }
	s.each(size, func(p span) {
		squashed, dh, dc := s.tanh(p.load(memory)), s.flush(p.load(dState)), p.load(dMemory)
		in, forget, out, candidate := p.load(gates[0]), p.load(gates[1]), p.load(gates[2]), p.load(gates[3])
		VFMADD231PS(s.mul(dh, out), tanhSlope(squashed), dc)
		p.store(s.mul(s.mul(dc, candidate), sigmoidSlope(in)), gates[0])
		p.store(s.mul(s.mul(dc, p.load(before)), sigmoidSlope(forget)), gates[1])
		p.store(s.mul(s.mul(dh, squashed), sigmoidSlope(out)), gates[2])
		p.store(s.mul(s.mul(dc, in), tanhSlope(candidate)), gates[3])
		p.store(s.flush(s.mul(dc, forget)), dMemory)
	})
}
