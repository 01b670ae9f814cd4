package mixed

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// partRows is a chunk's rows of one part of the design, in sparse form.
type partRows struct {
	levels  []int32
	entries []entries // one for each term
}

// entries has, for each row, the one value that a term gives it and the column of that value.
type entries struct {
	columns []int32
	values  []float64
}

// designRows is a chunk's rows of every part, in the order of design.parts. Its memory is reused.
type designRows []partRows

func (d *design) newRows() designRows {
	var rows designRows
	for _, p := range d.parts() {
		rows = append(rows, partRows{entries: make([]entries, len(p.terms))})
	}
	return rows
}

// response returns the centred response.
func (r designRows) response() []float64 {
	fixed := r[len(r)-1].entries
	return fixed[len(fixed)-1].values
}

func (d *design) fill(rows designRows, chunk Chunk) {
	for i, p := range d.parts() {
		rows[i].levels = p.assign(chunk, rows[i].levels)
		for j, t := range p.terms {
			t.fill(&rows[i].entries[j], chunk, d.sample.columns)
		}
	}
}

// centreOn takes the centres from one chunk. Any value near a column's mean serves.
func (d *design) centreOn(chunk Chunk) {
	var e entries
	for _, p := range d.parts() {
		for _, t := range p.terms {
			if t.centred {
				t.fill(&e, chunk, d.sample.columns)
				t.centre = stat.Mean(e.values, nil)
			}
		}
	}
}

func (t *term) fill(e *entries, chunk Chunk, columns []Column) {
	n := len(chunk.Rows)
	e.columns, e.values = resize(e.columns, n), resize(e.values, n)
	for i := range n {
		e.columns[i], e.values[i] = int32(t.first), 1
	}
	for _, variable := range t.numbers {
		if input, plain := variable.Input(); plain && !t.response {
			floats.Mul(e.values, chunk.Values[columnIndex(columns, input)])
		} else {
			floats.Mul(e.values, chunk.compute(columns, variable))
		}
	}
	if t.centred {
		floats.AddConst(-t.centre, e.values)
	}
	for _, code := range t.categories {
		for i, level := range chunk.Values[code.column] {
			if place := int(level) - code.skip; place < 0 {
				e.values[i] = 0
			} else {
				e.columns[i] += int32(place * code.stride)
			}
		}
	}
}

// addProducts adds to each row's sum its product with coefficients, which are (levels, width).
func (r partRows) addProducts(sums, coefficients []float64, width int) {
	for _, e := range r.entries {
		for i, level := range r.levels {
			sums[i] += e.values[i] * coefficients[int(level)*width+int(e.columns[i])]
		}
	}
}

// weighted returns rows with one entry each, all in one column.
func weighted(levels []int32, column int32, weights []float64) partRows {
	return partRows{levels, []entries{{slices.Repeat([]int32{column}, len(levels)), weights}}}
}
