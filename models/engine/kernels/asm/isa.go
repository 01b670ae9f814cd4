package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set. Its methods let a kernel be written once for both.
type isa struct {
	name  string
	lanes int // float32 values in a vector
}

var (
	avx2   = isa{"AVX2", 8}
	avx512 = isa{"AVX512", 16}
)

// function emits the kernel name+isa, with the given Go parameters and results.
func (s isa) function(name, signature string, body func()) {
	TEXT(name+s.name, NOSPLIT, "func"+signature)
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
}

func (s isa) vector() VecVirtual {
	if s == avx512 {
		return ZMM()
	}
	return YMM()
}

func (s isa) zero() VecVirtual {
	v := s.vector()
	VXORPS(v, v, v)
	return v
}

func (s isa) broadcast(from Op) VecVirtual {
	v := s.vector()
	VBROADCASTSS(from, v)
	return v
}

// scalar broadcasts a 32-bit parameter.
func (s isa) scalar(name string) VecVirtual {
	param, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return s.broadcast(param.Addr)
}

var data = map[string]Mem{}

// table returns the address of constant words, which are emitted once.
func table(name string, words ...uint32) Mem {
	if _, emitted := data[name]; !emitted {
		data[name] = GLOBL(name, RODATA|NOPTR)
		for i, word := range words {
			DATA(4*i, U32(word))
		}
	}
	return data[name]
}

func (s isa) bits(word uint32) VecVirtual {
	return s.broadcast(table(fmt.Sprintf("word%08x", word), word))
}

func (s isa) constant(value float32) VecVirtual { return s.bits(math.Float32bits(value)) }

// laneNumbers is the address of the integers 0 to 15.
func laneNumbers() Mem { return table("lanes", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) }

// apply returns instruction(a, b) in a new register, with the operands in their natural order.
func (s isa) apply(instruction func(...Op), a, b Op) VecVirtual {
	v := s.vector()
	instruction(b, a, v)
	return v
}

func (s isa) add(a, b Op) VecVirtual { return s.apply(VADDPS, a, b) }
func (s isa) sub(a, b Op) VecVirtual { return s.apply(VSUBPS, a, b) }
func (s isa) mul(a, b Op) VecVirtual { return s.apply(VMULPS, a, b) }
func (s isa) div(a, b Op) VecVirtual { return s.apply(VDIVPS, a, b) }

// clamp keeps NaN, so that divergence is noticed.
func (s isa) clamp(x Op, low, high float32) VecVirtual {
	return s.apply(VMINPS, s.constant(high), s.apply(VMAXPS, s.constant(low), x))
}

// polynomial evaluates at x, given the coefficients from the highest power down.
func (s isa) polynomial(x Op, coefficients ...float32) VecVirtual {
	sum := s.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		VFMADD213PS(s.constant(c), x, sum)
	}
	return sum
}

// flush is the counterpart of kernels.flush.
func (s isa) flush(x Op) VecVirtual {
	tiny := s.constant(1e-11)
	return s.sub(s.add(x, tiny), tiny)
}

// setWhereGreater sets dst to x in the lanes where a > b.
func (s isa) setWhereGreater(dst, x, a, b Op) {
	const greater = U8(0x1e)
	if s == avx512 {
		mask := K()
		VCMPPS(greater, b, a, mask)
		VMOVAPS(x, mask, dst)
		return
	}
	mask := YMM()
	VCMPPS(greater, b, a, mask)
	VBLENDVPS(mask, x, dst, dst)
}

// total returns the sum of all lanes of the vectors, in the lowest lane.
func (s isa) total(vectors ...VecVirtual) Register {
	v := vectors[0]
	for _, other := range vectors[1:] {
		VADDPS(other, v, v)
	}
	upper := YMM()
	if s == avx512 {
		VEXTRACTF64X4(U8(1), v, upper)
		VADDPS(upper, v.AsY(), v.AsY())
	}
	sum := XMM()
	VEXTRACTF128(U8(1), v.AsY(), sum)
	VADDPS(v.AsX(), sum, sum)
	VHADDPS(sum, sum, sum)
	VHADDPS(sum, sum, sum)
	return sum
}

func base(slice string) Register   { return Load(Param(slice).Base(), GP64()) }
func length(slice string) Register { return Load(Param(slice).Len(), GP64()) }
func integer(name string) Register { return Load(Param(name), GP64()) }

// byteStride loads a parameter that counts float32 values, as bytes.
func byteStride(name string) Register {
	r := integer(name)
	SHLQ(U8(2), r)
	return r
}
