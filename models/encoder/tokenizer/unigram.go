package tokenizer

import (
	"slices"
	"unicode/utf8"
)

// unknownPenalty is how far an unknown character's score is below the rarest piece's.
const unknownPenalty = 10

type unigram struct {
	UnknownScore float64 `json:"unknown_score"`
}

// step is the last piece of the best path to a byte of a word.
type step struct {
	score  float64 // of the whole path
	id     int32
	length int32 // 0 until a path is known
}

func (s *step) offer(score float64, id int32, length int) {
	if s.length == 0 || score > s.score {
		*s = step{score, id, int32(length)}
	}
}

// splitLikeliest finds the pieces with the greatest sum of scores, by Viterbi's algorithm. It emits them at every place that no
// piece crosses, so that it can stop early in a script that has no spaces.
func (t *Tokenizer) splitLikeliest(s *scratch, word aligned) {
	text := word.bytes
	s.lattice = slices.Grow(s.lattice[:0], len(text)+1)[:len(text)+1]
	best := s.lattice
	clear(best)
	first, emitted, reach := len(s.tokens), 0, 0
	for start := 0; start < len(text) && !s.done(); {
		_, size := utf8.DecodeRune(text[start:])
		score, known, n := best[start].score, false, t.pieces.root()
		for i, b := range text[start:min(len(text), start+maxPieceBytes)] {
			if n = t.pieces.child(n, b); n == 0 {
				break
			}
			if id, found := n.value(len(t.scores)); found {
				best[start+i+1].offer(score+t.scores[id], id, i+1)
				known, reach = known || i+1 == size, max(reach, start+i+1)
			}
		}
		if !known {
			best[start+size].offer(score+t.Unigram.UnknownScore, t.UnknownID, size)
		}
		if start += size; start >= reach {
			t.emitPath(s, word, emitted, start, first)
			emitted = start
			if start < len(text) && best[start].id != t.UnknownID {
				s.boundary()
			}
		}
	}
}

// emitPath emits the best path from start to end. Unknown pieces in a row become one, within the word whose first token is given.
func (t *Tokenizer) emitPath(s *scratch, word aligned, start, end, first int) {
	from := len(s.tokens)
	for end > start {
		last := s.lattice[end]
		s.emit(last.id, word, end-int(last.length), end)
		end -= int(last.length)
	}
	slices.Reverse(s.tokens[from:])
	kept := s.tokens[:from]
	for _, token := range s.tokens[from:] {
		switch {
		case token.ID < 0: // The vocabulary has no unknown token.
		case token.ID == t.UnknownID && len(kept) > first && kept[len(kept)-1].ID == token.ID:
			kept[len(kept)-1].End = token.End
		default:
			kept = append(kept, token)
		}
	}
	s.tokens = kept
}
