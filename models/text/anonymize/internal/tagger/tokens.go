package tagger

import (
	"unicode"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

type shape uint8

const (
	lower shape = iota
	title
	initial // one capital
	upper
	camel
	caseless
	character // of Chinese, Japanese or Korean, which are read a character at a time
	mark
	found      // by a rule
	serial     // a long run of letters and digits
	year       // four digits that could be one
	digits     // and after it a shape for each further length
	longNumber = digits + 6
	shapes     = longNumber + 1
)

// gap is the white space before a token.
type gap uint8

const (
	glued gap = iota
	space
	line
	paragraph
	gaps
)

// Token is a word, a number, a character or a mark.
type Token struct {
	Start, End int           // bytes of the text
	Hash       uint64        // of the lower-case form; numbers have that of no word
	Entry      lexicon.Entry // of the word, or of the word that holds the character

	char  rune // of a character
	shape shape
	gap   gap
	place uint8 // of a character in its word
}

func (t *Token) isWord() bool { return t.shape <= caseless }

// appendTokens cuts text[from:to] into tokens. It returns the white space after the last.
func appendTokens(tokens []Token, text string, from, to int, before gap) ([]Token, gap) {
	for text = text[:to]; from < to; {
		r, size := rune(text[from]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[from:])
		}
		if r <= ' ' {
			if from++; r == '\n' {
				before = min(max(before+1, line), paragraph)
			}
			before = max(before, space)
			continue
		}
		t := Token{Start: from, End: from + size, Hash: lexicon.Mix(lexicon.Seed, r), shape: mark, gap: before}
		switch {
		case isCharacter(r):
			t.shape, t.char = character, r
		case r >= '0' && r <= '9':
			t.readNumber(text)
		case isLetter(r):
			t.readWord(text)
		}
		tokens, from, before = joinSerial(append(tokens, t)), t.End, glued
	}
	return tokens, before
}

// joinSerial makes one token of the last ones if they are a code such as 7f3a9c12, whose parts mean nothing.
func joinSerial(tokens []Token) []Token {
	const minParts = 4 // K1P and SW1A are parts of postcodes.
	last := len(tokens) - 1
	first := last
	for first > 0 && tokens[first].gap == glued && tokens[first].inSerial() && tokens[first-1].inSerial() {
		first--
	}
	if last-first+1 < minParts && (first == last || tokens[first].shape != serial) {
		return tokens
	}
	tokens[first].End, tokens[first].Hash, tokens[first].shape = tokens[last].End, lexicon.Seed, serial
	return tokens[:first+1]
}

func (t *Token) inSerial() bool { return t.shape < caseless || t.shape >= serial }

func isCharacter(r rune) bool {
	return r >= 0x3041 && (r <= 0x30FF && r != '・' || text.IsHan(r) || r >= 0xAC00 && r <= 0xD7AF)
}

func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	return !isCharacter(r) && (unicode.IsLetter(r) || r < 0xFE00 && unicode.IsMark(r))
}

func (t *Token) readNumber(text string) {
	for t.End < len(text) && text[t.End] >= '0' && text[t.End] <= '9' {
		t.End++
	}
	number := text[t.Start:t.End]
	t.Hash, t.shape = lexicon.Seed, digits+shape(min(len(number), int(shapes-digits))-1)
	if len(number) == 4 && number >= "1900" && number < "2040" {
		t.shape = year
	}
}

func (t *Token) readWord(text string) {
	var smalls, capitals int
	t.Hash, t.End = lexicon.Seed, t.Start
	startsWithCapital := false
	for t.End < len(text) {
		r, size := rune(text[t.End]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[t.End:])
		}
		if !isLetter(r) {
			break
		}
		if small := unicode.ToLower(r); small != r {
			r, capitals, startsWithCapital = small, capitals+1, startsWithCapital || t.End == t.Start
		} else if r < utf8.RuneSelf || unicode.IsLower(r) {
			smalls++
		}
		switch r { // as the word frequencies have them
		case 'ß':
			r, t.Hash = 's', lexicon.Mix(t.Hash, 's')
		case 'ς':
			r = 'σ'
		}
		t.Hash, t.End = lexicon.Mix(t.Hash, r), t.End+size
	}
	switch {
	case capitals+smalls == 0:
		t.shape = caseless
	case capitals == 0:
		t.shape = lower
	case smalls == 0 && capitals == 1:
		t.shape = initial
	case smalls == 0:
		t.shape = upper
	case capitals == 1 && startsWithCapital:
		t.shape = title
	default:
		t.shape = camel
	}
}
