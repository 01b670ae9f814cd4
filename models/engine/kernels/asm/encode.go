package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// encoding is how a 32-bit word holds the terms of a product's sums.
type encoding struct {
	name    string
	terms   int
	integer bool
}

var (
	floats    = encoding{"float", 1, false}
	bfloat16s = encoding{"bfloat16", 2, false}
	int16s    = encoding{"int16", 2, true}
	int8s     = encoding{"int8", 4, true}
)

func encodeKernels(s isa) {
	for _, e := range map[isa][]encoding{avx2: {int16s}, avx512: {int16s, int8s, bfloat16s}}[s] {
		s.function(e.name+"Across",
			"(dst []float32, dstStride int, src []float32, srcStride, rows, words int, limit, floor, zero float32, signs uint32)",
			func() { s.across(e) })
		s.function(e.name+"Down", "(dst []float32, skip int, src []float32, termStride int, gains []float32, signs uint32)",
			func() { s.down(e) })
	}
	s.function("peaks", "(gains, scales, src []float32, stride, rows int, limit float32)", s.peaks)
}

// joiner returns a function that rounds vectors of terms, times gain if they become integers, into one of words.
// zero gives the unsigned integer that stands for 0.
func (s isa) joiner(e encoding, zero func() VecVirtual) func(terms []VecVirtual, gain VecVirtual) VecVirtual {
	if !e.integer {
		half, upper := s.bits(0x8000), s.bits(0xffff0000)
		return func(terms []VecVirtual, _ VecVirtual) VecVirtual {
			low, high := s.apply(VPADDD, terms[0], half), s.apply(VPADDD, terms[1], half)
			return s.apply(VORPS, s.apply(VPSRLD, low, U8(16)), s.apply(VANDPS, high, upper))
		}
	}
	// Adding a float whose last place is 1 leaves the rounded term, made unsigned, in the low bits.
	const wholeNumbers = 1 << 23
	bits, exponents := 32/e.terms, uint32(0)
	for t := range e.terms {
		exponents += math.Float32bits(wholeNumbers) << (bits * t)
	}
	magic, excess, signs := s.add(s.constant(wholeNumbers), zero()), s.bits(exponents), s.scalar("signs")
	return func(terms []VecVirtual, gain VecVirtual) VecVirtual {
		for t, term := range terms {
			VFMADD213PS(magic, gain, term)
			if t > 0 {
				VPADDD(s.apply(VPSLLD, term, U8(bits*t)), terms[0], terms[0])
			}
		}
		return s.apply(VXORPS, s.apply(VPSUBD, terms[0], excess), signs)
	}
}

// termRows returns the addresses of a word's terms, which lie stride values apart.
func termRows(e encoding, first, stride Register) []Register {
	rows := []Register{first}
	for t := 1; t < e.terms; t++ {
		rows = append(rows, GP64())
		LEAQ(Mem{Base: rows[t-1], Index: stride, Scale: 4}, rows[t])
	}
	return rows
}

func (p span) loadEach(slices []Register) (vectors []VecVirtual) {
	for _, slice := range slices {
		vectors = append(vectors, p.load(slice))
	}
	return vectors
}

// minPeak keeps the gain of a row of zeros finite.
const minPeak = 1e-20

// raise lifts peak to the magnitude of x. It compares them as integers, among which NaN is the greatest.
func (s isa) raise(peak, x, magnitude VecVirtual) {
	VPMAXSD(s.apply(VANDPS, x, magnitude), peak, peak)
}

// across encodes each row of src on its own, and puts its scale after its words.
func (s isa) across(e encoding) {
	dst, dstStride, srcStride, words := base("dst"), byteStride("dstStride"), byteStride("srcStride"), integer("words")
	terms, join := termRows(e, base("src"), words), s.joiner(e, func() VecVirtual { return s.scalar("zero") })
	repeat(integer("rows"), func(Register) {
		var gain VecVirtual
		if e.integer {
			peak, magnitude, limit := s.scalar("floor"), s.bits(math.MaxInt32), s.scalar("limit")
			s.each(words, func(p span) {
				values := p.loadEach(terms)
				VANDPS(magnitude, values[0], values[0])
				for _, x := range values[1:] {
					s.raise(values[0], x, magnitude)
				}
				VPMAXSD(values[0], peak, peak)
			})
			highest, quotient := s.highest(peak), XMM()
			VDIVSS(highest, limit.AsX(), quotient)
			gain = s.broadcast(quotient)
			VDIVSS(limit.AsX(), highest, quotient)
			VMOVSS(quotient, Mem{Base: dst, Index: words, Scale: 4})
		}
		s.each(words, func(p span) { p.store(join(p.loadEach(terms), gain), dst) })
		ADDQ(dstStride, dst)
		for _, term := range terms {
			ADDQ(srcStride, term)
		}
	})
}

// highest returns the greatest integer of a vector, in the lowest lane.
func (s isa) highest(v VecVirtual) Register {
	if s == avx512 {
		upper := YMM()
		VEXTRACTF64X4(U8(1), v, upper)
		VPMAXSD(upper, v.AsY(), v.AsY())
	}
	best, other := XMM(), XMM()
	VEXTRACTF128(U8(1), v.AsY(), best)
	VPMAXSD(v.AsX(), best, best)
	for _, order := range []U8{0x4e, 0xb1} {
		VPSHUFD(order, best, other)
		VPMAXSD(other, best, best)
	}
	return best
}

// down encodes one word for each column of a few rows, and leaves a gap after each panel's width of them.
func (s isa) down(e encoding) {
	dst, skip, gains := base("dst"), byteStride("skip"), base("gains")
	terms := termRows(e, base("src"), integer("termStride"))
	join := s.joiner(e, func() VecVirtual { return s.constant(float32(int(1) << (32/e.terms - 1))) })
	s.blocks(length("gains"), []int{s.panelVectors(), 1}, func(spans []span) {
		for _, p := range spans {
			var gain VecVirtual
			if e.integer {
				gain = p.load(gains)
			}
			p.store(join(p.loadEach(terms), gain), dst)
		}
		if len(spans) > 1 {
			ADDQ(skip, dst)
		}
	})
}

func (s isa) peaks() {
	gains, scales, stride, rows := base("gains"), base("scales"), byteStride("stride"), integer("rows")
	magnitude, limit := s.bits(math.MaxInt32), s.scalar("limit")
	s.blocks(length("gains"), []int{8, 1}, func(spans []span) {
		var peaks []VecVirtual
		for range spans {
			peaks = append(peaks, s.constant(minPeak))
		}
		row := base("src")
		repeat(rows, func(Register) {
			for i, p := range spans {
				s.raise(peaks[i], p.load(row), magnitude)
			}
			ADDQ(stride, row)
		})
		for i, p := range spans {
			p.store(s.div(limit, peaks[i]), gains)
			p.store(s.div(peaks[i], limit), scales)
		}
	})
}
