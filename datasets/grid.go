package datasets

import (
	"io"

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

const emptyRowNote = "skipped as empty"

func tooManyCells(name string, row, cells, columns int) *usererr.Error {
	return usererr.New("%s, row %d has %d cells, but the header has %d", name, row, cells, columns)
}
