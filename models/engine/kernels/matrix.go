package kernels

// Matrix is a view of row-major values.
type Matrix struct {
	Data       []float32
	Rows, Cols int
	Stride     int // values from the start of one row to the next
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return Dense(Table[float32](rows*cols), rows, cols) }

// Dense views the first rows*cols values of data as a matrix.
func Dense(data []float32, rows, cols int) Matrix { return Matrix{data[:rows*cols], rows, cols, cols} }

// Resize makes m a dense matrix of that shape, in its own memory if there is room. Its values are then arbitrary.
func (m *Matrix) Resize(rows, cols int) {
	if n := rows * cols; n > cap(m.Data) {
		m.Data = Table[float32]((n + n/4 + 1023) &^ 1023) // whole pages are aligned to cache lines
	}
	*m = Dense(m.Data, rows, cols)
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// RowRange views rows from to to-1.
func (m Matrix) RowRange(from, to int) Matrix { return m.view(from, to, 0, m.Cols) }

// ColRange views columns from to to-1.
func (m Matrix) ColRange(from, to int) Matrix { return m.view(0, m.Rows, from, to) }

func (m Matrix) view(top, bottom, left, right int) Matrix {
	if top == bottom || left == right {
		return Matrix{nil, bottom - top, right - left, 0}
	}
	return Matrix{m.Data[top*m.Stride+left : (bottom-1)*m.Stride+right], bottom - top, right - left, m.Stride}
}

// Operand is a factor of a product: a matrix, or its transpose.
type Operand struct {
	stored     Matrix
	transposed bool
}

// N returns m as a factor, not transposed.
func (m Matrix) N() Operand { return Operand{m, false} }

// T returns the transpose of m as a factor.
func (m Matrix) T() Operand { return Operand{m, true} }

// Shape returns the numbers of rows and columns of the factor.
func (o Operand) Shape() (rows, cols int) {
	if o.transposed {
		return o.stored.Cols, o.stored.Rows
	}
	return o.stored.Rows, o.stored.Cols
}

// steps returns the distances in memory from a value to the one below it, and to the one on its right.
func (o Operand) steps() (down, across int) {
	if o.transposed {
		return 1, o.stored.Stride
	}
	return o.stored.Stride, 1
}

func (o Operand) flipped() Operand { return Operand{o.stored, !o.transposed} }

// RowRange views rows from to to-1 of the factor.
func (o Operand) RowRange(from, to int) Operand {
	if o.transposed {
		return o.stored.ColRange(from, to).T()
	}
	return o.stored.RowRange(from, to).N()
}

// ColRange views columns from to to-1 of the factor.
func (o Operand) ColRange(from, to int) Operand { return o.flipped().RowRange(from, to).flipped() }

func copyMatrix(dst, src Matrix) {
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

// Transpose writes the transpose of src to the top left of dst.
func Transpose(dst, src Matrix) {
	cols := 0
	if src.Rows >= 8 {
		cols = src.Cols &^ 7
	}
	for i := 0; i < src.Rows && cols > 0; i += 8 {
		top := min(i, src.Rows-8) // The last block may overlap the one before it.
		active.transpose8(dst.Data[top:], dst.Stride, src.Data[top*src.Stride:], src.Stride, cols/8)
	}
	for i := 0; i < src.Rows && cols < src.Cols; i++ {
		for j, value := range src.Row(i)[cols:] {
			dst.Data[(cols+j)*dst.Stride+i] = value
		}
	}
}

func transpose8Go(dst []float32, dstStride int, src []float32, srcStride, blocks int) {
	for i := range 8 {
		for j, v := range src[i*srcStride:][:8*blocks] {
			dst[j*dstStride+i] = v
		}
	}
}
