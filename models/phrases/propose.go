package phrases

import "slices"

const (
	likelyEnough  = 0.5 // the probability from which a phrase takes in the next word
	seedsPerGroup = 10
)

// Language is what is known of words, whichever group writes them.
type Language interface {
	// IsMinor reports whether a word, such as "of", neither ends a phrase nor tells it from another.
	IsMinor(Word) bool
	// IsLink reports whether a word stays in a phrase when most voters write it there, however common it is elsewhere.
	IsLink(Word) bool
	// IsUnspaced reports whether a word is a character of a script that is written without spaces.
	IsUnspaced(Word) bool
	// VotersNeeded returns how many voters must have written a phrase. With no words, it returns the least for any phrase.
	VotersNeeded([]Word) int
}

// Group is one group's notes.
type Group struct {
	*Model
	// Distinguishes reports whether a word tells this group from others.
	Distinguishes func(Word) bool
}

// proposer proposes phrases for one group.
type proposer struct {
	Group
	Language
}

// candidates grows the commonest bigrams and words into whole phrases, and keeps those that enough voters wrote.
func (p proposer) candidates() []Candidate {
	var all []Candidate
	for _, seed := range p.commonest(p.Distinguishes, p.VotersNeeded(nil), seedsPerGroup) {
		words := p.grow(p.grow(seed.words(), after), before)
		c := Candidate{Words: words, Voters: p.Count(words...)}
		c.Keys = slices.DeleteFunc(slices.Clone(words), func(word Word) bool { return !p.Distinguishes(word) || p.IsMinor(word) })
		known := slices.ContainsFunc(all, func(other Candidate) bool { return slices.Equal(other.Words, words) })
		if !known && c.Voters >= p.VotersNeeded(words) && len(c.Keys) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// grow extends a phrase on one side for as long as the next word is likely. Of the words that are written everywhere it
// takes links, and one word in a row that is seldom written without the phrase: "lobby", where all gates are lobbies.
func (p proposer) grow(words []Word, towards side) []Word {
	for tookCommon := false; ; {
		next, probability := p.likeliest(words, towards)
		if next == Gap || probability < likelyEnough {
			return p.trim(words)
		}
		longer := slices.Concat([]Word{next}, words)
		if towards == after {
			longer = slices.Concat(words, []Word{next})
		}
		voters := p.Count(longer...)
		if length(p, longer) > maxWords || voters < p.VotersNeeded(longer) {
			return p.trim(words)
		}
		common := !p.Distinguishes(next) && !p.IsLink(next)
		if common && (tookCommon && !p.IsUnspaced(next) || 2*voters < p.Count(next)) {
			return p.trim(words)
		}
		words, tookCommon = longer, common
	}
}

// trim drops a dangling "of" or "at" from the end of a phrase.
func (p proposer) trim(words []Word) []Word {
	for len(words) > 1 && p.IsMinor(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// length counts words, of which a character of a script without spaces is half.
func length(language Language, words []Word) (length float64) {
	for _, word := range words {
		if length++; language.IsUnspaced(word) {
			length -= 0.5
		}
	}
	return length
}
