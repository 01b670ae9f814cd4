package tagger

import (
	"sync"

	"github.com/sluiceml/sluice/models/text"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// How probable tokens must be to make a span.
const (
	possible = 0.1  // inside one
	probable = 0.25 // at its edge
	sure     = 0.5  // its best token
	likely   = 0.8  // an everyday word at its edge
	certain  = 0.9  // its best token, where the network is often wrong
)

func (t *Tagger) probability(i int, label Label) float32 {
	p := &t.probabilities[i]
	if label == Address {
		return p[Address] + p[Postcode]
	}
	return p[label]
}

// collect appends the spans of one label.
func (t *Tagger) collect(label Label) {
	tokens := t.reader.Tokens
	for i := 0; i < len(tokens); i++ {
		first := i
		for i < len(tokens) && t.mayBeInside(i, label) {
			i++
		}
		last := i - 1
		for first <= last && !t.mayBeEdge(first, label, first < last) {
			first++
		}
		for first <= last && !t.mayBeEdge(last, label, first < last) {
			last--
		}
		if first <= last && t.isSpan(first, last, label) {
			first, last = wholeNames(tokens, first, last)
			t.spans = append(t.spans, text.Span{Start: tokens[first].Start, End: tokens[last].End, Label: Names[label]})
		}
	}
}

// mayBeInside has a lower threshold for what continues an address, or of a capitalized word beside a name.
func (t *Tagger) mayBeInside(i int, label Label) bool {
	if label == Address || t.reader.Tokens[i].shape == title {
		return t.probability(i, label) >= possible
	}
	return t.probability(i, label) >= probable
}

// mayBeEdge keeps marks out, and the everyday word beside a name, as in "did gareth cancel".
func (t *Tagger) mayBeEdge(i int, label Label, besideOthers bool) bool {
	token, least := &t.reader.Tokens[i], float32(probable)
	if besideOthers && token.shape == lower && token.Entry.Get(lexicon.Frequency) >= 4 && token.Entry.Get(lexicon.Personal) <= 2 {
		least = likely
	} else if label == Person && token.shape == title {
		least = possible
	}
	contracted := token.shape == lower && token.End-token.Start <= 2 && i > 0 && t.reader.Tokens[i-1].Hash == apostrophe // I'm
	return token.shape != mark && token.shape != found && !contracted && t.probability(i, label) >= least
}

// isSpan reports whether the tokens from first to last are probable enough together.
func (t *Tagger) isSpan(first, last int, label Label) bool {
	var best, inAddress float32
	uncapitalized := true
	for i := first; i <= last; i++ {
		best, inAddress = max(best, t.probabilities[i][label]), max(inAddress, t.probabilities[i][Address])
		kind := t.reader.Tokens[i].shape
		uncapitalized = uncapitalized && (kind == lower || kind == caseless || kind == mark)
	}
	token := &t.reader.Tokens[first]
	switch {
	case first == last && !t.reader.mayStandAlone(token, label):
		return false
	case label == Address && last-first < 4 && (token.shape == character || t.reader.Tokens[last].shape == character):
		return false // A road and a number take five characters.
	case first == last && token.shape == character, // a Chinese surname
		label == Address && (first == last || token.shape == character),
		label == Person && inAddress > sure, // a street named after someone
		// Without a capital, a rare word of a language that the examples cover thinly looks much like a name.
		uncapitalized && t.reader.language != english():
		return best >= certain
	}
	return best >= sure
}

// mayStandAlone rules out a letter or two, a bare number as an address, a long one as a postcode, and a typo as a name.
func (r *Reader) mayStandAlone(t *Token, label Label) bool {
	if t.isWord() && t.End-t.Start <= 2 {
		return t.shape == title && label == Person
	}
	switch label {
	case Address:
		return t.isWord()
	case Postcode:
		return t.shape != longNumber
	}
	return !r.isTypo(t)
}

// wholeNames widens a span that cuts a name in the lexicon, as one that leaves out the 欧 of 欧阳 does.
func wholeNames(tokens []Token, first, last int) (int, int) {
	isName := func(t *Token) bool { return t.shape == character && (t.Entry.IsName() || t.Entry&lexicon.Surname != 0) }
	for isName(&tokens[first]) && !tokens[first].startsWord() {
		first--
	}
	for last+1 < len(tokens) && isName(&tokens[last+1]) && !tokens[last+1].startsWord() {
		last++
	}
	return first, last
}

// isTypo recognizes a very common word that lacks a letter, as in "Something is wong". A writer who uses capitals
// would have given one to a name.
func (r *Reader) isTypo(t *Token) bool {
	word := r.text[t.Start:t.End]
	if t.shape != lower || r.casing != mixedCase || len(word) < 4 || len(word) > 12 {
		return false
	}
	for at := 1; at <= len(word); at++ {
		for letter := 'a'; letter <= 'z'; letter++ {
			meant := r.Words.Lookup(lexicon.Hash(word[:at] + string(letter) + word[at:]))
			if meant.Get(lexicon.Frequency) >= 6 && meant.Get(lexicon.Language) == r.language {
				return true
			}
		}
	}
	return false
}

var english = sync.OnceValue(func() int { return lexicon.Words().Lookup(lexicon.Hash("the")).Get(lexicon.Language) })
