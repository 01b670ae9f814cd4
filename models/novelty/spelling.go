package novelty

import (
	"bytes"
	"math"
	"sync"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/tokenize"
)

// letters is the size of the alphabet of the chain: a word's edge, a to z, and buckets for every other letter.
const letters = 96

func letterOf(r rune) int {
	if 'a' <= r && r <= 'z' {
		return 1 + int(r-'a')
	}
	return 27 + int(r)%(letters-27)
}

// eachPair visits the index of each pair of neighbours in a word, its two edges included.
func eachPair(word []byte, visit func(pair int)) {
	previous := 0
	for len(word) > 0 {
		r, size := utf8.DecodeRune(word)
		letter := letterOf(r)
		visit(previous*letters + letter)
		previous, word = letter, word[size:]
	}
	visit(previous * letters)
}

type letterPairs [letters * letters]float64

func (p *letterPairs) count(token tokenize.Token) {
	if token.Kind == tokenize.Word {
		eachPair(token.Text, func(pair int) { p[pair]++ })
	}
}

// spelling tells words that could belong to the training texts' language from those that could not.
type spelling struct {
	surprise []float32 // (letters, letters): -log of the chance that the second follows the first
	limit    float32   // the mean surprise above which a word is not of the language
}

func (p *letterPairs) spelling() spelling {
	const (
		unseenShare = 0.05 // the chance of a letter that the counts do not foresee
		margin      = 1.7  // in nats a letter: real but new words are about 0.7 more surprising than known ones
	)
	s := spelling{surprise: make([]float32, len(p))}
	var total, sum float64
	for first := range letters {
		row, rowTotal := p[first*letters:][:letters], 0.0
		for _, count := range row {
			rowTotal += count
		}
		for second, count := range row {
			surprise := -math.Log((1-unseenShare)*count/(rowTotal+1) + unseenShare/letters)
			s.surprise[first*letters+second] = float32(surprise)
			total, sum = total+count, sum+count*surprise
		}
	}
	s.limit = float32(sum/max(total, 1) + margin)
	return s
}

func (s *spelling) plausible(word []byte) bool {
	var excess float32
	eachPair(word, func(pair int) { excess += s.surprise[pair] - s.limit })
	return excess <= 0
}

// neighbours holds the pairs of keys that lie side by side on a common keyboard.
var neighbours = sync.OnceValue(func() map[[2]rune]bool {
	pairs := map[[2]rune]bool{}
	for _, row := range []string{
		"1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm", // QWERTY
		"az", "ze", "qs", "lm", "wx", "tzu", "yx", // where AZERTY and QWERTZ differ
		"йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю", "ضصثقفغعهخحج", "شسيبلاتنمك",
	} {
		keys := []rune(row)
		for i := 1; i < len(keys); i++ {
			pairs[[2]rune{keys[i-1], keys[i]}], pairs[[2]rune{keys[i], keys[i-1]}] = true, true
		}
	}
	return pairs
})

// isMash reports whether a word was made by holding a key, or by running along a row of them. It needs no lexicon,
// since the training rows may be full of the same mash.
func isMash(word []byte) bool {
	var keys, inRuns, run int
	var previous, beforeThat rune
	for _, r := range string(word) {
		keys++
		held := r == previous && (run == 1 || r == beforeThat)
		if held || r != beforeThat && neighbours()[[2]rune{previous, r}] {
			run++
		} else {
			run = 1
		}
		if run == 3 {
			inRuns += 3
		} else if run > 3 {
			inRuns++
		}
		previous, beforeThat = r, previous
	}
	return keys >= 3 && (inRuns == keys || keys >= 6 && 5*inRuns >= 4*keys)
}

func hasDigit(word []byte) bool { return bytes.ContainsAny(word, "0123456789") }
