package anonymize

import (
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// foldForms writes full-width forms, other scripts' digits and typographic marks as ASCII, one code point for one.
// A folded result lives in buffer, and is valid until buffer's next use.
func foldForms(text string, buffer *[]byte) (result string, folded bool) {
	out, copied := (*buffer)[:0], 0
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		if _, found := leadingHan(text[i:]); found {
			i += hanSize
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if plain := plainForm(r); plain != r {
			out = append(append(out, text[copied:i]...), byte(plain))
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text, false
	}
	*buffer = append(out, text[copied:]...)
	return unsafe.String(unsafe.SliceData(*buffer), len(*buffer)), true
}

// zeros are the digit 0 of Arabic, Persian, Devanagari, Bengali and Thai.
var zeros = [...]rune{0x0660, 0x06F0, 0x0966, 0x09E6, 0x0E50}

func plainForm(r rune) rune {
	switch {
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r == '’' || r == '‘' || r == 'ʼ' || r == '´':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case r >= '‐' && r <= '–' || r == '−':
		return '-'
	case r == '\u2028' || r == '\u2029':
		return '\n'
	case unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' || r >= '\u202A' && r <= '\u202E':
		return ' '
	}
	for _, zero := range zeros {
		if r >= zero && r <= zero+9 {
			return r - zero + '0'
		}
	}
	return r
}
