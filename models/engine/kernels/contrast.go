package kernels

// ContrastRows is the number of rows that Contrast takes at once.
const ContrastRows = 6

// ContrastLabels is, for each row, the label (0 or 1) and the learning rate. The last two are padding.
type ContrastLabels struct{ Labels, Rates [8]float32 }

// Contrast is one step of logistic regression between x and some rows of table, as in word2vec's negative sampling.
// With g[i] = Rates[i] * (Labels[i] - sigmoid(x . row i)), it adds g[i] times row i to step, and g[i] times x to
// row i. step may be x itself. The caller must check the row numbers.
func Contrast(step, x []float32, table *Matrix, rows *[ContrastRows]int32, labels *ContrastLabels) {
	active.contrast(step[:table.Cols], x[:table.Cols], table.Data, table.Stride, rows, &labels.Labels, &labels.Rates)
}

func contrastGo(step, x, table []float32, stride int, rows *[ContrastRows]int32, labels, rates *[8]float32) {
	var g [ContrastRows]float32
	for i, row := range rows {
		g[i] = rates[i] * (labels[i] - (0.5 + 0.5*tanh(0.5*dotGo(x, table[int(row)*stride:][:len(x)]))))
	}
	for j, value := range x {
		sum := step[j]
		for i, row := range rows {
			weight := &table[int(row)*stride+j]
			sum += g[i] * *weight
			*weight += g[i] * value
		}
		step[j] = sum
	}
}

// Prefetch starts to bring rows of table into the cache, to be written: a row that another core holds then takes one
// exchange with it, and not a second at the first write. It changes nothing.
func Prefetch(table *Matrix, rows []int32) {
	if len(rows) > 0 && active.prefetch != nil {
		active.prefetch(table.Data, table.Stride, rows)
	}
}
