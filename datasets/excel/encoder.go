package excel

import (
	"io"
	"math"
	"os"
	"strconv"
	"unicode/utf16"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// encoder writes a workbook of one sheet. Text goes into text cells, which are never evaluated.
type encoder struct {
	out   io.Writer
	book  *excelize.File
	sheet *excelize.StreamWriter
	row   int
}

// NewEncoder returns a writer of a workbook, which is held in memory until it is finished.
func NewEncoder(out io.Writer) tabular.Encoder { return &encoder{out: out} }

func (e *encoder) Write(columns []tabular.Column) (err error) {
	row := make([]any, len(columns))
	texts := make([][]string, len(columns))
	for i, column := range columns {
		row[i], texts[i] = column.Field.Name, column.Texts()
	}
	if e.book == nil {
		// With no folder to spill into, the rows stay in memory. A kill would leave their text in the temporary one.
		e.book = excelize.NewFile(excelize.Options{TmpDir: os.DevNull})
		if e.sheet, err = e.book.NewStreamWriter(e.book.GetSheetName(0)); err != nil {
			return err
		}
		if err := e.writeRow(row); err != nil {
			return err
		}
	}
	for r := range texts[0] {
		for i, column := range columns {
			text := texts[i][r]
			if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars { // excelize would cut it
				const problem = "row %d, column %q has more than the %d characters that an xlsx cell holds"
				return tooMuchForExcel(problem, e.row+1, column.Field.Name, excelize.TotalCellChars)
			}
			row[i] = excelValue(column, text)
		}
		if err := e.writeRow(row); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) writeRow(values []any) error {
	if e.row++; e.row > excelize.TotalRows {
		return tooMuchForExcel("the output has more than the %d rows that an xlsx sheet holds", excelize.TotalRows)
	}
	return e.sheet.SetRow("A"+strconv.Itoa(e.row), values)
}

func tooMuchForExcel(format string, args ...any) error {
	return usererr.New(format, args...).Then("give --out a name that ends in .csv or .parquet")
}

// excelValue makes a number cell of whatever a spreadsheet shows back as it is spelled: 42 and 0.5, but not 007, 1.0,
// or an id of twelve digits, which it would show as 1.2E+11.
func excelValue(column tabular.Column, text string) any {
	const mostDigits = 11
	kind := column.Field.Type.ID()
	switch {
	case text == "":
		return nil
	case kind == arrow.BOOL:
		return text == "true"
	case !arrow.IsFloating(kind) && (len(text) > mostDigits || !column.Kept && !cells.IsNumeric(kind)):
		return text
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) || text == "-0" || cells.FloatText(number, 64) != text {
		return text
	}
	return number
}

func (e *encoder) Finish() error {
	if err := e.sheet.Flush(); err != nil {
		return err
	}
	return e.book.Write(e.out)
}

func (e *encoder) Close() error {
	if e.book == nil {
		return nil
	}
	return e.book.Close()
}
