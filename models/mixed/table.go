package mixed

import (
	"slices"

	"github.com/sluiceml/sluice/models/mixed/formula"
)

// Table is rows that can be read several times, a chunk at a time.
type Table interface {
	// Columns has every input of the formula, and any others that Savings will ask for.
	// A row is left out if it lacks a value in any of them.
	Columns() []Column
	// Scan visits every chunk in order. A chunk is valid only during its visit, and is not changed.
	Scan(visit func(Chunk) error) error
}

// Column describes the values of one input.
type Column struct {
	formula.Input
	Levels []string `json:"levels,omitempty"` // of a category, in any order; empty for numbers
}

// Chunk is some rows of a Table.
type Chunk struct {
	Rows   []int32     // the rows' numbers, for messages
	Values [][]float64 // by column: a number, or an index into Levels; NaN where missing
}

func (c Column) isCategory() bool { return len(c.Levels) > 0 }

// columnIndex panics if the input is absent, since the caller builds the table from the same inputs.
func columnIndex(columns []Column, input formula.Input) int {
	index := slices.IndexFunc(columns, func(c Column) bool { return c.Input == input })
	if index < 0 {
		panic("mixed: the table lacks " + input.Column + " as " + string(input.Role))
	}
	return index
}

// compute evaluates an arithmetic variable on the chunk.
func (c Chunk) compute(columns []Column, variable *formula.Expr) []float64 {
	return variable.Evaluate(len(c.Rows), func(name string) []float64 {
		return c.Values[columnIndex(columns, formula.Input{Column: name, Role: formula.Number})]
	})
}
