package vectors

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"unicode/utf8"
)

// binaryRecord reads a word, a space and the word's values.
func (r *reader) binaryRecord() error {
	size := 4 * len(r.row)
	ahead, err := r.peek(2 * (maxWordBytes + size))
	if err != nil {
		return err
	}
	space := bytes.IndexByte(ahead, ' ')
	if space >= maxWordBytes || space < 0 && len(ahead) >= maxWordBytes {
		return refuse("vector %d does not start with a word", r.records+1)
	}
	if space < 0 || space+size >= len(ahead) {
		return io.EOF
	}
	space = wordEnd(ahead, space, size)
	for i := range r.row {
		if r.row[i] = valueAt(ahead, space+1+4*i); !finite(r.row[i]) {
			return refuse("vector %d has a value that is not finite", r.records+1)
		}
	}
	r.add(bytes.TrimLeft(ahead[:space], "\n"))
	_, err = r.in.Discard(space + 1 + size)
	return err
}

// wordEnd returns the space that stands before a record's values. The format does not mark a space inside a word, as
// in "new york". But values that are read from there have letters for exponents, and so sizes that no vector has.
func wordEnd(record []byte, firstSpace, size int) int {
	const minValues = 8 // Fewer may have usual sizes by chance.
	for space := firstSpace; size >= 4*minValues && space+size < len(record); {
		if rest := record[space+1:]; hasUsualSizes(rest[:size]) && (space == firstSpace || startsRecord(rest[size:], size)) {
			return space
		}
		more, _, found := bytes.Cut(record[space+1:], []byte(" "))
		if !found || len(more) == 0 || !isPrintable(more) {
			break
		}
		space += 1 + len(more)
	}
	return firstSpace
}

// startsRecord reports whether rest is the file's end, or a word and the room for its values.
func startsRecord(rest []byte, size int) bool {
	rest = bytes.TrimPrefix(rest, []byte("\n"))
	word, values, _ := bytes.Cut(rest, []byte(" "))
	return len(rest) == 0 || len(word) > 0 && isPrintable(word) && len(values) >= size
}

func hasUsualSizes(values []byte) bool {
	const smallest, largest = 1e-12, 1e4
	for at := 0; at < len(values); at += 4 {
		if size := math.Abs(float64(valueAt(values, at))); size != 0 && !(smallest < size && size < largest) {
			return false
		}
	}
	return true
}

func valueAt(record []byte, at int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(record[at:]))
}

func isPrintable(text []byte) bool {
	return !bytes.ContainsFunc(text, func(c rune) bool { return c < ' ' || c == utf8.RuneError })
}
