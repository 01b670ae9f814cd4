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
