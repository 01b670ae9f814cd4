// Package lexicon maps tokens to rows of an embedding table.
//
// As in fastText (Bojanowski et al., "Enriching Word Vectors with Subword Information", 2017), a token is its word's
// row plus hashed rows for its character 3- to 5-grams. We weigh those by the root of their count, give rows only to the
// buckets that some known word uses, and add a row for each pair of Han characters.
package lexicon

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	bucketBits = 16
	minGram    = 3
	maxGram    = 5
	maxRunes   = 24 // of a word that give n-grams
	maxGrams   = (maxGram - minGram + 1) * maxRunes
	absent     = -1
)

// Lexicon numbers the rows of a table: first the words and pairs, then the buckets of n-grams. It is read-only once built.
type Lexicon struct {
	words   *tokenize.Digests
	buckets []int32 // the row of each, or absent; empty without subwords
	rows    int
}

// Rows is the number of rows in the table.
func (l *Lexicon) Rows() int { return l.rows }

// Has reports whether a key has a row of its own.
func (l *Lexicon) Has(key []byte) bool { return l.words.Index(key) >= 0 }

// Describe adds the rows of a key, as a Reader gives it, to the open bag. An unknown word may have none.
func (l *Lexicon) Describe(key []byte, bag *nn.Bags) {
	if row := l.words.Index(key); row >= 0 {
		bag.Add(int32(row), 1)
	}
	if first, isPair := cutPair(key); isPair {
		l.Describe(first, bag)
		return
	}
	if len(l.buckets) == 0 {
		return
	}
	var scratch [maxGrams]uint16
	grams := appendGrams(scratch[:0], key)
	weight := float32(1 / math.Sqrt(float64(len(grams))))
	for _, bucket := range grams {
		if row := l.buckets[bucket]; row != absent {
			bag.Add(row, weight)
		}
	}
}

// cutPair returns the first character of a key that is a pair.
func cutPair(key []byte) (first []byte, isPair bool) {
	first, _, isPair = bytes.Cut(key, []byte{pairSeparator})
	return first, isPair
}

// appendGrams appends the buckets of the n-grams of <word>. A single character and a pair have none.
func appendGrams(buckets []uint16, word []byte) []uint16 {
	var scratch [maxRunes + 2]rune
	runes := append(scratch[:0], '<')
	for len(word) > 0 && len(runes) <= maxRunes {
		r, size := utf8.DecodeRune(word)
		if r == pairSeparator {
			return buckets
		}
		runes, word = append(runes, r), word[size:]
	}
	if runes = append(runes, '>'); len(runes) <= minGram {
		return buckets
	}
	for start := range len(runes) - minGram + 1 {
		hash := uint32(2166136261) // FNV-1a, by runes
		for i, r := range runes[start:min(start+maxGram, len(runes))] {
			if hash = (hash ^ uint32(r)) * 16777619; i+1 >= minGram {
				buckets = append(buckets, uint16(hash*0x9e3779b1>>(32-bucketBits)))
			}
		}
	}
	return buckets
}

// Save stores the lexicon in b.
func (l *Lexicon) Save(b *bundle.Bundle) {
	l.words.Save(b.Sub("words"))
	bundle.PutTensor(b, "buckets", l.buckets)
}

// Load reads what Save stored.
func Load(b *bundle.Bundle) (*Lexicon, error) {
	words, err := tokenize.LoadDigests(b.Sub("words"))
	if err != nil {
		return nil, err
	}
	l := &Lexicon{words: words, rows: words.Len()}
	if l.buckets, err = bundle.Tensor[int32](b, "buckets"); err != nil {
		return nil, err
	}
	if len(l.buckets) != 0 && len(l.buckets) != 1<<bucketBits {
		return nil, fmt.Errorf("%w: it has %d buckets of n-grams", bundle.ErrCorrupt, len(l.buckets))
	}
	for _, row := range l.buckets {
		if row == int32(l.rows) {
			l.rows++
		} else if row != absent {
			return nil, fmt.Errorf("%w: its buckets of n-grams are out of order", bundle.ErrCorrupt)
		}
	}
	return l, nil
}
