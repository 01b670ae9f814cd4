// Package tokenize cuts text in any language into folded tokens, and numbers them.
//
// It follows Unicode text segmentation (UAX #29) with one departure: punctuation always ends a word, so that
// "don't" and "don’t" give the same tokens. Scripts written without spaces get one token per grapheme cluster,
// and no dictionary: the models learn their words from n-grams.
package tokenize

import (
	"math"
	"slices"
	"sync"
	"unicode/utf8"
)

// Kind is what a token is made of.
type Kind uint8

// The kinds of token.
const (
	Word        Kind = iota // letters, with any digits, underscores and combining marks
	Number                  // digits only
	Unspaced                // one character of a script without spaces: Han, kana, Thai and the like
	Punctuation             // one punctuation mark, symbol or emoji
	Placeholder             // the anonymizer's <PERSON>; <PERSON_3fa2c1> has the same Text, "<person>"
)

// Token is one piece of a text.
type Token struct {
	Text       []byte // lower-cased and NFKC-folded; never empty, and never holds a space
	Start, End int    // bytes in the original text, End exclusive
	Kind       Kind
}

// Splitter holds one goroutine's scratch space. Its zero value is ready, and drops punctuation.
type Splitter struct {
	Punctuation bool // whether punctuation marks, symbols and emoji are tokens

	tokens   []Token
	folded   []byte // the bytes of all tokens
	composed []byte
}

// Split returns the first limit tokens of text, or all of them if limit is 0. They are valid until the next call.
// Invalid UTF-8 separates tokens, as a space does.
func (s *Splitter) Split(text string, limit int) []Token {
	if limit <= 0 {
		limit = math.MaxInt
	}
	s.tokens, s.folded = s.tokens[:0], s.folded[:0]
	for at := 0; at < len(text) && len(s.tokens) < limit; {
		switch c := text[at]; {
		case c <= ' ' || c == 0x7f:
			at++
		case asciiWord[c] != 0:
			at = s.asciiWord(text, at)
		case isPlainHan(text[at:]):
			s.folded = append(s.folded, c, text[at+1], text[at+2])
			s.emit(len(s.folded)-3, at, at+3, Unspaced)
			at += 3
		case c >= utf8.RuneSelf:
			at = s.unicodeToken(text, at)
		default:
			at = s.asciiMark(text, at)
		}
	}
	return s.tokens
}

// asciiWord holds the lower case of each ASCII letter, digit and underscore, and 0 for any other byte.
var asciiWord = func() (table [256]byte) {
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyz") {
		table[c], table[c-'a'+'A'] = c, c
	}
	for _, c := range []byte("0123456789_") {
		table[c] = c
	}
	return table
}()

// Like the other scanners, asciiWord emits the token that starts at start, and returns where it ends.
func (s *Splitter) asciiWord(text string, start int) int {
	const letterBit = 0x40 // set in letters and the underscore, clear in digits
	folded, from, end, bits := s.folded, len(s.folded), start, byte(0)
	for ; end < len(text); end++ {
		c := asciiWord[text[end]]
		if c == 0 {
			if text[end] >= utf8.RuneSelf {
				return s.unicodeWord(text, start)
			}
			break
		}
		folded, bits = append(folded, c), bits|c
	}
	s.folded = folded
	kind := Word
	if bits&letterBit == 0 {
		kind = Number
	}
	s.emit(from, start, end, kind)
	return end
}

func (s *Splitter) asciiMark(text string, start int) int {
	from := len(s.folded)
	if name, length := placeholder(text[start:]); length > 0 {
		s.folded = append(s.folded, '<')
		for i := range len(name) {
			s.folded = append(s.folded, asciiWord[name[i]])
		}
		s.folded = append(s.folded, '>')
		s.emit(from, start, start+length, Placeholder)
		return start + length
	}
	if s.Punctuation {
		s.folded = append(s.folded, text[start])
		s.emit(from, start, start+1, Punctuation)
	}
	return start + 1
}

// placeholder returns the name and the length of the <NAME> or <NAME_hex> that starts text, or a length of 0.
// The hex digits are a pseudonym, which says who was named and nothing about what the text means.
func placeholder(text string) (name string, length int) {
	if len(text) < 3 || text[0] != '<' || text[1] < 'A' || text[1] > 'Z' {
		return "", 0
	}
	end := 1
	for end < len(text) && (text[end] == '_' || 'A' <= text[end] && text[end] <= 'Z') {
		end++
	}
	name = text[1:end]
	if text[end-1] == '_' {
		name = text[1 : end-1]
		for end < len(text) && ('0' <= text[end] && text[end] <= '9' || 'a' <= text[end] && text[end] <= 'f') {
			end++
		}
	}
	if end == len(text) || text[end] != '>' {
		return "", 0
	}
	return name, end + 1
}

// emit makes a token of the folded bytes from the given offset on.
func (s *Splitter) emit(from, start, end int, kind Kind) {
	if to := len(s.folded); to > from {
		s.tokens = append(s.tokens, Token{Text: s.folded[from:to:to], Start: start, End: end, Kind: kind})
	}
}

var wordSplitters = sync.Pool{New: func() any { return new(Splitter) }}

// Normalize returns the folded tokens of text, without punctuation, joined by single spaces.
// Texts that differ only in case, spacing, punctuation or pseudonyms have the same result.
func Normalize(text string) string {
	s := wordSplitters.Get().(*Splitter)
	defer wordSplitters.Put(s)
	tokens := s.Split(text, 0)
	joined := slices.Grow(s.composed[:0], len(s.folded)+len(tokens))
	for i, token := range tokens {
		if i > 0 {
			joined = append(joined, ' ')
		}
		joined = append(joined, token.Text...)
	}
	s.composed = joined
	return string(joined)
}
