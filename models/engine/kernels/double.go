package kernels

const doubleRows = 6

// doubleTile adds to doubleRows rows and doubleColumns columns of c, as AddProduct64 does.
type doubleTile func(c []float64, cRow int, a []float64, aRow int, b []float64, bRow, depth int)

// AddProduct64 adds aᵀ·b to c in float64, where a is (depth, rows), b is (depth, columns) and c is (rows, columns).
// Each slice comes with the distance between its rows. It packs nothing, so it suits a depth of a few dozen.
// Unlike the float32 kernels, it rounds a value differently at the edge of c than within.
func AddProduct64(rows, columns, depth int, a []float64, aRow int, b []float64, bRow int, c []float64, cRow int) {
	if rows == 0 || columns == 0 || depth == 0 {
		return
	}
	_, _, _ = a[(depth-1)*aRow+rows-1], b[(depth-1)*bRow+columns-1], c[(rows-1)*cRow+columns-1]
	tiledRows, tiledColumns := 0, 0
	if active.double != nil {
		tiledRows, tiledColumns = rows-rows%doubleRows, columns-columns%active.doubleColumns
	}
	for j := 0; j < tiledColumns; j += active.doubleColumns {
		for i := 0; i < tiledRows; i += doubleRows {
			active.double(c[i*cRow+j:], cRow, a[i:], aRow, b[j:], bRow, depth)
		}
	}
	if tiledColumns < columns {
		addProduct64Go(tiledRows, columns-tiledColumns, depth, a, aRow, b[tiledColumns:], bRow, c[tiledColumns:], cRow)
	}
	if tiledRows < rows {
		addProduct64Go(rows-tiledRows, columns, depth, a[tiledRows:], aRow, b, bRow, c[tiledRows*cRow:], cRow)
	}
}

func addProduct64Go(rows, columns, depth int, a []float64, aRow int, b []float64, bRow int, c []float64, cRow int) {
	for i := range rows {
		sums, k := c[i*cRow:][:columns], 0
		for ; k+4 <= depth; k += 4 {
			a0, a1, a2, a3 := a[k*aRow+i], a[(k+1)*aRow+i], a[(k+2)*aRow+i], a[(k+3)*aRow+i]
			b0, b1, b2, b3 := b[k*bRow:][:columns], b[(k+1)*bRow:][:columns], b[(k+2)*bRow:][:columns], b[(k+3)*bRow:][:columns]
			for j := range sums {
				sums[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < depth; k++ {
			for j, value := range b[k*bRow:][:columns] {
				sums[j] += a[k*aRow+i] * value
			}
		}
	}
}
