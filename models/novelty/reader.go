package novelty

import (
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/tokenize"
)

// The signals of a reading: shares of 1, each higher for a more familiar text.
const (
	KnownWords = iota // of its words, those seen in training
	KnownPairs        // of its pairs of neighbouring words
	Signals           // their number
)

// Reading is what a lexicon makes of one text.
type Reading struct {
	// Unintelligible is set for a text that is blank, only punctuation, or keyboard mash.
	Unintelligible bool
	Signals        [Signals]float32
}

// Reader holds one goroutine's scratch space.
type Reader struct {
	lexicon  *Lexicon
	splitter tokenize.Splitter
	words    []key // one per token
}

// NewReader returns a reader for one goroutine.
func (l *Lexicon) NewReader() *Reader { return &Reader{lexicon: l} }

// Read judges one text.
func (r *Reader) Read(text string) Reading {
	tokens := r.splitter.Split(text, TokensPerRow)
	if len(tokens) == 0 {
		return Reading{Unintelligible: true}
	}
	r.words = r.words[:0]
	for i := range tokens {
		r.words = append(r.words, wordKey(tokens[i]))
	}
	reading := Reading{Unintelligible: !r.lexicon.intelligible(tokens, r.words)}
	var previous key
	for _, word := range r.words {
		if r.lexicon.filter.has(word) {
			reading.Signals[KnownWords]++
			if r.lexicon.filter.has(previous.then(word)) {
				reading.Signals[KnownPairs]++
			}
		}
		previous = word
	}
	for i := range reading.Signals {
		reading.Signals[i] /= float32(len(tokens))
	}
	return reading
}

// intelligible reports whether the text has a well-known word of some length, or else more sense than nonsense.
func (l *Lexicon) intelligible(tokens []tokenize.Token, words []key) bool {
	const (
		tellingLength = 4
		hanLength     = 4 // a character says about as much as this many letters
	)
	var sense, nonsense int
	for i, word := range words {
		token, known := &tokens[i], l.filter.has(word)
		if token.Kind == tokenize.Unspaced {
			if known && !stutters(words, i) {
				sense += hanLength
			} else {
				nonsense += hanLength
			}
			continue
		}
		length, common := utf8.RuneCount(token.Text), known && l.filter.has(word.repeated())
		switch {
		case token.Kind == tokenize.Placeholder:
		case isMash(token.Text):
			nonsense += length
		case common && length >= tellingLength:
			return true
		case common:
			sense += 2 * length
		case hasDigit(token.Text): // an order number is neither
		case l.spelling.plausible(token.Text):
			sense += length
		default:
			nonsense += length
		}
	}
	return sense > 0 && sense >= nonsense
}

// stutters reports whether token i is one of three or more equal ones in a row.
func stutters(words []key, i int) bool {
	same := func(j int) bool { return j >= 0 && j < len(words) && words[j] == words[i] }
	return same(i-1) && (same(i-2) || same(i+1)) || same(i+1) && same(i+2)
}
