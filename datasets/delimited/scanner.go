package delimited

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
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
	scanner.Buffer(make([]byte, 1<<18), tabular.MaxRowBytes)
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
			return nil, tabular.NotUTF8(s.name, s.row)
		}
		return s.scanner.Bytes(), nil
	}
	switch err := s.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, tabular.RowTooLong(s.name, s.row).Then("look for a quote that is never closed, or shorten the row")
	case errors.Is(err, errOpenQuote):
		return nil, usererr.New("%s, row %d opens a quote that is never closed", s.name, s.row).
			Then(`close it, and write a quote inside a quoted cell as ""; ` +
				`if the file has no quoting, set --quotes none; if it was cut short, export it again`)
	case errors.Is(err, errBackslash):
		return nil, backslashEscapes(s.name, s.row)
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

func backslashEscapes(name string, row int) error {
	return usererr.New(`%s, row %d seems to have backslash escapes, \" for a quote inside a cell, as Spark writes them`, name, row).
		Then("set --quotes backslash; if backslashes and quotes are all part of the text, set --quotes none")
}
