package lexicon

import (
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Cache is a Reader for a finished lexicon, which can forget its latest tokens. Tokens that are bound to have the same
// rows share a number: an unknown pair has that of its first character, and without subwords an unknown word is the blank.
type Cache struct {
	keySplitter
	lexicon *Lexicon
	unknown tokenize.Vocabulary
	// An entry is a word's index in the lexicon, or after those its index among the unknown words.
	numbers []int32 // by entry; 0 if it has none
	entries []int32 // by number, less one
}

// NewCache returns a cache that reads the first limit tokens of each text.
func (l *Lexicon) NewCache(limit int, punctuation bool) *Cache {
	return &Cache{keySplitter: newKeySplitter(limit, punctuation, len(l.buckets) > 0), lexicon: l, numbers: make([]int32, l.words.Len())}
}

// Len is the number of tokens that have a number, with the blank.
func (c *Cache) Len() int { return len(c.entries) + 1 }

// Keep forgets all but the first count tokens, which include the blank. Only keeping that alone frees the unknown words.
func (c *Cache) Keep(count int) {
	for _, entry := range c.entries[count-1:] {
		c.numbers[entry] = 0
	}
	if c.entries = c.entries[:count-1]; count == 1 {
		c.unknown.Reset()
		c.numbers = c.numbers[:c.lexicon.words.Len()]
	}
}

// Read appends a text to texts, and to bags the rows of each token that gets a new number. A text without tokens is a
// single blank.
func (c *Cache) Read(text string, texts *nn.Ragged, bags *nn.Bags) {
	tokens := c.splitter.Split(text, c.limit)
	if len(tokens) == 0 {
		texts.Append(0)
		return
	}
	for i := range tokens {
		key, entry := c.pairKey(tokens, i), absent
		if key != nil {
			entry = c.lexicon.words.Index(key)
		}
		if entry < 0 {
			key = wordKey(&tokens[i])
			entry = c.wordEntry(key)
		}
		if entry < 0 {
			texts.Values = append(texts.Values, 0)
			continue
		}
		if c.numbers[entry] == 0 {
			c.entries = append(c.entries, int32(entry))
			c.numbers[entry] = int32(len(c.entries))
			c.lexicon.Describe(key, bags)
			bags.End()
		}
		texts.Values = append(texts.Values, c.numbers[entry])
	}
	texts.End()
}

// wordEntry returns the entry of a word, or absent if the word can have no rows.
func (c *Cache) wordEntry(key []byte) int {
	entry := c.lexicon.words.Index(key)
	if entry >= 0 || len(c.lexicon.buckets) == 0 {
		return entry
	}
	if entry = c.lexicon.words.Len() + c.unknown.Add(key); entry == len(c.numbers) {
		c.numbers = append(c.numbers, 0)
	}
	return entry
}
