package kernels

// The kernels here read rows of a table by number. The assembly does not check the numbers: the caller must.

// Gather adds to x the sum of weights[i] times row rows[i] of table, whose rows are as long as x.
func Gather(x []float32, table Matrix, rows []int32, weights []float32) {
	if len(rows) > 0 {
		active.gather(x[:table.Cols], table.Data, table.Stride, rows, weights[:len(rows)])
	}
}

func gatherGo(x, table []float32, stride int, rows []int32, weights []float32) {
	for i, row := range rows {
		axpyGo(weights[i], table[int(row)*stride:][:len(x)], x)
	}
}

// Scatter adds weights[i] times x to row rows[i] of table, for each i in turn.
func Scatter(x []float32, table Matrix, rows []int32, weights []float32) {
	if len(rows) > 0 {
		active.scatter(x[:table.Cols], table.Data, table.Stride, rows, weights[:len(rows)])
	}
}

func scatterGo(x, table []float32, stride int, rows []int32, weights []float32) {
	for i, row := range rows {
		axpyGo(weights[i], x, table[int(row)*stride:])
	}
}

// WindowMax is a convolution followed by a maximum over time, given each token's product with each tap of the filters.
//
// table is (tokens, width*F), with F = len(best); rows is a text of at least width tokens. The window at t scores
// the sum over k of table[rows[t+k], k*F+f]. best[f] gets the highest score, and where[f] the first t that has it.
func WindowMax(best []float32, where []int32, table Matrix, rows []int32) {
	width := table.Cols / len(best)
	_ = rows[width-1]
	active.windowMax(best, where[:len(best)], table.Data, table.Stride, rows, width)
}

func windowMaxGo(best []float32, where []int32, table []float32, stride int, rows []int32, width int) {
	for f := range best {
		best[f], where[f] = -3e38, 0
	}
	for t := range len(rows) - width + 1 {
		for f := range best {
			var sum float32
			for k, row := range rows[t : t+width] {
				sum += table[int(row)*stride+k*len(best)+f]
			}
			if sum > best[f] {
				best[f], where[f] = sum, int32(t)
			}
		}
	}
}
