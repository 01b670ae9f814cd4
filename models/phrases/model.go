// Package phrases finds the phrases that tell one group of texts from the others, such as the notes at one pickup gate or
// the rows of one topic. Each group's n-gram model grows its commonest distinctive words into whole phrases.
package phrases

import (
	"cmp"
	"maps"
	"slices"
)

const (
	longestHistory = 4
	maxWords       = 6
	maxTokens      = 12 // a word of a script without spaces is about two tokens
)

// Word is a position in the caller's vocabulary.
type Word uint32

// Gap stands where words were dropped from a note. No phrase spans it.
const Gap Word = 0

// Voter numbers a writer from 1, who counts once however many notes they wrote.
type Voter uint32

// Note is one voter's words.
type Note struct {
	Voter Voter
	Words []Word
}

// phrase is words padded with gaps, so that it can be a map's key.
type phrase [maxTokens]Word

func phraseOf(words ...Word) (p phrase) {
	copy(p[:], words)
	return p
}

func (p phrase) words() []Word {
	if end := slices.Index(p[:], Gap); end >= 0 {
		return p[:end]
	}
	return p[:]
}

// side is the direction in which a phrase grows.
type side int

const (
	before side = iota
	after
)

// use is where a word or phrase starts in a group's notes.
type use struct{ note, at int32 }

// Model is the n-gram model of one group's notes. Every count is of distinct voters.
type Model struct {
	notes  []Note
	uses   map[Word][]use // in order of note
	voters int
}

// NewModel counts notes, which are in order of voter.
func NewModel(notes []Note) *Model {
	m := &Model{notes: notes, uses: map[Word][]use{}}
	for i, n := range notes {
		if i == 0 || n.Voter != notes[i-1].Voter {
			m.voters++
		}
		for at, word := range n.Words {
			if word != Gap {
				m.uses[word] = append(m.uses[word], use{int32(i), int32(at)})
			}
		}
	}
	return m
}

// Voters returns the number of voters with a note.
func (m *Model) Voters() int { return m.voters }

// Words visits each word with the number of its voters, in any order.
func (m *Model) Words(yield func(Word, int) bool) {
	for word, uses := range m.uses {
		if !yield(word, m.countVoters(uses)) {
			return
		}
	}
}

func (m *Model) countVoters(uses []use) (count int) {
	for i, u := range uses {
		if i == 0 || m.notes[u.note].Voter != m.notes[uses[i-1].note].Voter {
			count++
		}
	}
	return count
}

// find returns the uses of words, in order of note. The caller must not change them.
func (m *Model) find(words []Word) []use {
	if len(words) == 1 {
		return m.uses[words[0]]
	}
	var found []use
	for _, u := range m.uses[words[0]] {
		if rest := m.notes[u.note].Words[u.at:]; len(rest) >= len(words) && slices.Equal(rest[:len(words)], words) {
			found = append(found, u)
		}
	}
	return found
}

// Count returns the number of voters who wrote the words in a row.
func (m *Model) Count(words ...Word) int { return m.countVoters(m.find(words)) }

// continuations returns the uses of history by the word on one side of it, which is Gap at the edge of a note.
func (m *Model) continuations(history []Word, towards side) map[Word][]use {
	next := map[Word][]use{}
	for _, u := range m.find(history) {
		words, at, word := m.notes[u.note].Words, int(u.at)-1, Gap
		if towards == after {
			at = int(u.at) + len(history)
		}
		if at >= 0 && at < len(words) {
			word = words[at]
		}
		next[word] = append(next[word], u)
	}
	return next
}

// likeliest returns the likeliest word on one side of a phrase, given the phrase's last few words on that side.
// Its probability has add-one smoothing over the continuations that were seen.
func (m *Model) likeliest(words []Word, towards side) (word Word, probability float64) {
	history := words[:min(len(words), longestHistory)]
	if towards == after {
		history = words[len(words)-len(history):]
	}
	next := m.continuations(history, towards)
	best, total := 0, 0
	for _, candidate := range slices.Sorted(maps.Keys(next)) {
		count := m.countVoters(next[candidate])
		if total += count; count > best && candidate != Gap {
			word, best = candidate, count
		}
	}
	return word, float64(best+1) / float64(total+max(len(next), 2))
}

// counted is a phrase and the voters who wrote it.
type counted struct {
	phrase
	voters int
}

// commonest returns up to limit single words and limit bigrams, made of allowed words, that least voters wrote.
func (m *Model) commonest(allowed func(Word) bool, least, limit int) []counted {
	var words, bigrams []counted
	for word, uses := range m.uses {
		voters := m.countVoters(uses)
		if voters < least || !allowed(word) {
			continue
		}
		words = append(words, counted{phraseOf(word), voters})
		for next, uses := range m.continuations([]Word{word}, after) {
			if voters := m.countVoters(uses); next != Gap && voters >= least && allowed(next) {
				bigrams = append(bigrams, counted{phraseOf(word, next), voters})
			}
		}
	}
	top := func(all []counted) []counted {
		slices.SortFunc(all, func(a, b counted) int {
			return cmp.Or(cmp.Compare(b.voters, a.voters), slices.Compare(a.phrase[:], b.phrase[:]))
		})
		return all[:min(len(all), limit)]
	}
	return slices.Concat(top(bigrams), top(words))
}
