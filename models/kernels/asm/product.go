package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const tileRows = 6

func productKernels(s isa) {
	for rows := 1; rows <= tileRows; rows++ {
		s.tile(fmt.Sprint("tile", rows), rows, func(a, b, sum VecPhysical) { VFMADD231PS(a, b, sum) })
		if s == avx512 {
			s.tile(fmt.Sprint("pairTile", rows), rows, vdpbf16ps)
		}
	}
	if s == avx512 {
		s.function("pair", "(dst, low, high []float32)", s.pair)
	} else {
		s.function("transpose8", "(dst []float32, dstStride int, src []float32, srcStride, blocks int)", transpose8)
	}
}

// register names a vector register outright, since vdpbf16ps must know the numbers of its operands.
func (s isa) register(number int) VecPhysical {
	size := map[isa]Spec{avx2: S256, avx512: S512}[s]
	return Vector.Lookup(Index(number), size).(VecPhysical)
}

// vdpbf16ps emits the EVEX encoding of an instruction that Go's assembler lacks.
func vdpbf16ps(a, b, sum VecPhysical) {
	rm, v, r := uint32(a.PhysicalIndex()), uint32(b.PhysicalIndex()), uint32(sum.PhysicalIndex())
	p0 := ^r>>3&1<<7 | ^rm>>4&1<<6 | ^rm>>3&1<<5 | ^r>>4&1<<4 | 0x02
	p1 := ^v&15<<3 | 0x06
	p2 := 0x40 | ^v>>4&1<<3
	Instruction(&ir.Instruction{Opcode: "LONG", Operands: []Op{U32(0x62 | p0<<8 | p1<<16 | p2<<24)}})
	Instruction(&ir.Instruction{Opcode: "WORD", Operands: []Op{U16(0x52 | (0xc0|r&7<<3|rm&7)<<8)}})
}

// tile keeps rows x one panel of the product in registers. It loads a row of the panel, then broadcasts each value of a.
func (s isa) tile(name string, rows int, multiplyAdd func(a, b, sum VecPhysical)) {
	vectors := s.lanes / 4
	sum := func(i, j int) VecPhysical { return s.register(i*vectors + j) }
	panel := func(j int) VecPhysical { return s.register(tileRows*vectors + j) }
	eachSum := func(emit func(sum VecPhysical, place Mem)) {
		c, stride := base("c"), byteStride("cRow")
		for i := range rows {
			for j := range vectors {
				emit(sum(i, j), Mem{Base: c, Disp: 4 * s.lanes * j})
			}
			ADDQ(stride, c)
		}
	}
	s.function(name, "(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, depth int, add bool)", func() {
		fresh, ready, add := newLabel(), newLabel(), Load(Param("add"), GP8())
		TESTB(add, add)
		JZ(LabelRef(fresh))
		eachSum(func(sum VecPhysical, place Mem) { VMOVUPS(place, sum) })
		JMP(LabelRef(ready))
		Label(fresh)
		for i := range rows * vectors {
			VXORPS(s.register(i), s.register(i), s.register(i))
		}
		Label(ready)

		upper, lower, aRow, aCol, b := base("a"), GP64(), byteStride("aRow"), byteStride("aCol"), base("b")
		LEAQ(Mem{Base: upper, Index: aRow, Scale: 2}, lower)
		ADDQ(aRow, lower)
		repeat(integer("depth"), func(Register) {
			for j := range vectors {
				VMOVUPS(Mem{Base: b, Disp: 4 * s.lanes * j}, panel(j))
			}
			for i := range rows {
				place, value := Mem{Base: []Register{upper, lower}[i/3]}, panel(vectors+i%2)
				if i%3 > 0 {
					place = place.Idx(aRow, uint8(i%3))
				}
				VBROADCASTSS(place, value)
				for j := range vectors {
					multiplyAdd(value, panel(j), sum(i, j))
				}
			}
			ADDQ(aCol, upper)
			ADDQ(aCol, lower)
			ADDQ(U32(4*s.lanes*vectors), b)
		})
		eachSum(func(sum VecPhysical, place Mem) { VMOVUPS(sum, place) })
	})
}

func (s isa) pair() {
	dst, low, high := base("dst"), base("low"), base("high")
	half, upper := s.bits(0x8000), s.bits(0xffff0000)
	s.each(length("dst"), func(p span) {
		first, second := s.apply(VPADDD, p.load(low), half), s.apply(VPADDD, p.load(high), half)
		VPSRLD(U8(16), first, first)
		p.store(s.apply(VORPS, first, s.apply(VANDPS, second, upper)), dst)
	})
}

// transpose8 turns 8 rows of src, 8 columns at a time, into 8 columns of dst.
func transpose8() {
	dst, dstStride, src, srcStride := base("dst"), byteStride("dstStride"), base("src"), byteStride("srcStride")
	repeat(integer("blocks"), func(Register) {
		var v [8]VecVirtual
		row := GP64()
		MOVQ(src, row)
		for i := range v {
			v[i] = YMM()
			VMOVUPS(Mem{Base: row}, v[i])
			ADDQ(srcStride, row)
		}
		for i := 0; i < 8; i += 2 {
			v[i], v[i+1] = avx2.apply(VUNPCKLPS, v[i], v[i+1]), avx2.apply(VUNPCKHPS, v[i], v[i+1])
		}
		for i := 0; i < 8; i += 4 {
			v[i], v[i+1], v[i+2], v[i+3] = avx2.apply(VUNPCKLPD, v[i], v[i+2]), avx2.apply(VUNPCKHPD, v[i], v[i+2]),
				avx2.apply(VUNPCKLPD, v[i+1], v[i+3]), avx2.apply(VUNPCKHPD, v[i+1], v[i+3])
		}
		for i := range v {
			column := YMM()
			VPERM2F128([]U8{0x20, 0x31}[i/4], v[i%4+4], v[i%4], column)
			VMOVUPS(column, Mem{Base: dst})
			ADDQ(dstStride, dst)
		}
		ADDQ(U8(32), src)
	})
}
