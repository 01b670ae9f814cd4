package tokenize

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"

	"github.com/sluiceml/sluice/models/text"
)

type runeClass uint8

const (
	separator runeClass = iota
	letter
	digit
	mark      // joins the character before it
	invisible // joiners, soft hyphens and variation selectors: they neither end a word nor appear in it
	unspaced
	symbol
)

type runeInfo struct {
	folded  rune
	class   runeClass
	complex bool // it folds to several runes, or may combine with the one before
}

// runePages caches describe for 256 runes at a time: a whole table would be slow to build at every start.
var runePages [(unicode.MaxRune + 1) >> 8]atomic.Pointer[[256]runeInfo]

func runeAt(text string, at int) (info runeInfo, size int) {
	r, size := utf8.DecodeRuneInString(text[at:])
	page := runePages[r>>8].Load()
	if page == nil {
		page = new([256]runeInfo)
		for i := range page {
			page[i] = describe(r&^0xff | rune(i))
		}
		runePages[r>>8].Store(page)
	}
	return page[r&0xff], size
}

func describe(r rune) runeInfo {
	normal := norm.NFKC.String(string(r))
	if utf8.RuneCountInString(normal) > 1 {
		return runeInfo{folded: r, class: classOf(r), complex: true}
	}
	r, _ = utf8.DecodeRuneInString(normal)
	class := classOf(r)
	return runeInfo{folded: lower(r), class: class, complex: class == mark || !norm.NFKC.PropertiesString(normal).BoundaryBefore()}
}

// lower goes through the upper case, so that a final sigma folds as any other does.
func lower(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Yi,
}

func classOf(r rune) runeClass {
	const zeroWidthSpace = '\u200b'
	switch {
	case r == utf8.RuneError || r == zeroWidthSpace || unicode.IsSpace(r) || unicode.IsControl(r):
		return separator
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return invisible
	case unicode.IsMark(r):
		return mark
	case unicode.IsDigit(r):
		return digit
	case r != '_' && !unicode.In(r, unicode.L, unicode.Nl):
		return symbol
	case r == 'ー' || unicode.In(r, unspacedScripts...):
		return unspaced
	}
	return letter
}

// isPlainHan is a quick way for most of Chinese. It reports whether s starts with a Han character that folds to itself,
// and goes on with another or with ASCII, neither of which can join it.
func isPlainHan(s string) bool {
	const lastHexagram = 0x4DFF // These symbols lie between the blocks of ideographs.
	if r, found := text.LeadingHan(s); !found || r <= lastHexagram || len(s) == text.HanSize {
		return false
	}
	_, hanFollows := text.LeadingHan(s[text.HanSize:])
	return hanFollows || s[text.HanSize] < utf8.RuneSelf
}

func (s *Splitter) unicodeToken(text string, start int) int {
	info, size := runeAt(text, start)
	switch info.class {
	case letter, digit:
		return s.unicodeWord(text, start)
	case unspaced:
		end := clusterEnd(text, start, size)
		s.fold(text, start, end, Unspaced)
		return end
	case symbol:
		end := clusterEnd(text, start, size)
		if s.Punctuation {
			s.fold(text, start, end, Punctuation)
		}
		return end
	}
	return start + size
}

func (s *Splitter) unicodeWord(text string, start int) int {
	end, kind := start, Number
	for at := start; at < len(text); {
		info, size := runeAt(text, at)
		if info.class == separator || info.class == unspaced || info.class == symbol {
			break
		}
		if info.class == letter {
			kind = Word
		}
		if at += size; info.class != invisible {
			end = at
		}
	}
	s.fold(text, start, end, kind)
	return end
}

// clusterEnd returns the end of the grapheme cluster whose first rune has the given start and size.
func clusterEnd(text string, start, size int) int {
	if start+size == len(text) {
		return len(text)
	}
	if next, _ := runeAt(text, start+size); next.class <= digit || next.class == unspaced && !next.complex {
		return start + size
	}
	clusters := graphemes.FromString(text[start:])
	clusters.Next()
	return start + max(clusters.End(), size)
}

// fold emits text[start:end] as one token.
func (s *Splitter) fold(text string, start, end int, kind Kind) {
	from, isComplex := len(s.folded), false
	for at := start; at < end; {
		info, size := runeAt(text, at)
		if info.class != invisible && info.class != separator {
			s.folded, isComplex = utf8.AppendRune(s.folded, info.folded), isComplex || info.complex
		}
		at += size
	}
	if isComplex && norm.NFKC.QuickSpan(s.folded[from:]) < len(s.folded)-from {
		s.composed = norm.NFKC.Append(s.composed[:0], s.folded[from:]...)
		s.folded = append(s.folded[:from], strings.Map(lowerOrDrop, string(s.composed))...)
	}
	s.emit(from, start, end, kind)
}

// lowerOrDrop finishes what NFKC expanded, which may hold capitals and spaces.
func lowerOrDrop(r rune) rune {
	if r == ' ' {
		return -1
	}
	return lower(r)
}
