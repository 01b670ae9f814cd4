package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	tileRows      = 6
	tileSignature = "(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)"
)

// multiplier is the instructions that add the products of the terms in the words of a and b to sum.
type multiplier struct {
	name string
	encoding
	emit func(a, b, sum, scratch VecPhysical)
}

func (s isa) multipliers() []multiplier {
	all := []multiplier{
		{"float", floats, func(a, b, sum, _ VecPhysical) { VFMADD231PS(a, b, sum) }},
		{"int16", int16s, func(a, b, sum, scratch VecPhysical) {
			VPMADDWD(a, b, scratch)
			VPADDD(scratch, sum, sum)
		}},
	}
	if s == avx2 {
		return all
	}
	return append(all,
		multiplier{"bfloat16", bfloat16s, func(a, b, sum, _ VecPhysical) { vdpbf16ps(a, b, sum) }},
		multiplier{"vnni16", int16s, func(a, b, sum, _ VecPhysical) { VPDPWSSD(b, a, sum) }},
		multiplier{"vnni8", int8s, func(a, b, sum, _ VecPhysical) { VPDPBUSD(b, a, sum) }},
	)
}

func productKernels(s isa) {
	tiles := func(name string, m multiplier, vectors int) {
		for rows := 1; rows <= tileRows; rows++ {
			s.function(fmt.Sprint(name, "Tile", rows), tileSignature, tile{s, m, rows, vectors}.emit)
		}
	}
	for _, m := range s.multipliers() {
		tiles(m.name, m, s.panelVectors())
	}
	if s == avx512 {
		tiles("half", s.multipliers()[0], 2)
		tiles("quarter", s.multipliers()[0], 1)
	}
	if s == avx2 {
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

// tile keeps rows x vectors of the product in registers.
type tile struct {
	isa
	by            multiplier
	rows, vectors int
}

// panelVectors is the number of vectors in a row of a panel.
func (s isa) panelVectors() int { return s.lanes / 4 }

func (t tile) sum(i, j int) VecPhysical { return t.register(i*t.vectors + j) }
func (t tile) panel(j int) VecPhysical  { return t.sum(tileRows, j) }
func (t tile) spare(i int) VecPhysical  { return t.sum(tileRows+1, i) }

func (t tile) vectorAt(row Register, j int) Mem { return Mem{Base: row, Disp: 4 * t.lanes * j} }

// eachSum visits the sums row by row, with their places in c, or in start.
func (t tile) eachSum(matrix string, visit func(i, j int, place Mem)) {
	row, stride := base(matrix), byteStride(matrix+"Row")
	for i := range t.rows {
		for j := range t.vectors {
			visit(i, j, t.vectorAt(row, j))
		}
		ADDQ(stride, row)
	}
}

// ifStarting emits both cases of the parameter start: with values, and empty.
func ifStarting(yes, no func()) {
	otherwise, done, values := newLabel(), newLabel(), length("start")
	TESTQ(values, values)
	JZ(LabelRef(otherwise))
	yes()
	JMP(LabelRef(done))
	Label(otherwise)
	no()
	Label(done)
}

// emit loads a row of the panel, then broadcasts each word of a. Integer factors have their scales after their last words.
func (t tile) emit() {
	t.start()
	upper, lower, aRow, aCol, b := base("a"), GP64(), byteStride("aRow"), byteStride("aCol"), base("b")
	bRow := byteStride("bRow")
	LEAQ(Mem{Base: upper, Index: aRow, Scale: 2}, lower)
	ADDQ(aRow, lower)
	loadPanel := func() {
		for j := range t.vectors {
			VMOVUPS(t.vectorAt(b, j), t.panel(j))
		}
	}
	broadcast := func(i int) {
		place := Mem{Base: []Register{upper, lower}[i/3]}
		if i%3 > 0 {
			place = place.Idx(aRow, uint8(i%3))
		}
		VBROADCASTSS(place, t.spare(0))
	}
	repeat(integer("depth"), func(Register) {
		loadPanel()
		for i := range t.rows {
			broadcast(i)
			for j := range t.vectors {
				t.by.emit(t.spare(0), t.panel(j), t.sum(i, j), t.spare(1))
			}
		}
		ADDQ(aCol, upper)
		ADDQ(aCol, lower)
		ADDQ(bRow, b)
	})
	if t.by.integer {
		loadPanel()
		scale := func(i, j int) {
			if j == 0 {
				broadcast(i)
			}
			VCVTDQ2PS(t.sum(i, j), t.sum(i, j))
			VMULPS(t.spare(0), t.sum(i, j), t.sum(i, j))
		}
		ifStarting(func() {
			t.eachSum("start", func(i, j int, place Mem) {
				scale(i, j)
				VFMADD213PS(place, t.panel(j), t.sum(i, j))
			})
		}, func() {
			for k := range t.rows * t.vectors {
				scale(k/t.vectors, k%t.vectors)
				VMULPS(t.panel(k%t.vectors), t.register(k), t.register(k))
			}
		})
	}
	t.eachSum("c", func(i, j int, place Mem) { VMOVUPS(t.sum(i, j), place) })
}

// start sets the sums to their first values.
func (t tile) start() {
	zero := func() {
		for i := range t.rows * t.vectors {
			VXORPS(t.register(i), t.register(i), t.register(i))
		}
	}
	switch t.by.encoding {
	case int16s:
		zero()
	case int8s:
		offsets := integer("depth") // They follow the scales.
		INCQ(offsets)
		IMUL3Q(U32(4*t.lanes*t.vectors), offsets, offsets)
		ADDQ(base("b"), offsets)
		for j := range t.vectors {
			VCVTPS2DQ(t.vectorAt(offsets, j), t.sum(0, j))
			for i := 1; i < t.rows; i++ {
				VMOVAPS(t.sum(0, j), t.sum(i, j))
			}
		}
	default:
		ifStarting(func() { t.eachSum("start", func(i, j int, place Mem) { VMOVUPS(place, t.sum(i, j)) }) }, zero)
	}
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
