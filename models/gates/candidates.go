package gates

import (
	"slices"

	"github.com/sluiceml/sluice/models/phrases"
)

const (
	ownRatio  = 2.2 // how much commoner at a gate than at the others a word of chatter must be to name it
	ownShare  = 0.2
	ownSigmas = 4
)

// namer judges the words at one gate.
type namer struct {
	*phrases.Model
	place *neighbourhood
}

// locates reports whether a word distinguishes this gate from the others. A word of chatter does so only if it is far commoner
// here, as "red" is at a red gate.
func (n namer) locates(word Word) bool {
	here, voters := float64(n.Count(word)), float64(n.Voters())
	if usage := n.place.usage; !usage.IsChatter(word) && !slices.Contains(n.place.ownName, word) {
		if n.place.lexicon[word].Personal { // a common first name is written by a few people anywhere
			return usage.isProven(word) || here >= ownShare*voters
		}
		return usage.isProven(word) || here >= leastShare*voters
	}
	elsewhere, others := float64(n.place.wordVoters[word])-here, float64(n.place.voters-n.Voters())
	return here*others > ownRatio*elsewhere*voters && here >= ownShare*voters && sigmasAbove(here, voters, elsewhere, others) > ownSigmas
}

// IsLink implements phrases.Language.
func (h *neighbourhood) IsLink(word Word) bool { return prepositions()[h.lexicon[word].Text] }

// IsMinor implements phrases.Language.
func (h *neighbourhood) IsMinor(word Word) bool { return minorWords()[h.lexicon[word].Text] }

// IsUnspaced implements phrases.Language.
func (h *neighbourhood) IsUnspaced(word Word) bool { return h.lexicon[word].Unspaced }

// VotersNeeded is higher for a word that looks like a person's name, so that it names a gate only if many people write it.
func (h *neighbourhood) VotersNeeded(words []Word) int {
	if slices.ContainsFunc(words, func(word Word) bool { return h.lexicon[word].Personal }) {
		return max(h.rules.votersPerName(), h.rules.MinRiders)
	}
	return h.rules.votersPerName()
}
