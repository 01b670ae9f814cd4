package anonymize

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var startsEscape = [utf8.RuneSelf]bool{'\\': true, '&': true, '%': true, '_': true, '=': true}

// leadingEscape returns the character for which the start of text stands, and the length of the escape or 0.
func leadingEscape(text string) (r rune, size int) {
	switch text[0] {
	case '\\':
		return backslashed(text)
	case '&':
		return entity(text)
	case '%':
		// Nothing encodes a letter or a digit, so 5%41 means something else.
		if r, size = encodedBytes(text, "%"); r >= utf8.RuneSelf || !isASCIIAlnum(byte(r)) {
			return r, size
		}
	case '=':
		// Quoted-printable. In ASCII it cannot be told from pin=2045.
		if r, size = encodedBytes(text, "="); r >= utf8.RuneSelf && text[1] < 'a' {
			return r, size
		}
	case '_':
		// Excel writes a carriage return as _x000D_.
		if r, ok := hexAfter(text, "_x", 4); ok && strings.HasPrefix(text[6:], "_") {
			return r, len("_x000D_")
		}
	}
	return 0, 0
}

// backslashed reads the escapes of JSON and Python, also when they were escaped again.
func backslashed(text string) (r rune, size int) {
	extra := 0
	for extra < 3 && strings.HasPrefix(text[extra+1:], `\`) {
		extra++
	}
	if text = text[extra:]; len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`nrt"'/`, text[1]); i >= 0 {
		return rune("\n\r\t\"'/"[i]), extra + 2
	}
	if r, ok := hexAfter(text, `\u`, 4); ok {
		if low, ok := hexAfter(text[6:], `\u`, 4); ok && utf16.IsSurrogate(r) {
			return utf16.DecodeRune(r, low), extra + 12
		}
		return r, extra + 6
	}
	if r, size := encodedBytes(text, `\x`); size > 0 {
		return r, extra + size
	}
	if r, ok := hexAfter(text, `\x`, 2); ok { // Latin-1
		return r, extra + 4
	}
	return 0, 0
}

// jsonEscape reads the escape at the start of text, which is a part of a valid JSON string.
func jsonEscape(text string) (r rune, size int) {
	if i := strings.IndexByte(`\bf`, text[1]); i >= 0 {
		return rune("\\\b\f"[i]), 2
	}
	return backslashed(text)
}

// entity reads an HTML character reference, also one whose ampersand was escaped again.
func entity(text string) (r rune, size int) {
	const longest = len("&amp;thetasym;")
	name, amp := text[:min(len(text), longest)], 0
	if strings.HasPrefix(name, "&amp;") {
		amp = len("amp;")
	}
	if end := strings.IndexByte(name[1+amp:], ';'); end > 1 && !strings.ContainsAny(name[1+amp:][:end], " &") {
		size = amp + end + 2
		if decoded := html.UnescapeString("&" + name[1+amp:size]); utf8.RuneCountInString(decoded) == 1 {
			return firstRune(decoded), size
		}
	}
	return '&', (1 + amp) * count(amp > 0)
}

// encodedBytes reads one character whose UTF-8 bytes are each a prefix and two hex digits.
func encodedBytes(text, prefix string) (r rune, size int) {
	var bytes [utf8.UTFMax]byte
	for n := range bytes {
		value, ok := hexAfter(text[size:], prefix, 2)
		if !ok {
			break
		}
		if bytes[n], size = byte(value), size+len(prefix)+2; utf8.FullRune(bytes[:n+1]) {
			r, _ = utf8.DecodeRune(bytes[:n+1])
			return r, size * count(r != utf8.RuneError)
		}
	}
	return 0, 0
}

func hexAfter(text, prefix string, digits int) (value rune, ok bool) {
	text, ok = strings.CutPrefix(text, prefix)
	if !ok || len(text) < digits || !isHex(text[:digits]) {
		return 0, false
	}
	number, err := strconv.ParseUint(text[:digits], 16, 16)
	return rune(number), err == nil
}
