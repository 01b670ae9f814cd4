package datasets

import (
	"bytes"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

// gridRows yields the rows of a delimited file or a sheet, with their numbers as a spreadsheet shows them.
// The cells are valid until the next call. After the last row it returns io.EOF.
type gridRows func() (row int, cells [][]byte, err error)

// readHeader passes over the rows that stand above the header, and returns the columns that it names.
func readHeader(name string, nextRow gridRows, above int, notes *notes) ([]arrow.Field, error) {
	for ; ; above-- {
		row, cells, err := nextRow()
		if err == io.EOF {
			return nil, noRows(name)
		}
		if err != nil {
			return nil, err
		}
		if shapeOf(cells).extent == 0 {
			continue
		}
		if above > 0 {
			notes.add(name, "above the header skipped", row)
			continue
		}
		fields := make([]arrow.Field, len(cells))
		for i, cell := range cells {
			fields[i] = textField(string(cell))
		}
		return fields, nil
	}
}

// noteTotal points out a spreadsheet's row of totals. It might be data, so it is not skipped.
func noteTotal(notes *notes, name string, row int, cells [][]byte) {
	first := cells[0]
	if (bytes.EqualFold(first, []byte("total")) || bytes.EqualFold(first, []byte("grand total"))) &&
		slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) == 0 }) {
		notes.add(name, `starting with "Total" read as data; delete any that is a summary`, row)
	}
}

const emptyRowNote = "skipped as empty"

func tooManyCells(name string, row, cells, columns int) *usererr.Error {
	return usererr.New("%s, row %d has %d cells, but the header has %d", name, row, cells, columns)
}
