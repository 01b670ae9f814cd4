package cells

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"
)

// DecimalMarkOf returns the only mark under which the cell is a number, or "".
func DecimalMarkOf(cell string) string {
	if !strings.ContainsAny(cell, ".,") {
		return ""
	}
	_, point := ParseNumber(cell, ".")
	_, comma := ParseNumber(cell, ",")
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

// ParseNumber reads a trimmed cell whose decimal mark is "." or ",". A missing number is NaN.
func ParseNumber(cell, mark string) (number float64, ok bool) {
	if mark == "." {
		if number, ok = parseFinite(cell); ok {
			return number, true
		}
	}
	if IsMissing(cell) {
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

// IsMissing knows how spreadsheets, R, pandas and databases spell a missing number or date.
func IsMissing(cell string) bool {
	if len(cell) > len("null") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", `\n`, "-":
		return true
	}
	return false
}

// LooksNumeric reports whether a cell starts as a number or a numeric date does.
func LooksNumeric[T string | []byte](cell T) bool {
	for i := range len(cell) {
		if b := cell[i]; b != ' ' && b != '+' && b != '-' && b != '.' {
			return '0' <= b && b <= '9'
		}
	}
	return false
}

// Shape shows how a cell is written without giving away what it says: "Feb 3rd" becomes "Aaa 9aa".
func Shape(cell string) string {
	const longest = 40
	var shape []rune
	for _, r := range cell {
		switch {
		case len(shape) == longest:
			return string(shape) + "..."
		case unicode.IsNumber(r):
			r = '9'
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.IsLetter(r) || unicode.IsMark(r):
			r = 'a'
		}
		shape = append(shape, r)
	}
	return string(shape)
}
