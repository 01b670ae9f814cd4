package lexicon

import (
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// MaxWords is the most words and pairs of the training texts that get a row: the commonest.
const MaxWords = 100_000

// Counter chooses the words and pairs of a lexicon, in bounded memory. Its zero value is ready.
type Counter struct{ counts tokenize.Counter }

// Add counts the tokens of texts, whose keys a Reader has numbered.
func (c *Counter) Add(keys *tokenize.Vocabulary, texts *nn.Ragged) {
	c.counts.Cap = 10 * MaxWords
	counts := make([]int64, keys.Len())
	for _, token := range texts.Values {
		counts[token]++
	}
	for token := 1; token < len(counts); token++ {
		c.counts.Add(keys.Word(token), counts[token])
		if first, isPair := cutPair(keys.Word(token)); isPair {
			c.counts.Add(first, counts[token])
		}
	}
}

// Vocabulary returns the chosen words and pairs. Pairs seen only once would treble a Chinese model, and teach it nothing.
func (c *Counter) Vocabulary() *tokenize.Vocabulary {
	common, counts := c.counts.Vocabulary(1, MaxWords)
	chosen := new(tokenize.Vocabulary)
	for i, count := range counts {
		if _, isPair := cutPair(common.Word(i)); count > 1 || !isPair {
			chosen.Add(common.Word(i))
		}
	}
	return chosen
}
