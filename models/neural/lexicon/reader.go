package lexicon

import (
	"github.com/sluiceml/sluice/models/neural/nn"
	"github.com/sluiceml/sluice/models/tokenize"
)

const (
	pairSeparator = ' ' // which no token holds
	maxKeyBytes   = 64
)

// Reader numbers the distinct tokens of texts by their keys. Number 0 is the blank.
// A token's key is its text, followed by the next token if both are Han characters and pairs are wanted.
type Reader struct {
	Keys tokenize.Vocabulary
	// Lexicon, if not nil, limits the pairs to its own. Another pair has the rows of its first character, so this
	// changes no embedding, and saves computing the same one under many keys.
	Lexicon *Lexicon

	splitter tokenize.Splitter
	limit    int
	pairs    bool
	pair     []byte
}

// NewReader returns a reader of the first limit tokens of each text.
func NewReader(limit int, punctuation, pairs bool) *Reader {
	r := &Reader{splitter: tokenize.Splitter{Punctuation: punctuation}, limit: limit, pairs: pairs}
	r.Reset()
	return r
}

// Reset forgets all keys but the blank's.
func (r *Reader) Reset() {
	r.Keys.Reset()
	r.Keys.Add(nil)
}

// Read appends a text to texts. One without tokens is a single blank.
func (r *Reader) Read(text string, texts *nn.Ragged) {
	r.ReadTokens(r.splitter.Split(text, r.limit), texts)
}

// ReadTokens is Read for a text that is already split.
func (r *Reader) ReadTokens(tokens []tokenize.Token, texts *nn.Ragged) {
	if len(tokens) == 0 {
		texts.Append(0)
		return
	}
	for i := range tokens {
		key := tokens[i].Text
		if r.pairs && tokens[i].Kind == tokenize.Han && i+1 < len(tokens) && tokens[i+1].Kind == tokenize.Han {
			r.pair = append(append(append(r.pair[:0], key...), pairSeparator), tokens[i+1].Text...)
			if r.Lexicon == nil || r.Lexicon.words.Index(r.pair) >= 0 {
				key = r.pair
			}
		}
		texts.Values = append(texts.Values, int32(r.Keys.Add(key[:min(len(key), maxKeyBytes)])))
	}
	texts.End()
}
