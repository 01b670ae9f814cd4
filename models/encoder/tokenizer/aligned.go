package tokenizer

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// origin is the place of one character in the original text.
type origin struct{ start, end int32 }

// aligned is text in which every byte knows the character that it came from.
type aligned struct {
	bytes   []byte
	origins []origin // one for each byte
}

// read sets a to text, made valid.
func (a *aligned) read(text string) {
	a.reset()
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		a.addRune(r, origin{int32(i), int32(i + size)})
		i += size
	}
}

func (a *aligned) reset() { a.bytes, a.origins = a.bytes[:0], a.origins[:0] }

func (a *aligned) addByte(b byte, from origin) {
	a.bytes, a.origins = append(a.bytes, b), append(a.origins, from)
}

func (a *aligned) addRune(r rune, from origin) {
	a.bytes = utf8.AppendRune(a.bytes, r)
	a.align(from)
}

func (a *aligned) addString(s string, from origin) {
	a.bytes = append(a.bytes, s...)
	a.align(from)
}

// align gives an origin to the bytes that have none yet.
func (a *aligned) align(from origin) {
	for len(a.origins) < len(a.bytes) {
		a.origins = append(a.origins, from)
	}
}

func (a *aligned) add(other aligned) {
	a.bytes, a.origins = append(a.bytes, other.bytes...), append(a.origins, other.origins...)
}

func (a *aligned) slice(start, end int) aligned {
	return aligned{a.bytes[start:end], a.origins[start:end]}
}

func (a *aligned) from(start int) aligned { return a.slice(start, len(a.bytes)) }

func leadingSpace(text []byte) int { return len(text) - len(bytes.TrimLeftFunc(text, unicode.IsSpace)) }

func trailingSpace(text []byte) int {
	return len(text) - len(bytes.TrimRightFunc(text, unicode.IsSpace))
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
