// Package novelty says how much a text resembles those that a model was trained on, and whether it says anything.
//
// Words and pairs of words are remembered in a filter with one hash function (Bloom, "Space/time trade-offs in hash
// coding with allowable errors", 1970), so a lexicon holds no text. Spelling is judged by a chain of letter pairs
// (Shannon, "A mathematical theory of communication", 1948) that is learned from the same rows, in whatever language.
package novelty

import (
	"fmt"
	"math/bits"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// TokensPerRow is how many tokens of a text are read: the start of a long one says enough.
	TokensPerRow  = 128
	tokensLearned = 3_000_000 // examples are shuffled, so the first are a fair sample
)

// Lexicon is what the training texts were like. It is read-only, and shared between goroutines.
type Lexicon struct {
	filter   filter
	spelling spelling
}

// Learn reads the examples once. Its time and memory are bounded, however many there are.
func Learn(examples family.Examples) (*Lexicon, error) {
	known := make(filter, filterWords)
	var pairs letterPairs
	var splitter tokenize.Splitter
	learned := 0
	for i := 0; i < examples.Blocks() && learned < tokensLearned; i++ {
		block, err := examples.Block(i)
		if err != nil {
			return nil, err
		}
		for _, example := range block {
			tokens := splitter.Split(example.Text, TokensPerRow)
			known.learn(tokens, &pairs)
			if learned += len(tokens); learned >= tokensLearned {
				break
			}
		}
	}
	return &Lexicon{known.folded(), pairs.spelling()}, nil
}

// learn counts the letters of repeated words alone, so that mash among the training rows teaches no spelling.
func (f filter) learn(tokens []tokenize.Token, pairs *letterPairs) {
	var previous key
	for _, token := range tokens {
		word := wordKey(token)
		if f.has(word) {
			f.add(word.repeated())
			pairs.count(token)
		}
		f.add(word)
		f.add(previous.then(word))
		previous = word
	}
}

// HasWord reports whether a folded token was in the training texts. It is wrong for a few that were not.
func (l *Lexicon) HasWord(word []byte) bool { return l.filter.has(keyOf(word)) }

// HasOnce is HasWord for a token that was there only once.
func (l *Lexicon) HasOnce(word []byte) bool {
	return l.HasWord(word) && !l.filter.has(keyOf(word).repeated())
}

// HasPair is HasWord for two tokens in a row. The first is nil at the start of a text.
func (l *Lexicon) HasPair(first, second []byte) bool {
	var previous key
	if first != nil {
		previous = keyOf(first)
	}
	return l.filter.has(previous.then(keyOf(second)))
}

const format = 1

type manifest struct {
	Format        int     `json:"format"`
	SurpriseLimit float32 `json:"surprise_limit"`
}

// Save stores the lexicon in b, which is usually a Sub of a model's bundle.
func (l *Lexicon) Save(b *bundle.Bundle) error {
	bundle.PutTensor(b, "filter", []uint64(l.filter))
	bundle.PutTensor(b, "surprise", l.spelling.surprise, letters, letters)
	return bundle.PutJSON(b, "manifest", manifest{format, l.spelling.limit})
}

// Load reads what Save stored.
func Load(b *bundle.Bundle) (*Lexicon, error) {
	stored, err := bundle.JSON[manifest](b, "manifest")
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(stored.Format, format); err != nil {
		return nil, err
	}
	known, err := bundle.Tensor[uint64](b, "filter")
	if err != nil {
		return nil, err
	}
	if bits.OnesCount(uint(len(known))) != 1 {
		return nil, fmt.Errorf("%w: a lexicon's filter has %d words", bundle.ErrCorrupt, len(known))
	}
	surprise, err := bundle.Tensor[float32](b, "surprise", letters, letters)
	if err != nil {
		return nil, err
	}
	return &Lexicon{known, spelling{surprise, stored.SurpriseLimit}}, nil
}
