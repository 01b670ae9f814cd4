package vectors

import (
	"bytes"
	"math"
	"strconv"
)

// parseLine fills row from a line of text and returns its word, which may hold spaces, as some of GloVe's do.
func parseLine(line []byte, row []float32) (word []byte, parsed bool) {
	line = bytes.TrimRight(line, " \t\r\n")
	filled := 0
	at := fieldEnd(line, 0)
	word = line[:at]
	for at < len(line) {
		for line[at] == ' ' || line[at] == '\t' {
			at++
		}
		value, end, isNumber := parseNumber(line, at)
		switch {
		case isNumber && filled < len(row) && finite(value):
			row[filled] = value
			filled++
		case !isNumber && filled == 0:
			word = line[:end]
		default:
			return nil, false
		}
		at = end
	}
	return word, filled == len(row)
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
func parseNumber(line []byte, start int) (value float32, end int, isNumber bool) {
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
