package tokenizer

import "unicode/utf8"

type wordPiece struct {
	Prefix        string `json:"prefix"`         // of the pieces that continue a word
	MaxCharacters int    `json:"max_characters"` // a longer word is unknown
}

// splitGreedily takes the longest piece again and again. If that fails anywhere, the whole word is unknown.
func (t *Tokenizer) splitGreedily(s *scratch, word aligned) {
	first, start := len(s.tokens), 0
	if longest := t.WordPiece.MaxCharacters; len(word.bytes) <= longest || utf8.RuneCount(word.bytes) <= longest {
		for from := t.pieces.root(); start < len(word.bytes); from = t.continuing {
			id, length := t.pieces.longest(from, word.bytes[start:], t.Size())
			if length == 0 {
				break
			}
			s.emit(id, word, start, start+length)
			start += length
		}
	}
	if start < len(word.bytes) {
		s.tokens = s.tokens[:first]
		s.emit(t.UnknownID, word, 0, len(word.bytes))
	}
}
