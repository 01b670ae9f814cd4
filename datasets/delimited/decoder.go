// Package delimited reads and writes CSV, TSV and plain text.
package delimited

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// decoder reads CSV and TSV.
type decoder struct {
	*tabular.Batcher
	request     tabular.Request
	header      tabular.HeaderRows
	rows        rowScanner
	splitter    splitter
	mayContinue bool // the row before ended in \", which may have been a quote inside its last cell
	fenced      bool // it was copied from Markdown, with the fences around it
}

const markdownFence = "```"

// excelHint is the line by which a file tells Excel its delimiter.
var excelHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`) })

// Open reads UTF-8 text up to the end of its header.
func Open(text io.Reader, request tabular.Request, dialect Dialect) (tabular.Decoder, error) {
	buffered := bufio.NewReaderSize(text, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if bytes.IndexByte(head[:min(len(head), 8)], 0) >= 0 {
		return nil, tabular.NotUTF8(request.Name, 1)
	}
	if hint := excelHint().FindSubmatch(head); hint != nil {
		dialect.Delimiter = cmp.Or(dialect.Delimiter, hint[1][0])
		if _, err := buffered.Discard(len(hint[0])); err != nil {
			return nil, err
		}
		if head, err = buffered.Peek(headBytes); err != nil && err != io.EOF {
			return nil, err
		}
	}
	d := &decoder{request: request, fenced: bytes.HasPrefix(head, []byte(markdownFence))}
	var lines []tabular.Line
	d.splitter, lines = dialect.detect(head, request)
	if d.fenced && len(lines) > 0 {
		lines = lines[1:]
	}
	if d.header, err = request.HeaderRowsOf(lines); err != nil {
		return nil, err
	}
	d.rows = newRowScanner(request.Name, buffered, d.splitter.split)
	header, err := request.ReadHeader(d.header, d.nextLine)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(header.Cells))
	for i, cell := range header.Cells {
		fields[i] = cells.TextField(string(cell))
	}
	d.Batcher, d.splitter.columns = request.NewBatcher(fields), len(fields)
	return d, nil
}

func (d *decoder) nextLine() (line tabular.Line, err error) {
	_, err = d.rows.scan()
	return tabular.Line{Number: d.rows.row, Cells: d.splitter.cells}, err
}

func (d *decoder) Next() (*tabular.Chunk, error) { return d.Fill(d.readRow) }

func (d *decoder) readRow() error {
	line, err := d.nextLine()
	if err != nil || d.request.InHeader(d.header, line) {
		return err
	}
	name, notes, row, count, columns := d.request.Name, d.request.Notes, line.Number, len(line.Cells), d.splitter.columns
	switch extent := line.Extent(); {
	case extent == 0 && (columns > 1 || d.splitter.quoted == 0): // A lone "" is how one column holds a blank.
		notes.Add(name, tabular.EmptyRowNote, row)
		return nil
	case d.isClosingFence(line):
		notes.Add(name, "skipped as the end of a Markdown block", row)
		return nil
	case count != columns && (d.mayContinue || d.mayEscapeQuotes()):
		return backslashEscapes(name, row)
	case extent > columns:
		const advice = "put quotes around cells that contain %q, " +
			"or name the right delimiter with --delimiter, or the header with --header-row"
		return tabular.TooManyCells(name, row, count, columns).
			Then(advice, d.splitter.delimiter)
	case count < columns && !d.splitter.ended:
		return usererr.New("%s ends in the middle of row %d, after %d of %d cells", name, row, count, columns).
			Then("complete or delete that row; if the file was cut short, export it again")
	case count < columns:
		notes.Add(name, "with fewer cells than the header, filled up with blanks", row)
	case d.splitter.reread:
		notes.Add(name, "with an opening quote read as text, since each line has the header's tabs; --quotes double joins such lines", row)
	}
	last := line.Cells[count-1]
	d.mayContinue = len(last) > 0 && last[len(last)-1] == '\\' && d.mayEscapeQuotes()
	for i, cell := range line.Cells {
		if isGuarded(cell) {
			line.Cells[i] = cell[1:]
		}
	}
	d.request.AddLine(d.Batcher, line)
	return nil
}

// isClosingFence reports whether a line is the ``` that ends a table copied from Markdown.
func (d *decoder) isClosingFence(line tabular.Line) bool {
	return d.fenced && len(line.Cells) == 1 && d.splitter.quoted == 0 && string(line.Cells[0]) == markdownFence
}

// mayEscapeQuotes reports whether the latest row may write a quote inside a quoted cell as \", as Spark does.
func (d *decoder) mayEscapeQuotes() bool {
	return d.splitter.quoted > 0 && d.splitter.mayBeEscaped(d.rows.scanner.Bytes())
}
