package delimited

import (
	"io"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// encoder writes CSV and TSV, quoting only the cells that need it.
type encoder struct {
	out       io.Writer
	delimiter byte
	id        string
	isID      []bool // by column; nil before the header
	buffer    []byte
}

// NewEncoder returns a writer of cells with a delimiter between them. id names the column of ids, if there is one.
func NewEncoder(out io.Writer, delimiter byte, id string) tabular.Encoder {
	return &encoder{out: out, delimiter: delimiter, id: id}
}

func (e *encoder) Write(columns []tabular.Column) error {
	e.buffer = e.buffer[:0]
	cells := make([][]string, len(columns))
	if e.isID == nil {
		for i, column := range columns {
			name := column.Field.Name
			isID := namesID(name) || e.id != "" && tabular.FoldName(name) == tabular.FoldName(e.id)
			cells[i], e.isID = []string{name}, append(e.isID, isID)
		}
		e.appendRows(cells)
	}
	for i, column := range columns {
		cells[i] = column.Texts()
	}
	e.appendRows(cells)
	_, err := e.out.Write(e.buffer)
	return err
}

func (e *encoder) appendRows(columns [][]string) {
	out := e.buffer
	for row := range columns[0] {
		cellLooksLikeRows := func(column []string) bool { return looksLikeRows(column[row]) }
		quoteAll := e.delimiter == '\t' && len(columns) > 1 && slices.ContainsFunc(columns, cellLooksLikeRows)
		for i, column := range columns {
			cell := column[row]
			if needsGuard(cell, e.isID[i]) {
				cell = string(formulaGuard) + cell
			}
			if quoteAll || e.needsQuotes(cell) || len(columns) == 1 && strings.TrimSpace(cell) == "" { // or it would be an empty row
				out = append(append(append(out, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"', e.delimiter)
			} else {
				out = append(append(out, cell...), e.delimiter)
			}
		}
		out[len(out)-1] = '\n'
	}
	e.buffer = out
}

// looksLikeRows reports whether a cell's lines could be mistaken for rows of unquoted TSV. Quoting the whole row prevents that.
func looksLikeRows(cell string) bool {
	return strings.Contains(cell, "\t") && strings.Contains(cell, "\n")
}

// quotable holds every usual delimiter, since a spreadsheet in another locale would split a bare cell at it.
var quotable = [256]bool{'"': true, '\n': true, '\r': true, '\t': true, ';': true, ',': true}

func (e *encoder) needsQuotes(cell string) bool {
	for i := range len(cell) {
		if b := cell[i]; quotable[b] && (e.delimiter != '\t' || b != ',' && b != ';') {
			return true
		}
	}
	return false
}

func (e *encoder) Finish() error { return nil }
