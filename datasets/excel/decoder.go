package excel

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

const kind = "xlsx"

// decoder reads one sheet of a workbook as a table.
type decoder struct {
	*tabular.Batcher
	request   tabular.Request
	header    tabular.HeaderRows
	sheet     *sheet
	ahead     []row                  // that were read to find the header
	fractions map[tabular.Place]bool // of the chunk in the making
	last      int                    // the number of the last row that was not empty
}

// Open reads the named sheet, or else the first visible one with anything in it, up to its header.
func Open(in tabular.Input, request tabular.Request, sheet string) (_ tabular.Decoder, err error) {
	defer tabular.RecoverDamaged(request.Name, kind, &err)
	if len(in.Head(1)) == 0 {
		return nil, tabular.NoRows(request.Name)
	}
	content, err := in.Whole()
	if err != nil {
		return nil, err
	}
	book, err := openWorkbook(content)
	if errors.Is(err, tabular.ErrUnpacksTooFar) {
		return nil, tabular.Damaged(request.Name, kind, err)
	} else if err != nil {
		return nil, usererr.New("%s is not a workbook, or is damaged (%v)", request.Name, err).
			Then("save it again as xlsx or CSV; if it is a zip archive, unpack it")
	}
	sheets, err := book.candidates(request.Name, sheet)
	if err != nil {
		return nil, err
	}
	for _, entry := range sheets {
		d := &decoder{request: request}
		if d.sheet, err = book.openSheet(entry); err != nil {
			return nil, tabular.Damaged(request.Name, kind, err)
		}
		if len(sheets) > 1 {
			request.Notes.Choice = fmt.Sprintf("the sheet %q was read; --sheet chooses among %s", entry.Name, sheetNames(sheets))
		}
		if err = d.readHeader(); err == nil {
			return d, nil
		}
		if err = errors.Join(err, d.Close()); !tabular.IsNoRows(err) {
			break
		}
	}
	return nil, err
}

func (d *decoder) readHeader() error {
	var ahead []row
	var lines []tabular.Line
	for size := 0; len(ahead) < d.request.Header.Last+tabular.HeadRows && size < tabular.MaxRowBytes; {
		r, err := d.nextRow()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		ahead, lines, size = append(ahead, r), append(lines, r.Line), size+r.bytes()
	}
	if d.ahead = ahead; len(ahead) == 0 {
		return tabular.NoRows(d.request.Name)
	}
	var err error
	isEmpty := func(line tabular.Line) bool { return line.Extent() == 0 }
	if d.header, err = d.request.HeaderRowsOf(slices.DeleteFunc(lines, isEmpty)); err != nil {
		return err
	}
	header, err := d.request.ReadHeader(d.header, func() (tabular.Line, error) {
		r, err := d.nextRow()
		if r.Number == d.header.First && d.request.Header.First == 0 { // A name may be merged down over a row of subheadings.
			d.header.Last = max(d.header.Last, r.bottom)
		}
		return r.Line, err
	})
	if err != nil {
		return err
	}
	for _, r := range d.ahead { // There may be columns that nobody gave a heading.
		header.Cells = append(header.Cells, make([][]byte, max(0, r.Extent()-len(header.Cells)))...)
	}
	fields := make([]arrow.Field, len(header.Cells))
	for i, cell := range header.Cells {
		fields[i] = cells.TextField(string(cell))
	}
	d.Batcher, d.last = d.request.NewBatcher(fields), header.Number
	return nil
}

// bytes counts a shared string each time that it is used.
func (r row) bytes() (size int) {
	const sliceBytes = 24
	for _, cell := range r.Cells {
		size += sliceBytes + len(cell)
	}
	return size
}

// nextRow returns the next row that has a value or a formula, or io.EOF.
func (d *decoder) nextRow() (r row, err error) {
	if len(d.ahead) > 0 {
		r, d.ahead = d.ahead[0], d.ahead[1:]
		return r, nil
	}
	for err == nil && r.Extent() == 0 && len(r.uncalculated) == 0 {
		if r, err = d.sheet.read(); r.bytes() > tabular.MaxRowBytes {
			return r, tabular.RowTooLong(d.request.Name, r.Number)
		}
	}
	if err != nil && err != io.EOF {
		err = tabular.Damaged(d.request.Name, kind, err)
	}
	return r, err
}

func (d *decoder) Next() (chunk *tabular.Chunk, err error) {
	defer tabular.RecoverDamaged(d.request.Name, kind, &err)
	d.fractions = map[tabular.Place]bool{}
	if chunk, err = d.Fill(d.readRow); err == nil {
		chunk.Fractions = d.fractions
	}
	return chunk, err
}

func (d *decoder) readRow() error {
	r, err := d.nextRow()
	if err != nil {
		return err
	}
	name, fields := d.request.Name, d.Fields()
	for d.last++; d.last < r.Number; d.last++ {
		d.request.Notes.Add(name, tabular.EmptyRowNote, d.last)
	}
	if d.request.InHeader(d.header, r.Line) {
		return nil
	}
	for _, column := range r.uncalculated {
		if column < len(fields) && d.request.Wants(fields[column]) {
			return usererr.New("%s, row %d, column %q has a formula whose value was never calculated", name, r.Number, fields[column].Name).
				Then("open the workbook in a spreadsheet and save it; " +
					"if the cell is text that starts with =, write the table as CSV or Parquet")
		}
	}
	switch r.fillAcross(len(fields)); {
	case r.Extent() == 0:
		d.request.Notes.Add(name, tabular.EmptyRowNote, r.Number)
	case r.Extent() > len(fields):
		return tabular.TooManyCells(name, r.Number, r.Extent(), len(fields)).Then("give every column a heading")
	case r.bytes() > tabular.MaxRowBytes:
		return tabular.RowTooLong(name, r.Number)
	default:
		d.request.AddLine(d.Batcher, r.Line)
		for _, column := range r.fractions {
			d.fractions[tabular.Place{Row: r.Number, Column: fields[column].Name}] = true
		}
	}
	return nil
}

func (d *decoder) Close() error { return d.sheet.Close() }
