package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var labels int

func newLabel() string {
	labels++
	return fmt.Sprintf("l%d", labels)
}

// span is one vector's worth of positions within a loop over slices.
type span struct {
	isa
	index  Register // of the first value of the iteration
	offset int      // in bytes from there
	mask   Register // nil if all lanes are in range
}

func (p span) address(slice Register) Mem {
	return Mem{Base: slice, Index: p.index, Scale: 4, Disp: p.offset}
}

// load reads the span of a slice. Lanes past the end are zero.
func (p span) load(slice Register) VecVirtual {
	v := p.vector()
	switch {
	case p.mask == nil:
		VMOVUPS(p.address(slice), v)
	case p.isa == avx512:
		VMOVUPS_Z(p.address(slice), p.mask, v)
	default:
		VMASKMOVPS(p.address(slice), p.mask, v)
	}
	return v
}

func (p span) store(v Op, slice Register) {
	switch {
	case p.mask == nil:
		VMOVUPS(v, p.address(slice))
	case p.isa == avx512:
		VMOVUPS(v, p.mask, p.address(slice))
	default:
		VMASKMOVPS(v, p.mask, p.address(slice))
	}
}

// blocks covers n values. For each of the falling unroll factors it emits a loop over that many whole vectors at a
// time; the last factor must be 1. A masked vector takes what is left.
func (s isa) blocks(n Register, unrolls []int, body func([]span)) {
	index, left := GP64(), GP64()
	XORQ(index, index)
	MOVQ(n, left)
	for _, unroll := range unrolls {
		spans := make([]span, unroll)
		for i := range spans {
			spans[i] = span{isa: s, index: index, offset: 4 * s.lanes * i}
		}
		top, done, step := newLabel(), newLabel(), U32(unroll*s.lanes)
		Label(top)
		CMPQ(left, step)
		JL(LabelRef(done))
		body(spans)
		ADDQ(step, index)
		SUBQ(step, left)
		JMP(LabelRef(top))
		Label(done)
	}
	done := newLabel()
	TESTQ(left, left)
	JZ(LabelRef(done))
	body([]span{{isa: s, index: index, mask: s.firstLanes(left)}})
	Label(done)
}

// each covers n values, one vector at a time.
func (s isa) each(n Register, body func(span)) {
	s.blocks(n, []int{1}, func(spans []span) { body(spans[0]) })
}

// firstLanes returns a mask of the first count lanes.
func (s isa) firstLanes(count GPVirtual) Register {
	limit := s.vector()
	if s == avx512 {
		mask := K()
		VPBROADCASTD(count.As32(), limit)
		VPCMPGTD(laneNumbers(), limit, mask)
		return mask
	}
	VMOVQ(count, limit.AsX())
	VPBROADCASTD(limit.AsX(), limit)
	VPCMPGTD(laneNumbers(), limit, limit)
	return limit
}

// repeat emits body for i from 0 to n-1, where n is at least 1.
func repeat(n Op, body func(i Register)) {
	i, top := GP64(), newLabel()
	XORQ(i, i)
	Label(top)
	body(i)
	INCQ(i)
	CMPQ(i, n)
	JL(LabelRef(top))
}
