// Package tokenizer splits text into the pieces that a pretrained encoder knows, as Hugging Face's tokenizers library does.
// It has WordPiece (Wu et al. 2016) and Unigram (Kudo 2018). A text passes through the same stages as there: added tokens are
// cut out, the rest is normalized and split into words, and the model splits each word.
//
// Offsets here stay on a token's own characters where that library's slip: when it deletes a control character at the start of
// a text or after an expanded character, and when it sorts combining marks. We do not sort the few marks that outlast stripping.
//
// Its Go bindings need cgo. Of the pure-Go ports, gomlx/go-huggingface lacks the Precompiled normalizer that XLM-R needs, and both
// it and sugarme/tokenizer parse the vocabulary at every start. The tables here are flat, and are used in place in a stored bundle.
package tokenizer

import (
	"math"
	"sync"
)

// Token is a piece of a text. Start and End are byte offsets into the original text, and are both zero for the special tokens
// around it. Tokens overlap where one character gives several.
type Token struct{ ID, Start, End int32 }

// Tokenizer is read-only, and safe for concurrent use.
type Tokenizer struct {
	settings
	pieces   trie      // the ids of the vocabulary
	scores   []float64 // Unigram's log probabilities, by id
	charsmap charsmap

	// Derived from the above by prepare.
	raw, normalized addedTokens // those that are matched before and after normalizing
	continuing      node        // where WordPiece's prefix leads
	lookahead       int         // see scratch.done
}

// Size is one more than the greatest id.
func (t *Tokenizer) Size() int { return int(t.IDs) }

const (
	bytesPerToken = 6       // a generous guess, which decides how much of a long text is read first
	maxPooled     = 1 << 18 // bytes of text, above which a scratch is not kept
)

// Append appends the tokens of text between the post-processor's special tokens. The text's tokens are cut so that there are
// at most limit in all; 0 means no limit. Each byte of invalid UTF-8 is read as U+FFFD, and text past 2 GiB is ignored.
func (t *Tokenizer) Append(dst []Token, text string, limit int) []Token {
	if limit <= 0 || limit > math.MaxInt32 {
		limit = math.MaxInt32
	}
	first := len(dst)
	for _, id := range t.Before {
		dst = append(dst, Token{ID: id})
	}
	if room := limit - len(t.Before) - len(t.After); room > 0 {
		dst = t.appendText(dst, text[:min(len(text), math.MaxInt32)], room)
	}
	for _, id := range t.After {
		dst = append(dst, Token{ID: id})
	}
	return dst[:first+min(len(dst)-first, limit)]
}

// appendText appends the first room tokens of text. It reads a prefix, and doubles it until the rest cannot change them.
func (t *Tokenizer) appendText(dst []Token, text string, room int) []Token {
	s := scratches.Get().(*scratch)
	for size := (room + t.lookahead) * bytesPerToken; ; size *= 2 {
		size = min(size, len(text))
		s.tokens, s.room, s.wanted = s.tokens[:0], room, 1
		if size < len(text) {
			s.wanted += t.lookahead
		}
		s.original.read(text[:size])
		t.split(s, s.original)
		if s.done() || size == len(text) {
			break
		}
	}
	dst = append(dst, s.tokens[:min(room, len(s.tokens))]...)
	if cap(s.original.bytes) <= maxPooled {
		scratches.Put(s)
	}
	return dst
}

// split runs all stages on the original text.
func (t *Tokenizer) split(s *scratch, original aligned) {
	for len(original.bytes) > 0 && !s.done() {
		var plain, match aligned
		var added *addedToken
		plain, match, original, added = t.raw.cut(original)
		t.splitNormalized(s, t.normalize(s, plain))
		t.emitAdded(s, added, match)
	}
}

func (t *Tokenizer) splitNormalized(s *scratch, text aligned) {
	for len(text.bytes) > 0 && !s.done() {
		var plain, match aligned
		var added *addedToken
		plain, match, text, added = t.normalized.cut(text)
		t.splitWords(s, plain)
		t.emitAdded(s, added, match)
	}
}

// scratch is the working memory of one call.
type scratch struct {
	original aligned
	stages   [2]aligned // the normalizers write to these in turn
	marked   aligned    // a word with Metaspace's marks
	lattice  []step
	tokens   []Token
	room     int // how many tokens the caller takes
	wanted   int // how many more boundaries must be seen once there are that many
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// boundary notes a place that no token crosses, such as the end of a word.
func (s *scratch) boundary() {
	if len(s.tokens) >= s.room {
		s.wanted--
	}
}

// done reports whether the caller's tokens are final. The end of a prefix may cut a piece or an added token in two, so after the
// last token there must be more boundaries than any of those has characters.
func (s *scratch) done() bool { return s.wanted <= 0 }

func (s *scratch) emit(id int32, text aligned, start, end int) {
	s.tokens = append(s.tokens, Token{ID: id, Start: text.origins[start].start, End: text.origins[end-1].end})
}
