package kernels

import "fmt"

const (
	tileRows   = 6
	blockRows  = 16 * tileRows // rows of a that meet every panel while they are in cache
	blockDepth = 256           // terms of each sum that Product takes at a time
	plainPanel = 4
)

// tile sets a few rows and one panel's columns of c to a times b, plus start unless that is empty. start may be c.
// Value (i, k) of a is a[i*aRow+k*aCol]. Both factors are in one format, and depth counts its words.
type tile func(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

// tiles has one tile for each number of rows, from 1.
type tiles [tileRows]tile

// Multiplier holds one goroutine's scratch space for matrix products. The zero value is ready.
type Multiplier struct {
	encoder
	edge   Matrix
	packed Packed
}

// Product adds a times b to c, or with add false sets c to it. The factors' shared dimension must not be empty.
func (m *Multiplier) Product(c Matrix, a, b Operand, precision Precision, add bool) {
	depth, _ := b.Shape()
	for from := 0; from < depth; from += blockDepth {
		to := min(from+blockDepth, depth)
		m.packed.Pack(b.RowRange(from, to), precision)
		m.Mul(c, a.ColRange(from, to), &m.packed, add || from > 0)
	}
}

// Mul is Product with a right factor that is already packed.
func (m *Multiplier) Mul(c Matrix, a Operand, b *Packed, add bool) { m.mul(c, a, b, startOf(c, add)) }

// MulBias sets c to a times b, plus bias in every row.
func (m *Multiplier) MulBias(c Matrix, a Operand, b *Packed, bias []float32) {
	m.mul(c, a, b, Matrix{Data: bias[:c.Cols], Rows: c.Rows, Cols: c.Cols})
}

// startOf returns what is added to a product that goes into c.
func startOf(c Matrix, add bool) Matrix {
	if add {
		return c
	}
	return Matrix{}
}

// corner returns the values from row top and column left on, or none if m is empty.
func (m Matrix) corner(top, left int) Matrix {
	if m.Data != nil {
		m.Data, m.Rows, m.Cols = m.Data[top*m.Stride+left:], m.Rows-top, m.Cols-left
	}
	return m
}

func (m *Multiplier) mul(c Matrix, a Operand, b *Packed, start Matrix) {
	if rows, cols := a.Shape(); rows != c.Rows || cols != b.rows || b.cols != c.Cols {
		panic(fmt.Sprintf("kernels: (%d, %d) times (%d, %d) into (%d, %d)", rows, cols, b.rows, b.cols, c.Rows, c.Cols))
	}
	for top := 0; top < c.Rows; top += blockRows {
		bottom := min(top+blockRows, c.Rows)
		block := a.RowRange(top, bottom)
		if b.format.terms > 1 {
			block = m.leftFactor(b.format, block, b.lowest)
		}
		for left := 0; left < c.Cols; left += active.panel {
			part, first := c.view(top, bottom, left, min(left+active.panel, c.Cols)), start.corner(top, left)
			panel := b.panel(left).RowRange(0, b.words)
			if part.Cols == active.panel {
				b.format.tiles.mul(part, block, panel, first)
				continue
			}
			m.edge.Resize(part.Rows, active.panel)
			if first.Data != nil {
				clear(m.edge.Data)
				copyMatrix(m.edge, first.RowRange(0, part.Rows))
			}
			b.format.tiles.mul(m.edge, block, panel, startOf(m.edge, first.Data != nil))
			copyMatrix(part, m.edge.ColRange(0, part.Cols))
		}
	}
}

// mul covers the rows of c, which has as many columns as the tiles. Both factors are in their format.
func (t *tiles) mul(c Matrix, a Operand, b, start Matrix) {
	aRow, aCol := a.steps()
	for i := 0; i < c.Rows; {
		rows := min(c.Rows-i, tileRows)
		if left := c.Rows - i; left > tileRows && left < tileRows+3 {
			rows = 4 // A last tile of one or two rows would wait on its own sums.
		}
		t[rows-1](c.Data[i*c.Stride:], c.Stride, a.stored.Data[i*aRow:], aRow, aCol, b.Data, b.Stride, b.Rows,
			start.Data[i*start.Stride:], start.Stride)
		i += rows
	}
}

// strip is float32 tiles of some width.
type strip struct {
	cols  int
	tiles tiles
}

// MulUnpacked is Product in float32 for factors so small that packing would take longer than multiplying.
func MulUnpacked(c Matrix, a Operand, b Matrix, add bool) {
	left := 0
	for s := range active.strips {
		for strip := &active.strips[s]; left+strip.cols <= c.Cols; left += strip.cols {
			part := c.corner(0, left)
			strip.tiles.mul(part, a, b.corner(0, left), startOf(part, add))
		}
	}
	aRow, aCol := a.steps()
	for i := 0; i < c.Rows && left < c.Cols; i++ {
		rest := c.Row(i)[left:]
		if !add {
			clear(rest)
		}
		for k := range b.Rows {
			Axpy(a.stored.Data[i*aRow+k*aCol], b.Row(k)[left:], rest)
		}
	}
}

func plainTiles() (tiles tiles) {
	for last := range tiles {
		tiles[last] = func(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, step int) {
			for i := range last + 1 {
				var sums [plainPanel]float32
				copy(sums[:], start[i*step:])
				*(*[plainPanel]float32)(c[i*cRow:]) = tileRowGo(sums, a[i*aRow:], aCol, b, bRow, depth)
			}
		}
	}
	return tiles
}

func tileRowGo(start [plainPanel]float32, a []float32, aCol int, b []float32, bRow, depth int) [plainPanel]float32 {
	c0, c1, c2, c3 := start[0], start[1], start[2], start[3]
	for k := range depth {
		v, row := a[k*aCol], (*[plainPanel]float32)(b[k*bRow:])
		c0, c1, c2, c3 = c0+v*row[0], c1+v*row[1], c2+v*row[2], c3+v*row[3]
	}
	return [plainPanel]float32{c0, c1, c2, c3}
}
