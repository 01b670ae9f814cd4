package gates

import (
	"slices"
)

const (
	likelyEnough = 0.5 // the probability from which a phrase takes in the next word
	seedsPerGate = 10
	ownRatio     = 2.2 // how much commoner at a gate than at the others a word of chatter must be to name it
	ownShare     = 0.2
	ownSigmas    = 4
)

// namer proposes names for one gate.
type namer struct {
	*languageModel
	place *neighbourhood
}

// locates reports whether a word tells this gate from others. Chatter does only if it is far commoner here, as "red" is
// at a red gate.
func (n namer) locates(word Word) bool {
	here, voters := float64(n.count(word)), float64(n.voters)
	if usage := n.place.usage; !usage.IsChatter(word) && !slices.Contains(n.place.ownName, word) {
		if n.place.lexicon[word].Personal { // a common first name is written by a few people anywhere
			return usage.isProven(word) || here >= ownShare*voters
		}
		return usage.isProven(word) || here >= leastShare*voters
	}
	elsewhere, others := float64(n.place.wordVoters[word])-here, float64(n.place.voters-n.voters)
	return here*others > ownRatio*elsewhere*voters && here >= ownShare*voters && sigmasAbove(here, voters, elsewhere, others) > ownSigmas
}

func (n namer) isPreposition(word Word) bool { return prepositions()[n.place.lexicon[word].Text] }

func (n namer) isMinor(word Word) bool { return minorWords()[n.place.lexicon[word].Text] }

// candidates grows the commonest bigrams and words into whole phrases, and keeps those that enough voters wrote.
func (n namer) candidates() []candidate {
	var all []candidate
	for _, seed := range n.commonest(n.locates, n.place.rules.votersPerName(), seedsPerGate) {
		words := n.grow(n.grow(seed.words(), after), before)
		c := candidate{counted: counted{phraseOf(words...), n.count(words...)}}
		c.keys = slices.DeleteFunc(slices.Clone(words), func(word Word) bool { return !n.locates(word) || n.isMinor(word) })
		known := slices.ContainsFunc(all, func(other candidate) bool { return other.phrase == c.phrase })
		if !known && c.voters >= n.votersNeeded(words) && len(c.keys) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// votersNeeded is higher for what looks like a person's name: only many people can make it the name of a spot.
func (n namer) votersNeeded(words []Word) int {
	rules := n.place.rules
	if slices.ContainsFunc(words, func(word Word) bool { return n.place.lexicon[word].Personal }) {
		return max(rules.votersPerName(), rules.MinRiders)
	}
	return rules.votersPerName()
}

// grow extends a phrase on one side for as long as the next word is likely. Of the words that are written everywhere it
// takes prepositions, and one word in a row that is seldom written without the phrase: "lobby", where all gates are lobbies.
func (n namer) grow(words []Word, towards side) []Word {
	for tookCommon := false; ; {
		next, probability := n.likeliest(words, towards)
		if next == Gap || probability < likelyEnough {
			return n.trim(words)
		}
		longer := slices.Concat([]Word{next}, words)
		if towards == after {
			longer = slices.Concat(words, []Word{next})
		}
		voters := n.count(longer...)
		if n.length(longer) > mostWords || voters < n.votersNeeded(longer) {
			return n.trim(words)
		}
		common := !n.locates(next) && !n.isPreposition(next)
		if common && (tookCommon && !n.place.lexicon[next].Unspaced || 2*voters < n.count(next)) {
			return n.trim(words)
		}
		words, tookCommon = longer, common
	}
}

// trim drops a dangling "of" or "at" from the end of a phrase.
func (n namer) trim(words []Word) []Word {
	for len(words) > 1 && n.isMinor(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	return words
}

// length counts words, of which a character of a script without spaces is half.
func (n namer) length(words []Word) (length float64) {
	for _, word := range words {
		if length++; n.place.lexicon[word].Unspaced {
			length -= 0.5
		}
	}
	return length
}
