package tokenizer

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// unicode8 is the characters that Hugging Face's tables of categories know. Later ones are in no category there.
var unicode8 = rangetable.Assigned("8.0.0")

// inCategory reports whether r was in a category in Unicode 8, unless it has moved since.
func inCategory(category *unicode.RangeTable, r rune) bool {
	return unicode.Is(category, r) && unicode.Is(unicode8, r)
}

func isControl(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Co) || inCategory(unicode.Cf, r)
}

func isAccent(r rune) bool {
	switch r { // These have changed their category.
	case 0x1734, 0x1171E:
		return true
	case 0x1885, 0x1886, 0xA9BD, 0x111C9:
		return false
	}
	return inCategory(unicode.Mn, r)
}

// isPunctuation also holds for ASCII's symbols, such as $ and +.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return '!' <= r && r <= '/' || ':' <= r && r <= '@' || '[' <= r && r <= '`' || '{' <= r && r <= '~'
	}
	return inCategory(unicode.P, r) || r == 0x166D || r == 0x111C9 // These two have changed their category.
}

func isHan(r rune) bool { return unicode.Is(han, r) }

// han is the blocks of ideographs that BERT's normalizer lists, which are not all of the script. Token ids must
// equal those of Hugging Face, so this cannot be text.IsHan.
var han = &unicode.RangeTable{
	R16: []unicode.Range16{{0x3400, 0x4DBF, 1}, {0x4E00, 0x9FFF, 1}, {0xF900, 0xFAFF, 1}},
	R32: []unicode.Range32{{0x20000, 0x2A6DF, 1}, {0x2A700, 0x2B81F, 1}, {0x2B920, 0x2CEAF, 1}, {0x2F800, 0x2FA1F, 1}},
}
