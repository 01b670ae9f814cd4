package datasets

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

// rowScanner numbers the rows of a text, and checks their size and encoding.
type rowScanner struct {
	name    string
	scanner *bufio.Scanner
	row     int
}

func newRowScanner(name string, text io.Reader, split bufio.SplitFunc) rowScanner {
	source := &fullReader{Reader: text}
	scanner := bufio.NewScanner(source)
	scanner.Buffer(make([]byte, 1<<18), MaxRowBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		// A Scanner takes a failed read for the end of the text, and would pass half a row on.
		return split(data, atEOF && source.err == io.EOF)
	})
	return rowScanner{name: name, scanner: scanner}
}

func (s *rowScanner) scan() ([]byte, error) {
	s.row++
	if s.scanner.Scan() {
		if !utf8.Valid(s.scanner.Bytes()) {
			return nil, notUTF8(s.name, s.row)
		}
		return s.scanner.Bytes(), nil
	}
	switch err := s.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, rowTooLong(s.name, s.row)
	case errors.Is(err, errOpenQuote):
		return nil, usererr.New("%s, row %d opens a quote that is never closed", s.name, s.row).
			Then(`close it, and write a quote inside a quoted cell as ""; if the file was cut short, export it again`)
	default:
		return nil, cmp.Or(err, io.EOF)
	}
}

// fullReader fills the whole buffer at each read, so that a long row is scanned again only when the buffer doubles.
type fullReader struct {
	io.Reader
	err error
}

func (r *fullReader) Read(p []byte) (n int, err error) {
	for n < len(p) && r.err == nil {
		var read int
		read, r.err = r.Reader.Read(p[n:])
		n += read
	}
	return n, r.err
}

// delimitedDecoder reads CSV and TSV.
type delimitedDecoder struct {
	*textBatcher
	rows     rowScanner
	splitter splitter
	notes    *notes
	odd      oddRows
	fenced   bool // it was copied from Markdown, with the fences around it
}

const markdownFence = "```"

// excelHint is the line by which a file tells Excel its delimiter.
var excelHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`) })

func openDelimited(name string, text io.Reader, kind format, delimiterName string, notes *notes) (decoder, error) {
	buffered := bufio.NewReaderSize(text, layoutBytes)
	head, err := buffered.Peek(layoutBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if bytes.IndexByte(head[:min(len(head), 8)], 0) >= 0 {
		return nil, notUTF8(name, 1)
	}
	delimiter, err := parseDelimiter(delimiterName)
	if err != nil {
		return nil, err
	}
	if hint := excelHint().FindSubmatch(head); hint != nil {
		delimiter = cmp.Or(delimiter, hint[1][0])
		if _, err := buffered.Discard(len(hint[0])); err != nil {
			return nil, err
		}
		if head, err = buffered.Peek(layoutBytes); err != nil && err != io.EOF {
			return nil, err
		}
	}
	d := &delimitedDecoder{notes: notes, odd: oddRows{name: name, notes: notes}, splitter: splitter{delimiter: delimiter, newline: findNewline(head)}}
	if delimiter == 0 {
		d.splitter.delimiter = findDelimiter(head, d.splitter.newline, kind.delimiter())
	}
	shapes := sampleShapes(head, d.splitter)
	above := findHeader(shapes)
	if d.fenced = bytes.HasPrefix(head, []byte(markdownFence)); d.fenced {
		above = max(above, 1)
	}
	d.splitter.spaced = above < len(shapes) && shapes[above].spaced
	d.rows = newRowScanner(name, buffered, d.splitter.split)
	fields, err := readHeader(name, d.nextRow, above, notes)
	if err != nil {
		return nil, err
	}
	d.textBatcher = newTextBatcher(fields)
	return d, nil
}

func (f format) delimiter() byte {
	if f == formatTSV {
		return '\t'
	}
	return ','
}

func (d *delimitedDecoder) nextRow() (row int, cells [][]byte, err error) {
	_, err = d.rows.scan()
	return d.rows.row, d.splitter.cells, err
}

func (d *delimitedDecoder) next() (*Batch, error) { return d.fill(d.readRow) }

func (d *delimitedDecoder) readRow() error {
	row, cells, err := d.nextRow()
	if err != nil {
		return err
	}
	name, columns := d.rows.name, len(d.schema)
	switch shape := shapeOf(cells); {
	case shape.extent == 0 && (columns > 1 || !d.splitter.quoted): // A lone "" is how one column holds a blank.
		d.notes.add(name, emptyRowNote, row)
		return nil
	case d.fenced && shape.cells == 1 && !d.splitter.quoted && string(cells[0]) == markdownFence:
		d.notes.add(name, "skipped as the end of a Markdown block", row)
		return nil
	case shape.extent > columns:
		return tooManyCells(name, row, shape.cells, columns).
			Then("put quotes around cells that contain %q, or name the right delimiter with --delimiter", d.splitter.delimiter)
	case shape.cells < columns && !d.splitter.ended:
		return usererr.New("%s ends in the middle of row %d, after %d of %d cells", name, row, shape.cells, columns).
			Then("complete or delete that row; if the file was cut short, export it again")
	case shape.cells < columns:
		d.notes.add(name, "with fewer cells than the header, filled up with blanks", row)
	}
	for i, cell := range cells {
		cells[i] = unguard(cell)
	}
	d.odd.inspect(row, cells)
	d.add(row, cells)
	return nil
}

// linesDecoder reads plain text, one document a line.
type linesDecoder struct {
	*textBatcher
	rows rowScanner
}

// openLinesOrTabs opens a .txt file, which is also how Excel names tab-separated text.
func openLinesOrTabs(name string, text io.Reader, notes *notes) (decoder, error) {
	buffered := bufio.NewReaderSize(text, layoutBytes)
	head, err := buffered.Peek(layoutBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	rows := slices.DeleteFunc(sampleShapes(head, splitter{delimiter: '\t', newline: findNewline(head)}), func(row rowShape) bool { return row.extent == 0 })
	if len(rows) < 2 || rows[0].extent < 2 || slices.ContainsFunc(rows, func(row rowShape) bool { return row.cells != rows[0].cells }) {
		return openLines(name, buffered), nil
	}
	notes.choice = name + " was read as a table, since every line has the same number of tabs; --format txt reads one document a line"
	return openDelimited(name, buffered, formatTSV, "tab", notes)
}

func openLines(name string, text io.Reader) decoder {
	return &linesDecoder{newTextBatcher([]arrow.Field{textField("text")}), newRowScanner(name, text, bufio.ScanLines)}
}

func (d *linesDecoder) next() (*Batch, error) {
	return d.fill(func() error {
		line, err := d.rows.scan()
		if err == nil {
			d.add(d.rows.row, [][]byte{line})
		}
		return err
	})
}
