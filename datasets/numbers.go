package datasets

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow/array"
	"golang.org/x/text/width"
)

// Floats returns a column as numbers, with NaN where one is missing. The decimal mark is Source.Decimal, or else the
// one that the column's own values show; a value such as 1,234 with nothing to settle it is an error.
func (b *Batch) Floats(column Column) ([]float64, error) { return b.floats(column, false) }

// FloatsOrMissing is Floats for jobs that count and skip bad values: what is not a number is missing too.
func (b *Batch) FloatsOrMissing(column Column) ([]float64, error) { return b.floats(column, true) }

func (b *Batch) floats(column Column, lenient bool) ([]float64, error) {
	numbers := make([]float64, b.length)
	if typed, ok := b.columns[column].(*array.Float64); ok && typed.NullN() == 0 {
		copy(numbers, typed.Float64Values())
		return numbers, nil
	}
	cells := b.Strings(column)
	mark := b.decimalMark(column, cells)
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		var ok bool
		if numbers[i], ok = parseNumber(cell, cmp.Or(mark, ".")); !ok && lenient {
			numbers[i] = math.NaN()
			continue
		} else if !ok {
			return nil, b.badValue(i, column, cell, "is not a number").
				Then(`correct it or leave it blank; if the decimal mark was misjudged, set --decimal "," or --decimal "."`)
		}
		if mark == "" && strings.Contains(cell, ",") {
			return nil, b.badValue(i, column, cell, "may have a decimal comma or a thousands separator").
				Then(`set --decimal "," or --decimal "."`)
		}
	}
	return numbers, nil
}

// decimalMark returns "." or ",", or "" if nothing settles it.
func (b *Batch) decimalMark(column Column, cells []string) string {
	if isNumeric(b.fields[column].Type.ID()) {
		return "."
	}
	if mark := b.table.source.Decimal; mark != "" {
		return mark
	}
	if mark := firstEvidence(b.table.first.Strings(column), decimalMarkOf); mark != "" {
		return mark
	}
	return firstEvidence(cells, decimalMarkOf)
}

func firstEvidence(cells []string, evidence func(string) string) string {
	for _, cell := range cells {
		if found := evidence(strings.TrimSpace(cell)); found != "" {
			return found
		}
	}
	return ""
}

// decimalMarkOf returns the only mark under which the cell is a number, or "".
func decimalMarkOf(cell string) string {
	if !strings.ContainsAny(cell, ".,") {
		return ""
	}
	_, point := parseNumber(cell, ".")
	_, comma := parseNumber(cell, ",")
	switch {
	case point == comma:
		return ""
	case point:
		return "."
	default:
		return ","
	}
}

var (
	// groupedDigits matches 1,234,567 and India's 12,34,567, after every separator has become a space.
	groupedDigits = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:(?: \d{3})*|(?: \d\d)*) \d{3}$`)
	})
	separators = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(",", " ", ".", " ", "'", " ", "’", " ", "\u00a0", " ", "\u202f", " ", "−", "-")
	})
)

func parseNumber(cell, mark string) (number float64, ok bool) {
	if mark == "." {
		if number, ok = parseFinite(cell); ok {
			return number, true
		}
	}
	if isMissing(cell) {
		return math.NaN(), true
	}
	whole, fraction, marked := strings.Cut(width.Fold.String(cell), mark)
	if whole = separators().Replace(whole); strings.Contains(whole, " ") {
		if !groupedDigits().MatchString(whole) {
			return 0, false
		}
		whole = strings.ReplaceAll(whole, " ", "")
	}
	if marked {
		whole += "." + fraction
	}
	return parseFinite(whole)
}

func parseFinite(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsInf(number, 0) && !strings.ContainsAny(text, "xX_")
}

// isMissing knows how spreadsheets, R, pandas and databases spell a missing number or date.
func isMissing(cell string) bool {
	if len(cell) > len("null") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", `\n`, "-":
		return true
	}
	return false
}
