package mixed

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/models/mixed/formula"
)

// frame is a test's data. A column whose name is in capitals is a category, with its values as levels.
type frame map[string][]float64

// memory is a Table in small chunks.
type memory struct {
	columns []Column
	values  [][]float64
}

func (f frame) table(inputs []formula.Input) memory {
	var m memory
	for _, input := range inputs {
		column, values := Column{Input: input}, f[input.Column]
		if input.Column[0] <= 'Z' {
			for _, value := range values {
				for float64(len(column.Levels)) <= value {
					column.Levels = append(column.Levels, strconv.Itoa(len(column.Levels)))
				}
			}
		}
		m.columns, m.values = append(m.columns, column), append(m.values, values)
	}
	return m
}

func (m memory) Columns() []Column { return m.columns }

func (m memory) Scan(visit func(Chunk) error) error {
	const size = 97
	for first := 0; first < len(m.values[0]); first += size {
		var chunk Chunk
		for _, values := range m.values {
			chunk.Values = append(chunk.Values, values[first:min(first+size, len(values))])
		}
		for i := range chunk.Values[0] {
			chunk.Rows = append(chunk.Rows, int32(first+i+1))
		}
		if err := visit(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (f frame) add(name string, value float64) { f[name] = append(f[name], value) }

// with returns the frame with one more column, or with another in the place of one.
func (f frame) with(name string, value func(row int) float64) frame {
	changed := frame{name: make([]float64, len(f["y"]))}
	for row := range changed[name] {
		changed[name][row] = value(row)
	}
	for other, values := range f {
		if other != name {
			changed[other] = values
		}
	}
	return changed
}

func (f frame) fit(text string, method Method, extra ...formula.Input) (*Model, error) {
	parsed, err := formula.Parse(text)
	if err != nil {
		return nil, err
	}
	sample, err := Select(parsed, f.table(slices.Concat(parsed.Inputs(), extra)))
	if err != nil {
		return nil, err
	}
	return Fit(context.Background(), parsed, sample, method)
}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func (f frame) mustFit(t tester, text string, method Method) *Model {
	t.Helper()
	m, err := f.fit(text, method)
	if err != nil || !m.Converged {
		t.Fatalf("%s did not converge: %v", text, err)
	}
	return m
}

func requireNear(t tester, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %.10g, want %.10g within %g", what, got, want, tolerance)
	}
}
