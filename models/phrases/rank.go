package phrases

import (
	"cmp"
	"slices"
)

const (
	wordBonus  = 0.6  // for each key after the first: a whole name is written less often than its parts
	wholeShare = 0.38 // of the voters who write part of a name
)

// Candidate is a possible name for a group.
type Candidate struct {
	Words     []Word
	Keys      []Word  // its words that distinguish
	Voters    int     // who wrote it in the group
	Elsewhere int     // and in the others
	Contrast  float64 // near 1 if it is written only in this group, 0.5 if as often in the others
	score     float64
}

// Within reports whether c says nothing that other does not.
func (c Candidate) Within(other Candidate) bool {
	return !slices.ContainsFunc(c.Keys, func(word Word) bool { return !slices.Contains(other.Words, word) })
}

// Rank returns each group's candidates, best first: common in the group, rare in the others, and specific.
func Rank(groups []Group, language Language) [][]Candidate {
	candidates, voters := make([][]Candidate, len(groups)), 0
	for i, group := range groups {
		candidates[i], voters = proposer{group, language}.candidates(), voters+group.voters
	}
	totals := countEverywhere(groups, candidates)
	for i, group := range groups {
		for j := range candidates[i] {
			c := &candidates[i][j]
			c.Elsewhere = totals[phraseOf(c.Words...)] - c.Voters
			here, elsewhere := float64(c.Voters)/float64(group.voters), float64(c.Elsewhere)/float64(voters-group.voters+1)
			c.Contrast = here / (here + elsewhere)
			c.score = here * (c.Contrast * c.Contrast) * (1 + wordBonus*max(length(language, c.Keys)-1, 0))
		}
		preferWholeNames(candidates[i])
	}
	return candidates
}

// preferWholeNames sorts candidates by score, after putting a phrase ahead of its parts unless it is far rarer.
func preferWholeNames(candidates []Candidate) {
	parts := slices.Clone(candidates)
	for i := range candidates {
		whole := &candidates[i]
		for _, part := range parts {
			if len(part.Keys) < len(whole.Keys) && part.Within(*whole) && float64(whole.Voters) >= wholeShare*float64(part.Voters) {
				whole.score = max(whole.score, part.score+whole.score/100)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.score, a.score) })
}

// countEverywhere counts each candidate's voters in all groups, in one pass over the notes.
func countEverywhere(groups []Group, candidates [][]Candidate) map[phrase]int {
	totals := map[phrase]int{} // of the candidates and of their beginnings
	for _, c := range slices.Concat(candidates...) {
		for last := range c.Words {
			totals[phraseOf(c.Words[:last+1]...)] = 0
		}
	}
	for _, group := range groups {
		lastVoter := map[phrase]Voter{}
		for _, n := range group.notes {
			for start := range n.Words {
				for end := start + 1; end <= min(len(n.Words), start+maxTokens) && n.Words[end-1] != Gap; end++ {
					p := phraseOf(n.Words[start:end]...)
					total, wanted := totals[p]
					if !wanted {
						break
					}
					if lastVoter[p] != n.Voter {
						totals[p], lastVoter[p] = total+1, n.Voter
					}
				}
			}
		}
	}
	return totals
}
