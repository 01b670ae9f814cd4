package anonymize

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// zeros are the digit 0 of Arabic, Persian, Devanagari, Bengali and Thai.
var zeros = [...]rune{0x0660, 0x06F0, 0x0966, 0x09E6, 0x0E50}

// plainForm writes full-width forms, other scripts' digits and typographic marks as ASCII.
func plainForm(r rune) rune {
	switch {
	case r < utf8.RuneSelf || r > 0x00B4 && r < 0x02BC:
		return r
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	switch r {
	case '’', '‘', 'ʼ', '´':
		return '\''
	case '“', '”':
		return '"'
	case '‐', '‑', '‒', '–', '−':
		return '-'
	case '\u2028', '\u2029':
		return '\n'
	}
	if unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' || r >= '\u202A' && r <= '\u202E' {
		return ' '
	}
	for _, zero := range zeros {
		if r >= zero && r <= zero+9 {
			return r - zero + '0'
		}
	}
	return r
}

// isInvisible reports whether r is a soft hyphen or a joiner, which may stand inside a number or a name.
func isInvisible(r rune) bool {
	return r == '\u00AD' || r == '\u2060' || r == '\u200E' || r == '\u200F'
}

// foldPattern makes a pattern match the plain forms of what it matched.
func foldPattern(re *syntax.Regexp) {
	for _, sub := range re.Sub {
		foldPattern(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		for i, r := range re.Rune {
			re.Rune[i] = plainForm(r)
		}
	case syntax.OpCharClass:
		re.Rune = foldClass(re.Rune)
	}
}

// foldClass takes and returns pairs of first and last characters. [：] gains the colon, and [^：] loses it.
func foldClass(ranges []rune) []rune {
	has := func(r rune) bool {
		i, exact := slices.BinarySearch(ranges, r)
		return exact || i%2 == 1
	}
	var ascii [utf8.RuneSelf]bool
	for r := range ascii {
		ascii[r] = has(rune(r))
	}
	negated := has(unicode.MaxRune)
	for r := rune(utf8.RuneSelf); r <= '～'; r++ {
		if plain := plainForm(r); plain != r && has(r) != negated {
			ascii[plain] = !negated
		}
	}
	var folded []rune
	add := func(first, last rune) {
		if end := len(folded) - 1; end > 0 && folded[end]+1 == first {
			folded[end] = last
		} else {
			folded = append(folded, first, last)
		}
	}
	for r, member := range ascii {
		if member {
			add(rune(r), rune(r))
		}
	}
	for pair := range slices.Chunk(ranges, 2) {
		if pair[1] >= utf8.RuneSelf {
			add(max(pair[0], utf8.RuneSelf), pair[1])
		}
	}
	return folded
}
