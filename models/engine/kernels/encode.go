package kernels

import "math"

// Precision says how exact the factors of a product must stay. A processor that would gain nothing keeps more.
type Precision int

const (
	// Full multiplies float32 values.
	Full Precision = iota
	// Fast rounds the factors to bfloat16, or else to integers of about 12 bits.
	Fast
	// Coarse rounds the factors to integers of 8 bits.
	Coarse
	precisions
)

// format is how the factors of a product are held and multiplied.
//
// A 32-bit word holds a few terms of one sum. Any will do, as long as both factors agree: with n words, word k has
// terms k, k+n, k+2n..., which lets contiguous loads serve rows and columns alike.
//
// Integers are scaled by the greatest magnitude in their own row of the left factor, or column of the right one, as in
// Dettmers et al., "LLM.int8()" (2022). So no value of a product depends on other rows or columns. A row's or a
// column's scale follows its last word.
type format struct {
	terms   int // in a word; with 1 the factors are used as they are
	integer bool
	tiles   tiles
	// across encodes rows of terms*words values. Integers follow a rounding, and then have the bits of signs flipped.
	across func(dst []float32, dstStride int, src []float32, srcStride, rows, words int, limit, floor, zero float32, signs uint32)
	// down makes a word of each column of a few rows, times its gain. It skips some of dst after each panel's width.
	down func(dst []float32, skip int, src []float32, termStride int, gains []float32, signs uint32)
}

func onlyFloats(t tiles) [precisions]format {
	floats := format{terms: 1, tiles: t}
	return [precisions]format{floats, floats, floats}
}

// isBytes reports whether the terms have 8 bits. The processor then wants those of the left factor unsigned.
func (f *format) isBytes() bool { return f.terms == 4 }

func (f *format) words(depth int) int { return (depth + f.terms - 1) / f.terms }

// limit is the integer that stands for the greatest magnitude. No sum of depth products overflows 32 bits.
func (f *format) limit(depth int) float32 {
	return float32(min(int(math.Sqrt(math.MaxInt32/float64(depth))), 1<<(32/f.terms-1)-1))
}

// rounding maps the values of a row to unsigned integers.
type rounding struct {
	zero  float32 // stands for 0
	limit float32 // is added for the greatest magnitude
	floor float32 // is taken for the greatest magnitude if that is less
}

// rounding returns that of rows of depth values, none of which is under lowest. With lowest 0, nothing is known of them.
func (f *format) rounding(depth int, lowest float32) rounding {
	const lowZero, maxByte = 24, 255
	if f.isBytes() && lowest < 0 && depth <= math.MaxInt32/(maxByte*maxByte) {
		return rounding{lowZero, maxByte - lowZero, -lowest * (maxByte - lowZero) / lowZero}
	}
	return rounding{float32(int64(1) << (32/f.terms - 1)), f.limit(depth), 1e-20}
}

// signs has the highest bit of each term that must be signed.
func (f *format) signs(left bool) uint32 {
	switch {
	case !f.isBytes():
		return 0x80008000
	case left:
		return 0
	}
	return 0x80808080
}

// encoder is the scratch space in which factors are rounded.
type encoder struct {
	encoded, padded Matrix
	columns         Matrix // the gain of each, and its scale
}

// leftFactor returns a in a format, valid until the encoder's next use.
func (e *encoder) leftFactor(f *format, a Operand, lowest float32) Operand {
	if !a.transposed {
		return e.across(f, a.stored, lowest, f.signs(true)).N()
	}
	words := f.words(a.stored.Rows)
	e.encoded.Resize(words+1, a.stored.Cols)
	copy(e.encoded.Row(words), e.down(f, e.encoded.Data, e.encoded.Stride, 0, a.stored, f.signs(true)))
	return e.encoded.T()
}

// across encodes each row of src. The result has a last column for the scales, if the format has any.
func (e *encoder) across(f *format, src Matrix, lowest float32, signs uint32) Matrix {
	const lineValues = 16
	words, r := f.words(src.Cols), f.rounding(src.Cols, lowest)
	if words*f.terms != src.Cols {
		e.padded.Resize(src.Rows, words*f.terms)
		clear(e.padded.Data)
		copyMatrix(e.padded, src)
		src = e.padded
	}
	cols := words
	if f.integer {
		cols++
	}
	e.encoded.Resize(src.Rows, (cols+lineValues-1)/lineValues*lineValues)
	f.across(e.encoded.Data, e.encoded.Stride, src.Data, src.Stride, src.Rows, words, r.limit, r.floor, r.zero, signs)
	return e.encoded.ColRange(0, cols)
}

// down encodes each column of src, with its word k in dst[k*stride:], and returns their scales.
// It reads along the rows: going down a panel of a wide matrix would miss the cache at every row.
func (e *encoder) down(f *format, dst []float32, stride, skip int, src Matrix, signs uint32) (scales []float32) {
	e.columns.Resize(2, src.Cols)
	gains, scales := e.columns.Row(0), e.columns.Row(1)
	if f.integer {
		active.peaks(gains, scales, src.Data, src.Stride, src.Rows, f.limit(src.Rows))
	}
	words := f.words(src.Rows)
	for k := range words {
		if k+(f.terms-1)*words < src.Rows {
			f.down(dst[k*stride:], skip, src.Data[k*src.Stride:], words*src.Stride, gains, signs)
			continue
		}
		e.padded.Resize(f.terms, src.Cols)
		clear(e.padded.Data)
		for row := k; row < src.Rows; row += words {
			copy(e.padded.Row(row/words), src.Row(row))
		}
		f.down(dst[k*stride:], skip, e.padded.Data, e.padded.Stride, gains, signs)
	}
	return scales
}
