package mixed

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const exampleRows = 5

// Exclusion counts the rows left out for one reason. A row counts under its first reason only.
type Exclusion struct {
	Reason   string  `json:"reason"`
	Rows     int64   `json:"rows"`
	Examples []int32 `json:"examples"` // the first few row numbers
}

// Sample is the Table of the rows that a formula can use. Its levels are those that occur, in order.
type Sample struct {
	Rows     int64
	Excluded []Exclusion

	columns []Column
	scan    func(visit func(Chunk) error) error
}

// selection filters and recodes the rows of a source.
type selection struct {
	*Sample
	source   Table
	computed []*formula.Expr // variables that may be undefined even where no value is missing
	recode   [][]float64     // by column: the source's level to ours
}

// Select reads the table once to find its usable rows.
func Select(f *formula.Formula, source Table) (*Sample, error) {
	s := &selection{Sample: &Sample{columns: slices.Clone(source.Columns())}, source: source}
	s.scan = s.scanSource
	for _, v := range append(f.Predictors(), f.Response) {
		if _, plain := v.Input(); !plain {
			s.computed = append(s.computed, v)
		}
	}
	reasons := s.reasons()
	occurs := make([][]bool, len(s.columns))
	for c, column := range s.columns {
		occurs[c] = make([]bool, len(column.Levels))
	}
	err := source.Scan(func(chunk Chunk) error {
		chunk = s.usable(chunk, reasons)
		s.Rows += int64(len(chunk.Rows))
		for c, column := range s.columns {
			if column.isCategory() {
				for _, level := range chunk.Values[c] {
					occurs[c][int(level)] = true
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.Excluded = slices.DeleteFunc(reasons, func(e Exclusion) bool { return e.Rows == 0 })
	if s.Rows == 0 {
		return nil, s.nothingLeft()
	}
	s.orderLevels(occurs)
	return s.Sample, nil
}

func (s *Sample) nothingLeft() error {
	if len(s.Excluded) == 0 {
		return usererr.New("the data has no rows").Then("check the file or the query")
	}
	worst := slices.MaxFunc(s.Excluded, func(a, b Exclusion) int { return cmp.Compare(a.Rows, b.Rows) })
	return usererr.New("no row can be used: in %d of them, %s", worst.Rows, worst.Reason).
		Then("fill in that column, or leave it out of the model")
}

// reasons lists what usable can find, in its order.
func (s *selection) reasons() []Exclusion {
	var reasons []Exclusion
	for _, column := range s.columns {
		reasons = append(reasons, Exclusion{Reason: column.Column + " is missing"})
	}
	for _, v := range s.computed {
		reason := v.String() + " is undefined"
		if _, isLog := logScale(v); isLog {
			reason = v.Args[0].String() + " is zero or negative under " + v.Text + "()"
		}
		reasons = append(reasons, Exclusion{Reason: reason})
	}
	return reasons
}

// usable returns the chunk without its unusable rows, which it counts in reasons.
func (s *selection) usable(chunk Chunk, reasons []Exclusion) Chunk {
	checked := slices.Clone(chunk.Values)
	for _, v := range s.computed {
		checked = append(checked, chunk.compute(s.columns, v))
	}
	unusable, found := make([]bool, len(chunk.Rows)), false
	for r, values := range checked {
		for i, value := range values {
			if !isFinite(value) && !unusable[i] {
				unusable[i], found = true, true
				reasons[r].Rows++
				if len(reasons[r].Examples) < exampleRows {
					reasons[r].Examples = append(reasons[r].Examples, chunk.Rows[i])
				}
			}
		}
	}
	if !found {
		return chunk
	}
	kept := Chunk{Rows: without(chunk.Rows, unusable)}
	for _, values := range chunk.Values {
		kept.Values = append(kept.Values, without(values, unusable))
	}
	return kept
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func without[T int32 | float64](values []T, drop []bool) []T {
	kept := make([]T, 0, len(values))
	for i, value := range values {
		if !drop[i] {
			kept = append(kept, value)
		}
	}
	return kept
}

func (s *selection) orderLevels(occurs [][]bool) {
	s.recode = make([][]float64, len(s.columns))
	for c, column := range s.columns {
		var order []int
		for level, used := range occurs[c] {
			if used {
				order = append(order, level)
			}
		}
		numbers := asNumbers(column.Levels)
		slices.SortFunc(order, func(a, b int) int {
			return cmp.Or(cmp.Compare(numbers[a], numbers[b]), cmp.Compare(column.Levels[a], column.Levels[b]))
		})
		s.columns[c].Levels, s.recode[c] = nil, make([]float64, len(column.Levels))
		for rank, level := range order {
			s.columns[c].Levels = append(s.columns[c].Levels, column.Levels[level])
			s.recode[c][level] = float64(rank)
		}
	}
}

// asNumbers returns the levels' values if all are numbers, so that 2 comes before 10, and otherwise zeros.
func asNumbers(levels []string) []float64 {
	numbers := make([]float64, len(levels))
	for i, level := range levels {
		var err error
		if numbers[i], err = strconv.ParseFloat(level, 64); err != nil {
			clear(numbers)
			break
		}
	}
	return numbers
}

// Columns implements Table.
func (s *Sample) Columns() []Column { return s.columns }

// Scan implements Table.
func (s *Sample) Scan(visit func(Chunk) error) error { return s.scan(visit) }

func (s *selection) scanSource(visit func(Chunk) error) error {
	recoded := make([][]float64, len(s.columns))
	return s.source.Scan(func(chunk Chunk) error {
		if len(s.Excluded) > 0 {
			chunk = s.usable(chunk, s.reasons())
		}
		chunk.Values = slices.Clone(chunk.Values)
		for c, column := range s.columns {
			if !column.isCategory() {
				continue
			}
			recoded[c] = resize(recoded[c], len(chunk.Rows))
			for i, level := range chunk.Values[c] {
				recoded[c][i] = s.recode[c][int(level)]
			}
			chunk.Values[c] = recoded[c]
		}
		if len(chunk.Rows) == 0 {
			return nil
		}
		return visit(chunk)
	})
}

// resize returns a slice of n values with any contents, in the memory of buffer if that is large enough.
func resize[T int32 | float64](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
