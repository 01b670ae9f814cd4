package kernels

import "math"

// Packed is the right factor of a product, cut into panels of columns that are each contiguous.
// The zero value is ready for Pack. Goroutines may share one that is no longer being packed.
type Packed struct {
	rows, cols int
	format     *format
	words      int     // in a column
	height     int     // of a panel: the words, and for integers a row of scales and a row of offsets
	panels     Matrix  // (panels*height, active.panel)
	lowest     float32 // of the left factors; 0 if unknown
	encoder
}

// Pack copies b, which has at least one row, into p.
func (p *Packed) Pack(b Operand, precision Precision) { p.PackAbove(b, precision, 0) }

// PackAbove is Pack for left factors that are not transposed, and have no value under lowest, which is a little below 0.
// Their 8 bits are then spent on the positive side.
func (p *Packed) PackAbove(b Operand, precision Precision, lowest float32) {
	p.rows, p.cols = b.Shape()
	p.lowest = lowest
	p.format = &active.formats[precision]
	p.words = p.format.words(p.rows)
	if p.height = p.words; p.format.integer {
		p.height += 2
	}
	width := active.panel
	p.panels.Resize((p.cols+width-1)/width*p.height, width)
	if p.cols%width != 0 {
		clear(p.panel(p.cols / width * width).Data)
	}
	if b.transposed {
		p.packColumns(b.stored)
	} else {
		p.packRows(b.stored)
	}
	if p.format.isBytes() {
		p.setOffsets()
	}
}

// packColumns takes each row of b as a column.
func (p *Packed) packColumns(b Matrix) {
	for left := 0; left < p.cols; left += active.panel {
		part := b.RowRange(left, min(left+active.panel, p.cols))
		if p.format.terms > 1 {
			part = p.across(p.format, part, 0, p.format.signs(false))
		}
		Transpose(p.panel(left), part)
	}
}

func (p *Packed) packRows(b Matrix) {
	if p.format.terms == 1 {
		for k := range b.Rows {
			p.setRow(k, b.Row(k))
		}
		return
	}
	scales := p.down(p.format, p.panels.Data, active.panel, (p.height-1)*active.panel, b, p.format.signs(false))
	if p.format.integer {
		p.setRow(p.words, scales)
	}
}

// setRow deals values out to row k of the panels.
func (p *Packed) setRow(k int, values []float32) {
	width := active.panel
	for left := 0; left < p.cols; left += width {
		copy(p.panels.Data[left*p.height+k*width:][:width], values[left:])
	}
}

// setOffsets finds the sums that cancel the number which makes a left factor's bytes unsigned: minus the product with a
// row of zeros, before it is scaled.
func (p *Packed) setOffsets() {
	p.padded.Resize(1, p.words+1)
	p.columns.Resize(1, active.panel)
	zeros, saved := p.padded.Data, p.columns.Data
	for k := range p.words {
		zeros[k] = math.Float32frombits(0x01010101 * uint32(p.format.rounding(p.rows, p.lowest).zero))
	}
	zeros[p.words] = -1
	for left := 0; left < p.cols; left += active.panel {
		panel := p.panel(left)
		scales, offsets := panel.Row(p.words), panel.Row(p.words+1)
		copy(saved, scales)
		clear(scales) // One may be NaN.
		Affine(scales, 0, 1)
		clear(offsets)
		p.format.tiles[0](offsets, 0, zeros, 0, 1, panel.Data, active.panel, p.words, nil, 0)
		copy(scales, saved)
	}
}

// panel returns the panel that starts at column left.
func (p *Packed) panel(left int) Matrix {
	return Dense(p.panels.Data[left*p.height:], p.height, active.panel)
}
