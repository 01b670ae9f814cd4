package datasets

import (
	"io"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/internal/usererr"
)

// delimitedEncoder writes CSV and TSV, quoting only the cells that need it.
type delimitedEncoder struct {
	out       io.Writer
	delimiter byte
	id        string
	isID      []bool // by column; nil before the header
	buffer    []byte
}

func (e *delimitedEncoder) write(columns []outputColumn) error {
	e.buffer = e.buffer[:0]
	cells := make([][]string, len(columns))
	if e.isID == nil {
		for i, column := range columns {
			name := column.field.Name
			cells[i], e.isID = []string{name}, append(e.isID, namesID(name) || e.id != "" && foldName(name) == foldName(e.id))
		}
		e.appendRows(cells)
	}
	for i, column := range columns {
		cells[i] = texts(column.field, column.values)
	}
	e.appendRows(cells)
	_, err := e.out.Write(e.buffer)
	return err
}

func (e *delimitedEncoder) appendRows(columns [][]string) {
	out := e.buffer
	for row := range columns[0] {
		for i, column := range columns {
			cell := column[row]
			if needsGuard(cell, e.isID[i]) {
				cell = string(formulaGuard) + cell
			}
			if e.needsQuotes(cell) || len(columns) == 1 && strings.TrimSpace(cell) == "" { // or it would be an empty row
				out = append(append(append(out, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"', e.delimiter)
			} else {
				out = append(append(out, cell...), e.delimiter)
			}
		}
		out[len(out)-1] = '\n'
	}
	e.buffer = out
}

// quotable holds every usual delimiter, since a spreadsheet in another locale would split a bare cell at it.
var quotable = [256]bool{'"': true, '\n': true, '\r': true, '\t': true, ';': true, ',': true}

func (e *delimitedEncoder) needsQuotes(cell string) bool {
	for i := range len(cell) {
		if b := cell[i]; quotable[b] && (e.delimiter != '\t' || b != ',' && b != ';') {
			return true
		}
	}
	return false
}

func (e *delimitedEncoder) finish() error { return nil }

type jsonEncoder struct {
	out    io.Writer
	buffer []byte
}

func (e *jsonEncoder) write(columns []outputColumn) error {
	keys := make([][]byte, len(columns))
	raw := make([]*array.String, len(columns))
	for i, column := range columns {
		keys[i] = append(appendQuoted(appendComma(nil, i > 0), column.field.Name), ':')
		if isRawJSON(column.field) {
			raw[i] = column.values.(*array.String)
		}
	}
	out := e.buffer[:0]
	for row := range columns[0].values.Len() {
		out = append(out, '{')
		for i, column := range columns {
			if out = append(out, keys[i]...); raw[i] == nil {
				out = appendJSON(out, column.values, row)
			} else if value := raw[i].Value(row); value == "" {
				out = append(out, "null"...)
			} else {
				out = append(out, oneLine(value)...)
			}
		}
		out = append(out, '}', '\n')
	}
	e.buffer = out
	_, err := e.out.Write(out)
	return err
}

func (e *jsonEncoder) finish() error { return nil }

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r", " "), "\n", " ")
}

// linesEncoder writes one column as plain text, a row a line.
type linesEncoder struct{ out io.Writer }

func (e *linesEncoder) write(columns []outputColumn) error {
	if len(columns) > 1 {
		return usererr.New("a txt file holds one column, and the output has %d", len(columns)).Then("give --out a name that ends in .csv or .jsonl")
	}
	var out []byte
	for _, line := range texts(columns[0].field, columns[0].values) {
		out = append(append(out, oneLine(line)...), '\n')
	}
	_, err := e.out.Write(out)
	return err
}

func (e *linesEncoder) finish() error { return nil }
