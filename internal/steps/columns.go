package steps

import (
	"slices"

	"github.com/sluiceml/sluice/datasets"
)

// TextColumns finds the columns that --text names, each once.
func TextColumns(table *datasets.Reader, names []string) ([]datasets.Column, error) {
	var columns []datasets.Column
	for _, name := range names {
		column, err := table.Find(name, "--text")
		if err != nil {
			return nil, err
		}
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// Absent stands for a column that a table does without.
const Absent datasets.Column = -1

// Texts returns a column's cells, which are all blank if it is Absent.
func Texts(batch *datasets.Batch, column datasets.Column) []string {
	if column == Absent {
		return make([]string, batch.Len())
	}
	return batch.Strings(column)
}

// Pluck returns one cell of each row.
func Pluck[Row, Cell any](rows []Row, cell func(Row) Cell) []Cell {
	cells := make([]Cell, len(rows))
	for i, row := range rows {
		cells[i] = cell(row)
	}
	return cells
}
