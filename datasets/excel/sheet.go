package excel

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// sheet reads the rows of one sheet.
type sheet struct {
	*elements
	book   *workbook
	number int            // of the last row
	merges []merge        // that start below it, from the top
	open   map[int]*merge // that reach it, by first column
}

// row is a line of a sheet, whose cells stay valid.
type row struct {
	tabular.Line
	uncalculated []int   // columns with a formula and no value
	bottom       int     // the last row that its merged ranges reach
	fractions    []int   // columns with a stored number that has a point
	spread       []merge // that reach across its columns
}

// merge is a range of cells that show one value. Rows count from 1, and columns from 0.
type merge struct {
	top, bottom, left, right int
	value                    []byte
}

func (w *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	merges, err := w.readMerges(entry.path)
	if err != nil {
		return nil, err
	}
	part, err := w.openElements(entry.path)
	return &sheet{elements: part, book: w, merges: merges, open: map[int]*merge{}}, err
}

var mergeTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+:)?mergeCell\s[^>]*?ref\s*=\s*["']([A-Z]+\d+):([A-Z]+\d+)`)
})

// readMerges goes through a sheet ahead of its rows, which the merged ranges follow. It only looks at the starts of tags.
func (w *workbook) readMerges(name string) (merges []merge, err error) {
	part, err := w.open(name)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	for tags := bufio.NewReaderSize(part, 1<<16); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		var tag []byte
		if tag, err = tags.ReadSlice('<'); !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		if corners := mergeTag().FindSubmatch(tag); corners != nil {
			left, top, badStart := excelize.CellNameToCoordinates(string(corners[1]))
			right, bottom, badEnd := excelize.CellNameToCoordinates(string(corners[2]))
			merges, err = append(merges, merge{top: top, bottom: bottom, left: left - 1, right: right - 1}), cmp.Or(badStart, badEnd, err)
		}
	}
	if err != io.EOF {
		return nil, err
	}
	slices.SortFunc(merges, func(a, b merge) int { return a.top - b.top })
	return merges, nil
}

// read returns the next row that the sheet stores, or io.EOF. A merged range has its value all down its first column.
func (s *sheet) read() (r row, err error) {
	start, err := s.next("row")
	if err != nil {
		return r, err
	}
	number, _ := strconv.Atoi(attribute(start, "r")) // It is optional.
	if s.number = max(number, s.number+1); s.number > excelize.TotalRows {
		return r, errors.New("a row lies outside the sheet")
	}
	r.Number = s.number
	column := 0
	err = s.inside("row", func(token xml.Token) (err error) {
		if cell, ok := token.(xml.StartElement); ok && cell.Name.Local == "c" {
			if column++; attribute(cell, "r") != "" {
				column, _, err = excelize.CellNameToCoordinates(attribute(cell, "r"))
			}
			if err != nil || column > tabular.MaxColumns {
				return errors.New("a cell lies outside the sheet")
			}
			err = s.readCell(&r, column-1, attribute(cell, "t"), attribute(cell, "s"))
		}
		return err
	})
	s.fillDown(&r)
	return r, err
}

func (r *row) set(column int, value []byte) {
	if len(value) > 0 {
		r.Cells = append(r.Cells, make([][]byte, max(0, column+1-len(r.Cells)))...)
		r.Cells[column] = value
	}
}

func (s *sheet) readCell(into *row, column int, kind, style string) error {
	var value []byte
	var hasFormula, hasValue bool
	err := s.inside("c", func(token xml.Token) (err error) {
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "f":
			hasFormula = true
		case "v":
			value, err = s.appendContent(nil, "v")
			hasValue = len(value) > 0 || kind == "str"
		case "is":
			value, err = s.appendString(nil, "is")
			hasValue = true
		}
		return err
	})
	if hasFormula && (!hasValue || s.book.uncalculated && string(value) == "0") {
		into.uncalculated = append(into.uncalculated, column)
	}
	if err != nil || len(value) == 0 {
		return err
	}
	return s.setCell(into, column, kind, style, value)
}

// setCell turns a cell's stored value into text, by the cell's type and style.
func (s *sheet) setCell(into *row, column int, kind, style string, value []byte) error {
	switch kind {
	case "s":
		index, err := strconv.Atoi(string(bytes.TrimSpace(value)))
		if err != nil || index < 0 || index >= len(s.book.strings.ends) {
			return errors.New("a cell points to a string that is not there")
		}
		value = s.book.strings.at(index)
	case "b":
		value = bytes.ToUpper(strconv.AppendBool(nil, value[0] == '1' || value[0] == 't'))
	case "str":
		value = unescape(value)
	case "", "n":
		var format numberFormat
		if index, _ := strconv.Atoi(style); index >= 0 && index < len(s.book.formats) {
			format = s.book.formats[index]
		}
		value = []byte(format.spell(string(value), s.book.from1904))
		if bytes.Contains(value, []byte(".")) {
			into.fractions = append(into.fractions, column)
		}
	}
	into.set(column, value)
	return nil
}

func (s *sheet) fillDown(r *row) {
	for ; len(s.merges) > 0 && s.merges[0].top <= r.Number; s.merges = s.merges[1:] {
		if m := s.merges[0]; m.top == r.Number && m.left < len(r.Cells) {
			m.value = r.Cells[m.left]
			s.open[m.left] = &m
		}
	}
	for left, m := range s.open {
		if m.bottom < r.Number {
			delete(s.open, left)
			continue
		}
		r.set(left, m.value)
		if r.bottom = max(r.bottom, m.bottom); m.right > left {
			r.spread = append(r.spread, *m)
		}
	}
}

// fillAcross gives a merged range's value to its other columns. That is for rows of data: a title would look like one.
func (r *row) fillAcross(columns int) {
	slices.SortFunc(r.spread, func(a, b merge) int { return a.left - b.left })
	column := 0
	for _, m := range r.spread {
		for column = max(column, m.left); column <= min(m.right, columns-1); column++ {
			r.set(column, m.value)
		}
	}
}
