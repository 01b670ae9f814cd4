package datasets

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/sluiceml/sluice/internal/usererr"
)

// excelDecoder reads one sheet of a workbook.
type excelDecoder struct {
	*textBatcher
	name  string
	book  *excelize.File
	rows  *excelize.Rows
	ahead [][][]byte // rows that were read to find the header
	row   int
	notes *notes
	odd   oddRows
}

func openExcel(in *input, sheet string, notes *notes) (_ decoder, err error) {
	defer recoverDamaged(in.name, "xlsx", &err)
	if len(in.head(1)) == 0 {
		return nil, noRows(in.name)
	}
	// With both limits equal, no sheet is unpacked into the temporary folder, where raw text must not lie.
	book, err := excelize.OpenReader(in, excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return nil, usererr.New("%s is not a workbook, is damaged, or is over %d MiB unpacked (%v)", in.name, MaxWorkbookBytes>>20, err).
			Then("save it again as xlsx or CSV; if it is a zip archive, unpack it")
	}
	d := &excelDecoder{name: in.name, book: book, notes: notes, odd: oddRows{name: in.name, notes: notes}}
	if err := d.start(sheet); err != nil {
		return nil, errors.Join(damaged(in.name, "xlsx", err), d.Close())
	}
	return d, nil
}

func (d *excelDecoder) start(sheet string) error {
	sheets, err := d.candidates(sheet)
	if err != nil {
		return err
	}
	if err := showExactValues(d.book); err != nil {
		return err
	}
	for _, sheet := range sheets {
		shapes, err := d.lookAhead(sheet)
		if err != nil {
			return err
		}
		if above := findHeader(shapes); above < len(shapes) {
			if len(sheets) > 1 {
				d.notes.choice = fmt.Sprintf("the sheet %q was read; --sheet chooses among %s", sheet, strings.Join(sheets, ", "))
			}
			fields, err := readHeader(d.name, d.nextRow, above, d.notes)
			for widest := slices.MaxFunc(shapes[above:], func(a, b rowShape) int { return a.extent - b.extent }); len(fields) < widest.extent; {
				fields = append(fields, textField("")) // A column that nobody gave a heading.
			}
			d.textBatcher = newTextBatcher(fields)
			return err
		}
	}
	return noRows(d.name)
}

// candidates returns the sheet that was asked for, or else the visible ones.
func (d *excelDecoder) candidates(asked string) ([]string, error) {
	var sheets []string
	for _, sheet := range d.book.GetSheetList() {
		visible, err := d.book.GetSheetVisible(sheet)
		if err != nil {
			return nil, err
		}
		if asked == "" && visible || asked != "" && foldName(sheet) == foldName(asked) {
			sheets = append(sheets, sheet)
		}
	}
	if len(sheets) == 0 {
		return nil, usererr.New("%s has no sheet %q (its sheets: %s)", d.name, asked, strings.Join(d.book.GetSheetList(), ", ")).
			Then("name one of them with --sheet")
	}
	return sheets, nil
}

func (d *excelDecoder) lookAhead(sheet string) (shapes []rowShape, err error) {
	if d.rows, err = d.book.Rows(sheet); err != nil {
		return nil, err
	}
	for d.ahead = nil; len(d.ahead) < layoutRows; {
		cells, err := d.readCells()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		d.ahead, shapes = append(d.ahead, cells), append(shapes, headShapeOf(cells))
	}
	return shapes, nil
}

func (d *excelDecoder) readCells() ([][]byte, error) {
	if !d.rows.Next() {
		if err := d.rows.Error(); err != nil {
			return nil, damaged(d.name, "xlsx", err)
		}
		return nil, io.EOF
	}
	values, err := d.rows.Columns()
	if err != nil {
		return nil, damaged(d.name, "xlsx", err)
	}
	cells := make([][]byte, len(values))
	for i, value := range values {
		cells[i] = []byte(value)
	}
	return cells, nil
}

func (d *excelDecoder) nextRow() (row int, cells [][]byte, err error) {
	if d.row++; len(d.ahead) > 0 {
		cells, d.ahead = d.ahead[0], d.ahead[1:]
		return d.row, cells, nil
	}
	cells, err = d.readCells()
	return d.row, cells, err
}

func (d *excelDecoder) next() (_ *Batch, err error) {
	defer recoverDamaged(d.name, "xlsx", &err)
	return d.fill(func() error {
		row, cells, err := d.nextRow()
		switch extent := shapeOf(cells).extent; {
		case err != nil:
			return err
		case extent == 0:
			d.notes.add(d.name, emptyRowNote, row)
		case extent > len(d.schema):
			return tooManyCells(d.name, row, extent, len(d.schema)).Then("give every column a heading")
		default:
			d.odd.inspect(row, cells)
			d.add(row, cells)
		}
		return nil
	})
}

func (d *excelDecoder) Close() error { return d.book.Close() }

// formatLiterals matches the parts of a number format that are shown as they stand, or name a colour or locale.
var formatLiterals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].`) })

// showExactValues changes the number formats of the workbook in memory. As displayed, numbers would be rounded and
// dates ambiguous; as stored, dates would be day counts and an id shown as 007 would be 7.
func showExactValues(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	for i := range len(book.Styles.CellXfs.Xf) {
		style, err := book.GetStyle(i)
		if err != nil {
			return err
		}
		const noSuchFormat = 1 << 20 // which makes excelize give the stored value
		id := new(noSuchFormat)
		if code := exactFormat(style); code != "" {
			added, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			if err != nil {
				return err
			}
			id = book.Styles.CellXfs.Xf[added].NumFmtID
		}
		book.Styles.CellXfs.Xf[i].NumFmtID = id
	}
	return nil
}

// exactFormat returns the format that loses nothing of a cell in this style, or "" for the stored value.
func exactFormat(style *excelize.Style) string {
	const date, clock = "yyyy-mm-dd", "hh:mm:ss"
	code := ""
	if style.CustomNumFmt != nil {
		code = strings.ToLower(formatLiterals().ReplaceAllString(*style.CustomNumFmt, ""))
	}
	id := style.NumFmt // The built-in formats are listed in ECMA-376, part 1, 18.8.30.
	hasDate := strings.ContainsAny(code, "yd") || id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id == 36 || id >= 50 && id <= 58
	hasClock := strings.ContainsAny(code, "hs") || id >= 18 && id <= 22
	switch {
	case hasDate && hasClock:
		return date + " " + clock
	case hasDate:
		return date
	case hasClock:
		return clock
	case len(code) > 1 && strings.Trim(code, "0") == "":
		return code
	default:
		return ""
	}
}
