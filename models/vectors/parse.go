package vectors

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// parseLine fills row from a line of text and returns its word, which may hold spaces, as some of GloVe's do.
func parseLine(line []byte, row []float32) (word []byte, parsed bool) {
	line = bytes.TrimRight(line, " \t\r\n")
	if end := fieldEnd(line, 0); parseValues(line[end:], row) {
		return line[:end], true
	}
	word = line
	for range row {
		word = bytes.TrimRight(word[:bytes.LastIndexAny(word, " \t")+1], " \t")
	}
	values := line[len(word):]
	return word, len(word) > 0 && parseValues(values, row) && !holdsValue(word, values)
}

// parseValues fills row from exactly that many numbers, each after a space.
func parseValues(values []byte, row []float32) bool {
	filled := 0
	for at := 0; at < len(values); filled++ {
		for values[at] == ' ' || values[at] == '\t' {
			at++
		}
		value, end, parsed := parseNumber(values, at)
		if !parsed || filled == len(row) || !finite(value) {
			return false
		}
		row[filled], at = value, end
	}
	return filled == len(row)
}

// shortNumber matches a number as names have it, in "route 66" or "web 2.0".
var shortNumber = regexp.MustCompile(`^\d+(\.\d)?$`)

// holdsValue reports whether a later part of a word may instead be a value too many.
func holdsValue(word, values []byte) bool {
	isLong := func(number []byte) bool { return !shortNumber.Match(number) }
	return slices.ContainsFunc(bytes.Fields(word[fieldEnd(word, 0):]), func(part []byte) bool {
		return isNumber(part) && (isLong(part) || !slices.ContainsFunc(bytes.Fields(values), isLong))
	})
}

// isNumber is false of "infinity" and "nan", which are words.
func isNumber(field []byte) bool {
	value, _, parsed := parseNumber(field, 0)
	return parsed && finite(value)
}

// usualDim returns how many numbers most of the first lines end with. One line cannot tell, as its word may end with one.
func usualDim(text []byte) (dim int) {
	const linesLookedAt = 20
	counts, lines := map[int]int{}, 0
	for line := range bytes.Lines(text) {
		fields, numbers := bytes.Fields(line), 0
		if len(fields) == 0 {
			continue
		}
		for numbers < len(fields)-1 && isNumber(fields[len(fields)-1-numbers]) {
			numbers++
		}
		if counts[numbers]++; counts[numbers] > counts[dim] {
			dim = numbers
		}
		if lines++; lines == linesLookedAt {
			break
		}
	}
	return dim
}

func fieldEnd(line []byte, at int) int {
	for at < len(line) && line[at] != ' ' && line[at] != '\t' {
		at++
	}
	return at
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseNumber reads the field at start. Plain decimals, which is nearly all of any file, take a path several
// times faster than strconv: their digits and their power of ten are both exact in a float64.
func parseNumber(line []byte, start int) (value float32, end int, parsed bool) {
	var sign uint32
	if line[start] == '-' {
		sign = 1
	}
	first := start + int(sign)
	at, decimals := first, 0
	var mantissa int64
	for ; at < len(line) && line[at]-'0' < 10; at++ {
		mantissa = mantissa*10 + int64(line[at]-'0')
	}
	whole := at - first
	if at < len(line) && line[at] == '.' {
		for at++; at < len(line) && line[at]-'0' < 10; at++ {
			mantissa = mantissa*10 + int64(line[at]-'0')
		}
		decimals = at - first - whole - 1
	}
	if whole > 0 && whole+decimals < len(powersOfTen) && (at == len(line) || line[at] == ' ') {
		return math.Float32frombits(math.Float32bits(float32(float64(mantissa)/powersOfTen[decimals])) | sign<<31), at, true
	}
	end = fieldEnd(line, at)
	exact, err := strconv.ParseFloat(string(line[start:end]), 32)
	return float32(exact), end, err == nil
}

func finite(value float32) bool { return value >= -math.MaxFloat32 && value <= math.MaxFloat32 }
