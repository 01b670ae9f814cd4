package lexicon

import (
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Roster is a Reader for a finished lexicon, which can forget its latest tokens. Tokens that are bound to have the same
// rows share a number: an unknown pair has that of its first character, and without subwords an unknown word is the blank.
type Roster struct {
	keyer
	lexicon   *Lexicon
	strangers tokenize.Vocabulary // the unknown words
	// An entry is a word's index in the lexicon, or after those its index among the strangers.
	numbers []int32 // by entry; 0 if it has none
	entries []int32 // by number, less one
}

// NewRoster returns a roster of the first limit tokens of each text.
func (l *Lexicon) NewRoster(limit int, punctuation bool) *Roster {
	return &Roster{keyer: newKeyer(limit, punctuation, len(l.buckets) > 0), lexicon: l, numbers: make([]int32, l.words.Len())}
}

// Len is the number of tokens that have a number, with the blank.
func (r *Roster) Len() int { return len(r.entries) + 1 }

// Keep forgets all but the first count tokens, which include the blank. Only keeping that alone frees the unknown words.
func (r *Roster) Keep(count int) {
	for _, entry := range r.entries[count-1:] {
		r.numbers[entry] = 0
	}
	if r.entries = r.entries[:count-1]; count == 1 {
		r.strangers.Reset()
		r.numbers = r.numbers[:r.lexicon.words.Len()]
	}
}

// Read appends a text to texts, and to bags the rows of each token that gets a new number. A text without tokens is a
// single blank.
func (r *Roster) Read(text string, texts *nn.Ragged, bags *nn.Bags) {
	tokens := r.splitter.Split(text, r.limit)
	if len(tokens) == 0 {
		texts.Append(0)
		return
	}
	for i := range tokens {
		key, entry := r.pairKey(tokens, i), absent
		if key != nil {
			entry = r.lexicon.words.Index(key)
		}
		if entry < 0 {
			key = wordKey(&tokens[i])
			entry = r.wordEntry(key)
		}
		if entry < 0 {
			texts.Values = append(texts.Values, 0)
			continue
		}
		if r.numbers[entry] == 0 {
			r.entries = append(r.entries, int32(entry))
			r.numbers[entry] = int32(len(r.entries))
			r.lexicon.Describe(key, bags)
			bags.End()
		}
		texts.Values = append(texts.Values, r.numbers[entry])
	}
	texts.End()
}

// wordEntry returns the entry of a word, or absent if the word can have no rows.
func (r *Roster) wordEntry(key []byte) int {
	entry := r.lexicon.words.Index(key)
	if entry >= 0 || len(r.lexicon.buckets) == 0 {
		return entry
	}
	if entry = r.lexicon.words.Len() + r.strangers.Add(key); entry == len(r.numbers) {
		r.numbers = append(r.numbers, 0)
	}
	return entry
}
