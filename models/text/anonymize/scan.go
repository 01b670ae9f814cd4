package anonymize

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

type kind uint8

const (
	none        kind = iota // outside the text
	word                    // letters, with inner apostrophes
	number                  // digits
	code                    // letters and digits
	han                     // one Chinese character
	mark                    // any other one character
	placeholder             // left by an earlier run
)

type shape uint8

const (
	lower    shape = iota
	title          // Anna, A
	upper          // ANNA
	camel          // McKay, iPhone
	caseless       // a script with no capitals
)

// gap is the white space before a token.
type gap uint8

const (
	glued gap = iota
	space
	wide // a tab or several spaces
	line
	paragraph // a blank line, or an end of the text
)

type token struct {
	start, end int    // bytes of document.text
	hash       uint64 // of the lower-case form
	cues       cue
	asked      cue  // what a question just before it asked for
	char       rune // of a mark or Chinese character
	kind       kind
	shape      shape
	gap        gap
	taken      bool // by a finding
	postcode   bool // the finding is one
	ascii      bool
	denied     bool // by the deny list
	allowed    bool // by the allow list
}

// scan cuts text into tokens, and forgets the previous text.
// Sealed phrases are digests of these tokens, so they must stay as they are.
func (d *document) scan(original string, unescape bool) {
	d.read(original, unescape)
	read := d.text
	d.tokens, d.findings = d.tokens[:0], d.findings[:0]
	if len(read) > longText {
		d.tokens = slices.Grow(d.tokens, aboutTokens(read))
	}
	before := paragraph
	for i := 0; i < len(read); {
		r, size := rune(read[i]), 1
		if r >= utf8.RuneSelf {
			if char, found := text.LeadingHan(read[i:]); found {
				t := d.addToken(i, text.HanSize, before)
				t.kind, t.char, t.hash = han, char, lexicon.Mix(lexicon.Seed, char)
				i, before = t.end, glued
				continue
			}
			r, size = utf8.DecodeRuneInString(read[i:])
		}
		if r <= ' ' {
			before = before.after(r)
			i++
			continue
		}
		t := d.addToken(i, size, before)
		switch {
		case inWord(r):
			t.scanWord(read)
		case r == '<' && placeholderSize(read[i:]) > 0:
			t.kind, t.end, t.taken = placeholder, i+placeholderSize(read[i:]), true
		default:
			t.kind, t.char, t.hash = mark, r, lexicon.Mix(lexicon.Seed, r)
		}
		i, before = t.end, glued
	}
}

func (d *document) addToken(start, size int, before gap) *token {
	d.tokens = append(d.tokens, token{})
	t := &d.tokens[len(d.tokens)-1]
	t.start, t.end, t.gap = start, start+size, before
	return t
}

// longText is the size in bytes from which counting tokens costs less than growing their list as they come.
const longText = 1 << 14

// aboutTokens is exact for most ASCII, and too high for other alphabets.
func aboutTokens(text string) int {
	tokens, inside := 0, false
	for i := range len(text) {
		c := text[i]
		alnum := isASCIIAlnum(c)
		tokens += count(c > ' ' && utf8.RuneStart(c) && (!alnum || !inside))
		inside = alnum
	}
	return tokens
}

func (g gap) after(blank rune) gap {
	switch {
	case blank == '\n':
		return min(max(g+1, line), paragraph)
	case g >= wide:
		return g
	case blank == '\t':
		return wide
	}
	return g + 1
}

// letterCounts is what a word is made of.
type letterCounts struct{ smalls, capitals, digits int }

func (c *letterCounts) total() int { return c.smalls + c.capitals + c.digits }

// addOther counts a letter outside ASCII, and returns its lower case.
func (c *letterCounts) addOther(r rune) rune {
	small := unicode.ToLower(r)
	if small != r {
		c.capitals++
	} else if unicode.IsLower(r) {
		c.smalls++
	}
	return small
}

func (t *token) scanWord(text string) {
	hash, i := lexicon.Seed, t.start
	var c letterCounts
	for i < len(text) {
		r, size := rune(text[i]), 1
		switch {
		case 'a' <= r && r <= 'z':
			c.smalls++
		case 'A' <= r && r <= 'Z':
			c.capitals++
			r += 'a' - 'A'
		case '0' <= r && r <= '9':
			c.digits++
		case r == '\'' && c.digits == 0 && continuesWord(text[i+1:]):
		case r < utf8.RuneSelf:
			size = 0
		default:
			// Scripts that have no spaces run straight into Latin words and numbers.
			if r, size = utf8.DecodeRuneInString(text[i:]); !inWord(r) || unspaced(r) && c.total() > 0 {
				size = 0
			} else {
				r = c.addOther(r)
			}
		}
		if size == 0 || c.total() == 1 && i > t.start && leavesUnspaced(text[t.start:i], r) {
			break
		}
		hash, i = lexicon.Mix(hash, r), i+size
	}
	t.end, t.hash = i, hash
	t.describe(text[t.start:], c)
}

// leavesUnspaced reports whether ASCII follows a word in a script without spaces.
func leavesUnspaced(word string, next rune) bool {
	return word[len(word)-1] >= utf8.RuneSelf && next < utf8.RuneSelf && unspaced(firstRune(word))
}

// describe sets the kind and shape of the word or number with which text starts.
func (t *token) describe(text string, c letterCounts) {
	t.kind, t.ascii = word, c.total() == t.size()
	if c.digits == t.size() {
		t.kind = number
	} else if c.digits > 0 && isASCIIAlnum(text[0]) {
		t.kind = code
	}
	switch {
	case c.capitals == 0 && c.smalls == 0, !t.ascii && unspaced(firstRune(text)):
		t.shape = caseless
	case c.capitals == 0:
		t.shape = lower
	case c.capitals == 1 && unicode.IsUpper(firstRune(text)):
		t.shape = title
	case c.smalls == 0:
		t.shape = upper
	default:
		t.shape = camel
	}
}

// continuesWord reports whether what follows an apostrophe belongs to the word, as in O'Neil and unlike in Ann's.
func continuesWord(rest string) bool {
	if rest == "" || !isASCIILetter(rest[0]) {
		return false
	}
	return rest[0]|0x20 != 's' || len(rest) > 1 && isASCIILetter(rest[1])
}

// placeholderSize is the length of the placeholder or pseudonym with which text starts, or 0.
func placeholderSize(text string) int {
	end := strings.IndexByte(text[:min(len(text), maxLabelLength+2*pseudonymBytes+3)], '>')
	if end < 3 {
		return 0
	}
	name := text[1:end]
	if cut := len(name) - 2*pseudonymBytes - 1; cut > 0 && name[cut] == '_' && strings.Trim(name[cut+1:], "0123456789abcdef") == "" {
		name = name[:cut]
	}
	for _, label := range builtInTypes {
		if name == label {
			return end + 1
		}
	}
	return (end + 1) * count(name == Redacted)
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIIAlnum(byte(r))
	}
	return !text.IsHan(r) && (unicode.IsLetter(r) || unicode.Is(unicode.M, r) && r < 0xFE00)
}

// unspaced reports whether r is Thai, kana or Hangul, whose words or particles touch their neighbours.
func unspaced(r rune) bool {
	return r >= 0x0E00 && r <= 0x0EFF || r >= 0x3040 && r <= 0x30FF || r >= 0xAC00 && r <= 0xD7AF
}

func isASCIILetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool       { return c >= '0' && c <= '9' }
func isASCIIAlnum(c byte) bool  { return isASCIILetter(c) || isDigit(c) }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}
