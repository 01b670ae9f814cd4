package tokenizer

import (
	"unicode"
	"unicode/utf8"
)

// addedToken is a string, such as [MASK], that is one token wherever it occurs. The fields are those of tokenizer.json.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word,omitempty"` // not inside a word
	StripLeft  bool   `json:"lstrip,omitempty"`      // takes the white space before it
	StripRight bool   `json:"rstrip,omitempty"`
	Normalized bool   `json:"normalized,omitempty"` // matched in the normalized text
}

// addedTokens finds added tokens: the leftmost, and there the longest.
type addedTokens struct {
	tokens []addedToken
	index  trie // into tokens
	starts [256]bool
}

// indexAdded indexes the added tokens that are matched after normalizing, or the others.
func (t *Tokenizer) indexAdded(normalized bool) (addedTokens, error) {
	a := addedTokens{tokens: t.Added}
	patterns := map[string]int32{}
	var s scratch
	for i, token := range t.Added {
		if token.Normalized != normalized {
			continue
		}
		pattern := token.Content
		if normalized {
			s.original.read(pattern)
			pattern = string(t.normalize(&s, s.original).bytes)
		}
		if _, found := patterns[pattern]; !found && pattern != "" {
			patterns[pattern], a.starts[pattern[0]] = int32(i), true
			t.lookahead = max(t.lookahead, len(pattern))
		}
	}
	var err error
	a.index, err = newTrie(patterns)
	return a, err
}

// cut splits text around its first added token. If there is none, all of it is before.
func (a *addedTokens) cut(text aligned) (before, match, after aligned, token *addedToken) {
	for start := 0; start < len(text.bytes); start++ {
		if !a.starts[text.bytes[start]] {
			continue
		}
		i, length := a.index.longest(a.index.root(), text.bytes[start:], len(a.tokens))
		if length == 0 {
			continue
		}
		token, end := &a.tokens[i], start+length
		if token.SingleWord && touchesWord(text.bytes[:start], text.bytes[end:]) {
			start = end - 1
			continue
		}
		if token.StripLeft {
			start -= trailingSpace(text.bytes[:start])
		}
		if token.StripRight {
			end += leadingSpace(text.bytes[end:])
		}
		return text.slice(0, start), text.slice(start, end), text.from(end), token
	}
	return text, aligned{}, aligned{}, nil
}

func touchesWord(before, after []byte) bool {
	last, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	return unicode.In(last, wordCharacters...) || unicode.In(next, wordCharacters...)
}

// wordCharacters is \w of Unicode's regular expressions (UTS 18).
var wordCharacters = []*unicode.RangeTable{
	unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control,
}

func (t *Tokenizer) emitAdded(s *scratch, token *addedToken, match aligned) {
	if token == nil || s.done() {
		return
	}
	start, end := 0, len(match.bytes)
	if leading := leadingSpace(match.bytes); t.TrimOffsets && leading < end {
		start, end = leading, end-trailingSpace(match.bytes)
		if t.KeepFirstSpace && len(s.tokens) == 0 && utf8.RuneCount(match.bytes[:leading]) == 1 {
			start = 0
		}
	}
	s.emit(token.ID, match, start, end)
	s.boundary()
}
