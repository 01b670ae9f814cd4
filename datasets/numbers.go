package datasets

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

const decimalAdvice = `set --decimal "," or --decimal "."`

// Floats returns a column as numbers, with NaN where one is missing. A column of durations is read as seconds.
// The decimal mark is Source.Decimal, or else the one that the column's own values show; a value such as 1,234 with
// nothing to settle it is an error.
func (b *Batch) Floats(column Column) ([]float64, error) { return b.floats(column, false) }

// ReadNumber is Floats for a column of one cell. It is not ok if Floats would refuse the cell.
func ReadNumber(cell string) (number float64, ok bool) {
	cell = strings.TrimSpace(cell)
	mark := cells.DecimalMarkOf(cell)
	if number, ok = cells.ParseNumber(cell, cmp.Or(mark, ".")); ok {
		return number, mark != "" || !strings.Contains(cell, ",")
	}
	return cells.ParseDuration(cell, "")
}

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
	for i, cell := range texts {
		own := cmp.Or(mark, ".")
		if cell = strings.TrimSpace(cell); own == "," && b.isStoredNumber(i, column) {
			own = "."
		}
		var ok bool
		switch numbers[i], ok = cells.ParseNumber(cell, own); {
		case !ok && lenient:
			numbers[i] = math.NaN()
		case !ok:
			return nil, b.badValue(i, column, cell, "is not a number").
				Then("correct it or leave it blank; if the decimal mark was misjudged, %s", decimalAdvice)
		case mark == "" && strings.Contains(cell, ","):
			return nil, b.badValue(i, column, cell, "may have a decimal comma or a thousands separator").Then("%s", decimalAdvice)
		}
	}
	return numbers, nil
}

// isStoredNumber is true of a number in JSON or a workbook, which is spelled with a point whatever the text around it has.
func (b *Batch) isStoredNumber(i int, column Column) bool {
	field := b.fields[column]
	isJSONNumber := cells.RawJSON.Of(field) && cells.LooksNumeric(cells.Text(b.values(column), i))
	return isJSONNumber || b.chunk.Fractions[tabular.Place{Row: b.Row(i), Column: field.Name}]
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
			return nil, b.badValue(i, column, cell, "is not a duration, as others in its column are").
				Then("write it as 0:05:19, or leave it blank")
		}
	}
	return seconds, nil
}
