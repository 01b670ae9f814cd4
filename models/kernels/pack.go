package kernels

import "math"

// Precision says how exact the factors of a product must stay. Sums are always float32.
type Precision bool

const (
	// Full multiplies float32 values.
	Full Precision = false
	// Fast rounds the factors to bfloat16 (8 significant bits) on processors that multiply those natively.
	Fast Precision = true
)

// Packed is the right factor of a product, cut into panels of columns that are each contiguous.
// The zero value is ready for Pack. Goroutines may share one that is no longer being packed.
type Packed struct {
	rows, cols int
	depth      int // rows of a panel: half of rows if paired
	paired     bool
	panels     Matrix // (panels*depth, active.panel)
	pairs      Matrix // scratch
}

// Pack copies b, which has at least one row, into p.
func (p *Packed) Pack(b Operand, precision Precision) {
	p.rows, p.cols = b.Shape()
	p.depth, p.paired = p.rows, precision == Fast && active.pairTiles[0] != nil
	if p.paired {
		p.depth = (p.rows + 1) / 2
	}
	width := active.panel
	p.panels.Resize((p.cols+width-1)/width*p.depth, width)
	if p.cols%width != 0 {
		clear(p.panel(p.cols / width * width).Data)
	}
	if !b.transposed {
		p.packRows(b.stored)
		return
	}
	for left := 0; left < p.cols; left += width {
		part := b.stored.RowRange(left, min(left+width, p.cols))
		if p.paired {
			part = pairColumns(&p.pairs, part)
		}
		transpose(p.panel(left), part)
	}
}

// packRows reads b along its rows: going down a panel of a wide matrix would miss the cache at every row.
func (p *Packed) packRows(b Matrix) {
	width := active.panel
	for k := range p.depth {
		low, high := b.Row(k), []float32(nil)
		if p.paired {
			high = partner(&p.pairs, b, k)
		}
		for left := 0; left < p.cols; left += width {
			dst := p.panels.Data[left*p.depth+k*width:][:min(width, p.cols-left)]
			if p.paired {
				active.pair(dst, low[left:], high[left:])
			} else {
				copy(dst, low[left:])
			}
		}
	}
}

// panel returns the panel that starts at column left.
func (p *Packed) panel(left int) Matrix {
	return Dense(p.panels.Data[left*p.depth:], p.depth, active.panel)
}

// A bfloat16 product takes two terms of each sum in one 32-bit word. Any two will do, as long as both factors agree:
// pairing term k with term k+half lets one contiguous kernel serve rows and columns alike.

// partner returns the row that is paired with row k of m. Past the last it is zeros, in scratch.
func partner(scratch *Matrix, m Matrix, k int) []float32 {
	if k += (m.Rows + 1) / 2; k < m.Rows {
		return m.Row(k)
	}
	scratch.Resize(1, m.Cols)
	clear(scratch.Data)
	return scratch.Data
}

// pairColumns returns, in scratch, the left half of src paired with its right half.
func pairColumns(scratch *Matrix, src Matrix) Matrix {
	half := (src.Cols + 1) / 2
	scratch.Resize(src.Rows, half)
	for i := range src.Rows {
		dst, row := scratch.Row(i), src.Row(i)
		active.pair(dst[:src.Cols/2], row, row[half:])
		if src.Cols%2 == 1 {
			dst[half-1] = pairOf(row[half-1], 0)
		}
	}
	return *scratch
}

func pairGo(dst, low, high []float32) {
	for i := range dst {
		dst[i] = pairOf(low[i], high[i])
	}
}

func pairOf(low, high float32) float32 {
	return math.Float32frombits(uint32(ToBfloat16(low)) | uint32(ToBfloat16(high))<<16)
}

// ToBfloat16 returns the upper half of the bits of x, rounded.
func ToBfloat16(x float32) uint16 { return uint16((math.Float32bits(x) + 0x8000) >> 16) }

// FromBfloat16 undoes ToBfloat16.
func FromBfloat16(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }
