package datasets

import (
	"bytes"
	"io"
	"slices"
	"strings"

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

// oddRows points out a spreadsheet's rows of units and totals. They might be data, so they are not skipped.
type oddRows struct {
	name     string
	notes    *notes
	seen     int
	first    []string
	firstRow int
}

func (o *oddRows) inspect(row int, cells [][]byte) {
	if o.seen++; o.seen == 1 {
		o.firstRow = row
		for _, cell := range cells {
			o.first = append(o.first, strings.TrimSpace(string(cell)))
		}
	} else if o.seen == 2 && areUnits(o.first, cells) {
		o.notes.add(o.name, "that looks like units read as data; delete it if it is part of the header", o.firstRow)
	}
	if isTotal(cells[0]) && slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) == 0 }) {
		o.notes.add(o.name, `starting with "Total" read as data; delete any that is a summary`, row)
	}
}

// areUnits reports whether a row has nothing but words that stand above numbers or dates.
func areUnits(row []string, below [][]byte) bool {
	for i, cell := range row {
		if cell != "" && (i >= len(below) || isFigure([]byte(cell)) || !isFigure(below[i])) {
			return false
		}
	}
	return true
}

// isFigure reports whether a cell starts as a number or a numeric date does.
func isFigure(cell []byte) bool {
	cell = bytes.TrimLeft(cell, " +-.")
	return len(cell) > 0 && '0' <= cell[0] && cell[0] <= '9'
}

func isTotal(cell []byte) bool {
	return bytes.EqualFold(cell, []byte("total")) || bytes.EqualFold(cell, []byte("grand total"))
}

const emptyRowNote = "skipped as empty"

func tooManyCells(name string, row, cells, columns int) *usererr.Error {
	return usererr.New("%s, row %d has %d cells, but the header has %d", name, row, cells, columns)
}
