package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	contrastRows = 6
	cacheLine    = 64
)

func contrastKernels(s isa) {
	s.function("contrast", "(step, x, table []float32, stride int, rows *[6]int32, labels, rates *[8]float32)", s.contrast)
	if s == avx2 {
		s.function("prefetch", "(table []float32, stride int, rows []int32)", prefetch)
	}
}

func (s isa) contrast() {
	table, stride, numbers := base("table"), byteStride("stride"), integer("rows")
	var rows [contrastRows]Register
	var dots [contrastRows]VecVirtual
	for i := range rows {
		row := GP64()
		MOVLQSX(Mem{Base: numbers, Disp: 4 * i}, row)
		IMULQ(stride, row)
		ADDQ(table, row)
		rows[i], dots[i] = row, s.zero()
	}
	x := base("x")
	s.each(length("x"), func(p span) {
		value := p.load(x)
		for i, row := range rows {
			VFMADD231PS(p.load(row), value, dots[i])
		}
	})

	totals, labels, stored := s.totals(dots), YMM(), AllocLocal(32)
	VMOVUPS(Mem{Base: integer("labels")}, labels)
	VMOVUPS(avx2.mul(avx2.sub(labels, avx2.sigmoid()(totals)), Mem{Base: integer("rates")}), stored)
	var g [contrastRows]VecVirtual
	for i := range g {
		g[i] = s.broadcast(stored.Offset(4 * i))
	}

	step := base("step")
	s.each(length("x"), func(p span) {
		value, sum := p.load(x), p.load(step)
		for i, row := range rows {
			weight := p.load(row)
			VFMADD231PS(weight, g[i], sum)
			VFMADD231PS(value, g[i], weight)
			p.store(weight, row)
		}
		p.store(sum, step)
	})
}

// totals returns the sum of vector i in lane i of eight.
func (s isa) totals(vectors [contrastRows]VecVirtual) VecVirtual {
	var v [contrastRows]Register
	for i, vector := range vectors {
		v[i] = vector.AsY()
		if s == avx512 {
			upper := YMM()
			VEXTRACTF64X4(U8(1), vector, upper)
			VADDPS(upper, v[i], v[i])
		}
	}
	for i := 0; i < contrastRows; i += 2 {
		VHADDPS(v[i+1], v[i], v[i])
	}
	VHADDPS(v[2], v[0], v[0])
	VHADDPS(v[4], v[4], v[4])
	low, high := YMM(), YMM()
	VPERM2F128(U8(0x20), v[4], v[0], low)
	VPERM2F128(U8(0x31), v[4], v[0], high)
	return avx2.add(low, high)
}

// prefetchw emits PREFETCHW (AX), which Go's assembler lacks.
func prefetchw() {
	Instruction(&ir.Instruction{Opcode: "WORD", Operands: []Op{U16(0x0d0f)}, Inputs: []Op{RAX}})
	Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(0x08)}})
}

func prefetch() {
	table, stride, rows := base("table"), byteStride("stride"), base("rows")
	repeat(length("rows"), func(i Register) {
		row, offset, top := rowAt(table, stride, rows, i), GP64(), newLabel()
		XORQ(offset, offset)
		Label(top)
		LEAQ(Mem{Base: row, Index: offset, Scale: 1}, RAX)
		prefetchw()
		ADDQ(U8(cacheLine), offset)
		CMPQ(offset, stride)
		JL(LabelRef(top))
	})
}
