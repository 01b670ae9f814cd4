package tabular

import (
	"bytes"
	"io"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// EmptyRowNote is the note on a row with nothing in it.
const EmptyRowNote = "skipped as empty"

// ReadHeader reads up to the header's first row, or the first that is not empty if there is none, and returns its cells.
// next returns a line that is valid until the next call, or io.EOF.
func (r Request) ReadHeader(rows HeaderRows, next func() (Line, error)) (Line, error) {
	for {
		line, err := next()
		switch {
		case r.Header.First > 0 && (err == io.EOF || err == nil && line.Number > r.Header.First):
			return line, usererr.New("%s has nothing in row %d", r.Name, r.Header.First).
				Then("set --header-row to the row that names the columns")
		case err == io.EOF:
			return line, NoRows(r.Name)
		case err != nil:
			return line, err
		case line.Extent() == 0:
		case line.Number < rows.First:
			r.Notes.Add(r.Name, "above the header skipped", line.Number)
		case len(line.Cells) > MaxColumns:
			return line, TooManyColumns(r.Name)
		default:
			return line, nil
		}
	}
}

// InHeader reports whether a line is one of the header's later rows, and notes it if so.
func (r *Request) InHeader(rows HeaderRows, line Line) bool {
	if line.Number <= rows.Last {
		r.Notes.Add(r.Name, "skipped as part of the header", line.Number)
	}
	return line.Number <= rows.Last
}

// AddLine adds a line that is not empty. It points out a row of totals, which might be data and so is not skipped.
func (r *Request) AddLine(to *Batcher, line Line) {
	first := line.Cells[0]
	if isWord(first, "total") || isWord(first, "grand total") {
		if to.totals = append(to.totals, line.Number); slices.ContainsFunc(line.Cells, isBlank) {
			r.Notes.Add(r.Name, `starting with "Total" read as data; delete any that is a summary`, line.Number)
		}
	}
	to.Add(line.Number, line.Cells)
}

func isWord(cell []byte, word string) bool {
	return len(cell) == len(word) && bytes.EqualFold(cell, []byte(word))
}

// TooManyCells refuses a line that is wider than the header.
func TooManyCells(name string, row, cells, columns int) *usererr.Error {
	return usererr.New("%s, row %d has %d cells, but the header has %d", name, row, cells, columns)
}
