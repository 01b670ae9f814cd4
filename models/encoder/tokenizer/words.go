package tokenizer

import (
	"unicode"
	"unicode/utf8"
)

// splitWords is the pre-tokenizer: it hands each word of normalized text to the model.
func (t *Tokenizer) splitWords(s *scratch, text aligned) {
	start := 0
	for i := 0; t.SplitSpace && i < len(text.bytes) && !s.done(); {
		r, size := utf8.DecodeRune(text.bytes[i:])
		switch {
		case unicode.IsSpace(r):
			t.markSpaces(s, text.slice(start, i))
			start = i + size
		case t.SplitPunctuation && isPunctuation(r):
			t.markSpaces(s, text.slice(start, i))
			t.markSpaces(s, text.slice(i, i+size))
			start = i + size
		}
		i += size
	}
	t.markSpaces(s, text.from(start))
}

// metaspace writes blanks as a mark that is part of the next piece.
type metaspace struct {
	Mark    string        `json:"mark"`
	Prepend prependScheme `json:"prepend"`
	Split   bool          `json:"split"` // each mark begins a word
}

// prependScheme says which words get a mark in front.
type prependScheme string

const (
	prependAlways prependScheme = "always"
	prependFirst  prependScheme = "first"
	prependNever  prependScheme = "never"
)

// markSpaces applies Metaspace, if the tokenizer has it, and then the model.
func (t *Tokenizer) markSpaces(s *scratch, word aligned) {
	if len(word.bytes) == 0 || s.done() {
		return
	}
	m := t.Metaspace
	if m == nil {
		t.splitWord(s, word)
		return
	}
	s.marked.reset()
	prepend := m.Prepend == prependAlways || m.Prepend == prependFirst && word.origins[0].start == 0
	if prepend && word.bytes[0] != ' ' && !hasPrefix(word.bytes, m.Mark) {
		s.marked.addString(m.Mark, word.origins[0])
	}
	for i, b := range word.bytes {
		if m.Split && len(s.marked.bytes) > 0 && (b == ' ' || b == m.Mark[0] && hasPrefix(word.bytes[i:], m.Mark)) {
			if t.splitWord(s, s.marked); s.done() {
				return
			}
			s.marked.reset()
		}
		if b == ' ' {
			s.marked.addString(m.Mark, word.origins[i])
		} else {
			s.marked.addByte(b, word.origins[i])
		}
	}
	t.splitWord(s, s.marked)
}

func (t *Tokenizer) splitWord(s *scratch, word aligned) {
	if t.WordPiece != nil {
		t.splitGreedily(s, word)
	} else {
		t.splitLikeliest(s, word)
	}
	s.boundary()
}
