package lexicon

import (
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	pairSeparator = ' ' // which no token holds
	maxKeyBytes   = 64
)

// Reader numbers the distinct tokens of texts by their keys. Number 0 is the blank.
// A token's key is its text, followed by the next token if both are Han characters and pairs are wanted.
type Reader struct {
	Keys tokenize.Vocabulary

	keySplitter
}

// NewReader returns a reader of the first limit tokens of each text.
func NewReader(limit int, punctuation, pairs bool) *Reader {
	r := &Reader{keySplitter: newKeySplitter(limit, punctuation, pairs)}
	r.Keys.Add(nil) // the blank
	return r
}

// Read appends a text to texts. One without tokens is a single blank.
func (r *Reader) Read(text string, texts *nn.Ragged) {
	tokens := r.splitter.Split(text, r.limit)
	if len(tokens) == 0 {
		texts.Append(0)
		return
	}
	for i := range tokens {
		key := r.pairKey(tokens, i)
		if key == nil {
			key = wordKey(&tokens[i])
		}
		texts.Values = append(texts.Values, int32(r.Keys.Add(key)))
	}
	texts.End()
}

// keySplitter splits texts, and gives their tokens keys.
type keySplitter struct {
	splitter tokenize.Splitter
	limit    int
	pairs    bool
	pair     []byte
}

func newKeySplitter(limit int, punctuation, pairs bool) keySplitter {
	return keySplitter{splitter: tokenize.Splitter{Punctuation: punctuation}, limit: limit, pairs: pairs}
}

// pairKey returns the key of the pair that starts at token i, valid until the next call, or nil if there is none.
func (k *keySplitter) pairKey(tokens []tokenize.Token, i int) []byte {
	if !k.pairs || tokens[i].Kind != tokenize.Unspaced || i+1 == len(tokens) || tokens[i+1].Kind != tokenize.Unspaced {
		return nil
	}
	k.pair = append(append(append(k.pair[:0], tokens[i].Text...), pairSeparator), tokens[i+1].Text...)
	return k.pair[:min(len(k.pair), maxKeyBytes)]
}

func wordKey(token *tokenize.Token) []byte { return token.Text[:min(len(token.Text), maxKeyBytes)] }
