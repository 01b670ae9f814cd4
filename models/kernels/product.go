package kernels

import "fmt"

const (
	tileRows   = 6
	blockRows  = 16 * tileRows // rows of a that meet every panel while they are in cache
	blockDepth = 256           // terms of each sum that Product takes at a time
	plainPanel = 4
)

// tile sets, or adds to, a few rows and one panel's columns of c. Value (i, k) of a is a[i*aRow+k*aCol].
// Both factors are in one format, and depth counts its words.
type tile func(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, depth int, add bool)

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
func (m *Multiplier) Mul(c Matrix, a Operand, b *Packed, add bool) {
	if rows, cols := a.Shape(); rows != c.Rows || cols != b.rows || b.cols != c.Cols {
		panic(fmt.Sprintf("kernels: (%d, %d) times (%d, %d) into (%d, %d)", rows, cols, b.rows, b.cols, c.Rows, c.Cols))
	}
	for top := 0; top < c.Rows; top += blockRows {
		bottom := min(top+blockRows, c.Rows)
		block := a.RowRange(top, bottom)
		if b.format.terms > 1 {
			block = m.leftFactor(b.format, block)
		}
		for left := 0; left < c.Cols; left += active.panel {
			part := c.view(top, bottom, left, min(left+active.panel, c.Cols))
			if part.Cols == active.panel {
				b.mulPanel(part, block, left, add)
				continue
			}
			m.edge.Resize(part.Rows, active.panel)
			if add {
				clear(m.edge.Data)
				copyMatrix(m.edge, part)
			}
			b.mulPanel(m.edge, block, left, add)
			copyMatrix(part, m.edge.ColRange(0, part.Cols))
		}
	}
}

// mulPanel multiplies a, which is encoded, by the panel that starts at column left.
func (p *Packed) mulPanel(c Matrix, a Operand, left int, add bool) {
	tiles, panel := &p.format.tiles, p.panel(left).Data
	aRow, aCol := a.stored.Stride, 1
	if a.transposed {
		aRow, aCol = aCol, aRow
	}
	for i := 0; i < c.Rows; {
		rows := min(c.Rows-i, tileRows)
		if left := c.Rows - i; left > tileRows && left < tileRows+3 {
			rows = 4 // A last tile of one or two rows would wait on its own sums.
		}
		tiles[rows-1](c.Data[i*c.Stride:], c.Stride, a.stored.Data[i*aRow:], aRow, aCol, panel, p.words, add)
		i += rows
	}
}

func plainTiles() (tiles tiles) {
	for last := range tiles {
		tiles[last] = func(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, depth int, add bool) {
			for i := range last + 1 {
				tileRowGo((*[plainPanel]float32)(c[i*cRow:]), a[i*aRow:], aCol, b[:depth*plainPanel], add)
			}
		}
	}
	return tiles
}

func tileRowGo(c *[plainPanel]float32, a []float32, aCol int, b []float32, add bool) {
	var c0, c1, c2, c3 float32
	if add {
		c0, c1, c2, c3 = c[0], c[1], c[2], c[3]
	}
	for k := 0; len(b) >= plainPanel; k, b = k+aCol, b[plainPanel:] {
		v := a[k]
		c0, c1, c2, c3 = c0+v*b[0], c1+v*b[1], c2+v*b[2], c3+v*b[3]
	}
	*c = [plainPanel]float32{c0, c1, c2, c3}
}
