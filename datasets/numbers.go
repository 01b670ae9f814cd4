package datasets

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
)

const decimalAdvice = `set --decimal "," or --decimal "."`

// Floats returns a column as numbers, with NaN where one is missing. A column of durations is read as seconds.
// The decimal mark is Source.Decimal, or else the one that the column's own values show; a value such as 1,234 with
// nothing to settle it is an error.
func (b *Batch) Floats(column Column) ([]float64, error) { return b.floats(column, false) }

// FloatsOrMissing is for jobs that count and skip bad values: what is not a number is missing too, as is a duration.
func (b *Batch) FloatsOrMissing(column Column) ([]float64, error) { return b.floats(column, true) }

// HasDurations reports whether Floats reads a column as durations.
func (b *Batch) HasDurations(column Column) bool {
	return !cells.IsNumeric(b.fields[column].Type.ID()) && b.unit(column, b.Strings(column)) == durations
}

// What a column that Floats reads may hold.
const durations, plainNumbers = "durations", "numbers"

func unitOf(column Column) trait { return trait{column, "unit"} }

func (b *Batch) unit(column Column, texts []string) string {
	return b.spelling(unitOf(column), texts, func(cell string) string {
		if cells.IsMissing(cell) || cell == "0" {
			return ""
		}
		if _, ok := cells.ParseDuration(cell, cells.MinutesAndSeconds); ok {
			return durations
		}
		return plainNumbers
	})
}

func (b *Batch) floats(column Column, lenient bool) ([]float64, error) {
	if typed, ok := b.values(column).(*array.Float64); ok && typed.NullN() == 0 {
		return slices.Clone(typed.Float64Values()), nil
	}
	texts := b.Strings(column)
	if cells.IsNumeric(b.fields[column].Type.ID()) {
		return b.parseNumbers(column, texts, ".", lenient)
	}
	if !lenient {
		unit := b.unit(column, texts)
		if err := b.agree(unitOf(column), unit, "write all of it as numbers, or all as durations"); err != nil {
			return nil, err
		}
		if unit == durations {
			return b.parseDurations(column, texts)
		}
	}
	if mark := b.table.source.Decimal; mark != "" {
		return b.parseNumbers(column, texts, mark, lenient)
	}
	on := trait{column, "decimal mark"}
	mark := b.spelling(on, texts, cells.DecimalMarkOf)
	numbers, err := b.parseNumbers(column, texts, mark, lenient)
	if mark == "" && slices.ContainsFunc(texts, hasTwoReadings) {
		mark = "."
	}
	return numbers, cmp.Or(err, b.agree(on, mark, decimalAdvice))
}

// hasTwoReadings is true of 1.234 and 1,234.
func hasTwoReadings(cell string) bool {
	if cell = strings.TrimSpace(cell); !strings.ContainsAny(cell, ".,") {
		return false
	}
	_, isNumber := cells.ParseNumber(cell, ".")
	return isNumber && cells.DecimalMarkOf(cell) == ""
}

// parseNumbers takes "" for a mark that nothing settles.
func (b *Batch) parseNumbers(column Column, texts []string, mark string, lenient bool) ([]float64, error) {
	numbers := make([]float64, len(texts))
	isJSON, isWorkbook := cells.RawJSON.Of(b.fields[column]), cells.Workbook.Of(b.fields[column]) && b.table.source.Decimal == ""
	for i, cell := range texts {
		own := cmp.Or(mark, ".")
		if cell = strings.TrimSpace(cell); isJSON && cells.IsFigure(cells.Text(b.values(column), i)) { // A JSON number has a point.
			own = "."
		}
		var ok bool
		switch numbers[i], ok = cells.ParseNumber(cell, own); {
		case !ok && lenient:
			numbers[i] = math.NaN()
		case !ok:
			return nil, b.badValue(i, column, cell, "is not a number").Then("correct it or leave it blank; if the decimal mark was misjudged, %s", decimalAdvice)
		case mark == "" && strings.Contains(cell, ","):
			return nil, b.badValue(i, column, cell, "may have a decimal comma or a thousands separator").Then("%s", decimalAdvice)
		case mark == "," && isWorkbook && strings.Contains(cell, ".") && hasTwoReadings(cell):
			return nil, b.badValue(i, column, cell, "may be a stored number, or text with a thousands separator").Then("%s", decimalAdvice)
		}
	}
	return numbers, nil
}

func (b *Batch) parseDurations(column Column, texts []string) ([]float64, error) {
	seconds := make([]float64, len(texts))
	for i, cell := range texts {
		var ok bool
		if cell = strings.TrimSpace(cell); cells.IsMissing(cell) {
			seconds[i] = math.NaN()
		} else if seconds[i], ok = cells.ParseDuration(cell, b.table.source.TimeFormat); !ok && cell != "0" {
			if _, hasTwoParts := cells.ParseDuration(cell, cells.MinutesAndSeconds); hasTwoParts {
				return nil, b.badValue(i, column, cell, "may be minutes and seconds, or hours and minutes").
					Then("set --time-format %s or --time-format %s", cells.MinutesAndSeconds, cells.HoursAndMinutes)
			}
			return nil, b.badValue(i, column, cell, "is not a duration, as others in its column are").Then("write it as 0:05:19, or leave it blank")
		}
	}
	return seconds, nil
}
