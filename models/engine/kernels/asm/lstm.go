package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func lstmKernels(s isa) {
	s.function("cell", "(gates, input, before, memory, state, ahead []float32)", s.cell)
	s.function("cellBack", "(gates, before, memory, dState, dMemory, ahead []float32)", s.cellBack)
}

// stretchedTanh returns a function for tanh(x/width)/width, the counterpart of kernels.tanh. It holds its constants in registers.
func (s isa) stretchedTanh(width float32) func(x VecVirtual) VecVirtual {
	const reach, p, q, k, r = 5, 152.55213, 1488.425, 19.106259, 648.29796
	w2 := width * width
	low, high, above1, above0 := s.constant(-reach*width), s.constant(reach*width), s.constant(p*w2), s.constant(q*w2*w2)
	below2, below1, below0 := s.constant(k*w2), s.constant(r*w2*w2), s.constant(q*w2*w2*w2)
	return func(x VecVirtual) VecVirtual {
		x = s.apply(VMINPS, high, s.apply(VMAXPS, low, x)) // This order keeps NaN.
		square := s.mul(x, x)
		above := s.add(square, above1)
		VFMADD213PS(above0, square, above)
		below := s.vector()
		VMOVAPS(below2, below)
		VFMADD213PS(below1, square, below)
		VFMADD213PS(below0, square, below)
		return s.div(s.mul(x, above), below)
	}
}

func (s isa) sigmoid() func(x VecVirtual) VecVirtual {
	half, centred := s.constant(0.5), s.stretchedTanh(2)
	return func(x VecVirtual) VecVirtual { return s.add(centred(x), half) }
}

// prefetcher returns a function that asks for the next cache line of a slice. Spread over a loop, these requests
// overlap its arithmetic; all at once they would stall it.
func prefetcher(slice string) func() {
	next, end := base(slice), length(slice)
	LEAQ(Mem{Base: next, Index: end, Scale: 4, Disp: -4}, end)
	return func() {
		PREFETCHT0(Mem{Base: next})
		ADDQ(U8(cacheLine), next)
		CMPQ(next, end)
		CMOVQHI(end, next)
	}
}

// quarter returns the address of one of the four gates in a slice.
func quarter(slice string, size Register, gate int) Register {
	address := base(slice)
	for range gate {
		LEAQ(Mem{Base: address, Index: size, Scale: 4}, address)
	}
	return address
}

// cell makes three short passes rather than a long one, so that the processor overlaps their divisions.
func (s isa) cell() {
	size, sigmoids, fetch := length("state"), GP64(), prefetcher("ahead")
	in, input, sigmoid := base("gates"), base("input"), s.sigmoid()
	LEAQ(Mem{Base: size, Index: size, Scale: 2}, sigmoids)
	s.each(sigmoids, func(p span) {
		fetch()
		p.store(sigmoid(s.add(p.load(in), p.load(input))), in)
	})
	forget, candidates, input := quarter("gates", size, 1), quarter("gates", size, 3), quarter("input", size, 3)
	before, memory, tanh := base("before"), base("memory"), s.stretchedTanh(1)
	s.each(size, func(p span) {
		fetch()
		candidate := tanh(s.add(p.load(candidates), p.load(input)))
		p.store(candidate, candidates)
		c := s.mul(p.load(forget), p.load(before))
		VFMADD231PS(p.load(in), candidate, c)
		p.store(c, memory)
	})
	out, state := quarter("gates", size, 2), base("state")
	s.each(size, func(p span) { p.store(s.mul(p.load(out), tanh(p.load(memory))), state) })
}

// cellBack first takes the out gate and the memory, then the other three gates.
func (s isa) cellBack() {
	size, fetch := length("dState"), prefetcher("ahead")
	dMemory, one := base("dMemory"), s.constant(1)
	sigmoidSlope := func(y Op) VecVirtual { return s.mul(y, s.sub(one, y)) }
	tanhSlope := func(y Op) VecVirtual { return s.sub(one, s.mul(y, y)) }
	outs, memory, dState, tanh := quarter("gates", size, 2), base("memory"), base("dState"), s.stretchedTanh(1)
	s.each(size, func(p span) {
		fetch()
		fetch()
		squashed, dh, dc, out := tanh(p.load(memory)), s.flush(p.load(dState)), p.load(dMemory), p.load(outs)
		VFMADD231PS(s.mul(dh, out), tanhSlope(squashed), dc)
		p.store(dc, dMemory)
		p.store(s.mul(s.mul(dh, squashed), sigmoidSlope(out)), outs)
	})
	ins, forgets, candidates, before := base("gates"), quarter("gates", size, 1), quarter("gates", size, 3), base("before")
	s.each(size, func(p span) {
		fetch()
		fetch()
		dc, in, forget, candidate := p.load(dMemory), p.load(ins), p.load(forgets), p.load(candidates)
		p.store(s.mul(s.mul(dc, candidate), sigmoidSlope(in)), ins)
		p.store(s.mul(s.mul(dc, p.load(before)), sigmoidSlope(forget)), forgets)
		p.store(s.mul(s.mul(dc, in), tanhSlope(candidate)), candidates)
		p.store(s.flush(s.mul(dc, forget)), dMemory)
	})
}
