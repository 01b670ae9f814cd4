package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	leastShare       = 0.10 // of a gate's voters with a note, who must write its name
	leastContrast    = 0.55
	wordBonus        = 0.6 // for each locating word after the first: a whole name is written less often than its parts
	contrastPower    = 2.0
	wholeShare       = 0.38 // of the voters who write part of a name
	looseRadius      = 50   // metres, beyond which a cluster may be scatter along a road, and its name needs twice the voters
	clearContrast    = 0.85 // needed of a second choice
	runnerUpContrast = 0.7
	mostRunnersUp    = 3
)

// candidate is a possible name for a gate.
type candidate struct {
	counted
	keys     []Word  // its words that locate
	contrast float64 // near 1 if it is written only at this gate, 0.5 if as often at the others
	score    float64
	sure     bool // it is unlikely to be chatter that chance made common here
}

// within reports whether c says nothing that other does not.
func (c candidate) within(other candidate) bool {
	return !slices.ContainsFunc(c.keys, func(word Word) bool { return !slices.Contains(other.words(), word) })
}

// neighbourhood is the notes at all gates of one service at one place.
type neighbourhood struct {
	lexicon    Lexicon
	usage      *Usage
	rules      Rules
	ownName    []Word
	gates      []namer
	voters     int
	wordVoters map[Word]int
}

// Name names the gates of a service at the named place, and applies the rules on names.
// Usage must already hold the evidence of every place.
func Name(place string, service Service, clustering Clustering, lexicon Lexicon, usage *Usage, rules Rules) {
	hood := &neighbourhood{lexicon: lexicon, usage: usage, rules: rules, wordVoters: map[Word]int{}}
	if words := lexicon.find(place); len(words) > 1 || len(place) > shortestUsual {
		hood.ownName = slices.DeleteFunc(words, func(word Word) bool { return !lexicon[word].Unspaced && len(lexicon[word].Text) < 2 })
	}
	for _, notes := range notesByGate(service, clustering) {
		model := newLanguageModel(notes)
		hood.gates, hood.voters = append(hood.gates, namer{model, hood}), hood.voters+model.voters
		for word, uses := range model.uses {
			hood.wordVoters[word] += model.countVoters(uses)
		}
	}
	candidates := hood.rank()
	if usage.Gates < enoughGates && len(slices.Concat(candidates...)) == 0 {
		hood.usage = NewUsage() // Two or three gates that share a name do not make it chatter.
		candidates = hood.rank()
	}
	hood.assign(clustering.Gates, candidates)
}

// rank returns each gate's candidates, best first: common at the gate, rare at the others, and specific.
func (h *neighbourhood) rank() [][]candidate {
	candidates := make([][]candidate, len(h.gates))
	for i, gate := range h.gates {
		candidates[i] = gate.candidates()
	}
	totals := h.countEverywhere(candidates)
	for i, gate := range h.gates {
		for j := range candidates[i] {
			c := &candidates[i][j]
			here := float64(c.voters) / float64(gate.voters)
			elsewhere := float64(totals[c.phrase]-c.voters) / float64(h.voters-gate.voters+1)
			c.sure = !slices.ContainsFunc(c.keys, func(word Word) bool { return !h.usage.isProven(word) }) || here >= 1.5*ownShare ||
				sigmasAbove(float64(c.voters), float64(gate.voters), float64(totals[c.phrase]-c.voters), float64(h.voters-gate.voters)) >= alikeSigmas
			c.contrast = here / (here + elsewhere)
			c.score = here * math.Pow(c.contrast, contrastPower) * (1 + wordBonus*max(gate.length(c.keys)-1, 0))
		}
		preferWholeNames(candidates[i])
	}
	return candidates
}

// preferWholeNames sorts candidates by score, after putting a phrase ahead of its parts unless it is far rarer.
func preferWholeNames(candidates []candidate) {
	parts := slices.Clone(candidates)
	for i := range candidates {
		whole := &candidates[i]
		for _, part := range parts {
			if len(part.keys) < len(whole.keys) && part.within(*whole) && float64(whole.voters) >= wholeShare*float64(part.voters) {
				whole.score = max(whole.score, part.score+whole.score/100)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
}

// countEverywhere counts each candidate's voters at all gates, in one pass over the notes.
func (h *neighbourhood) countEverywhere(candidates [][]candidate) map[phrase]int {
	totals := map[phrase]int{} // of the candidates and of their beginnings
	for _, c := range slices.Concat(candidates...) {
		for length := range c.words() {
			totals[phraseOf(c.phrase[:length+1]...)] = 0
		}
	}
	for _, gate := range h.gates {
		lastVoter := map[phrase]Voter{}
		for _, n := range gate.notes {
			for start := range n.words {
				for end := start + 1; end <= min(len(n.words), start+mostTokens) && n.words[end-1] != Gap; end++ {
					p := phraseOf(n.words[start:end]...)
					total, wanted := totals[p]
					if !wanted {
						break
					}
					if lastVoter[p] != n.voter {
						totals[p], lastVoter[p] = total+1, n.voter
					}
				}
			}
		}
	}
	return totals
}

// assign lets the gates choose their names, beginning with the one whose first choice the most voters wrote.
func (h *neighbourhood) assign(gates []Gate, candidates [][]candidate) {
	order, claim := make([]int, len(gates)), make([]float64, len(gates))
	for i := range gates {
		if order[i] = i; len(candidates[i]) > 0 {
			claim[i] = float64(candidates[i][0].voters)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claim[b], claim[a]) })
	taken := map[Word][]candidate{} // by each of their words
	for _, i := range order {
		chosen, reason := h.gates[i].choose(candidates[i], taken, gates[i].Radius > looseRadius)
		gates[i].Reason = cmp.Or(gates[i].Reason, reason)
		if reason != TooFewNotes {
			gates[i].Name, gates[i].NameNotes = h.lexicon.display(chosen.words()), chosen.voters
		}
		gates[i].RunnersUp = h.runnersUp(candidates[i], chosen)
		if gates[i].Published() {
			for _, word := range chosen.words() {
				taken[word] = append(taken[word], chosen)
			}
		}
	}
}

// choose returns the best candidate; or, if that is another gate's name, a later one that is clearly this gate's own.
func (n namer) choose(candidates []candidate, taken map[Word][]candidate, loose bool) (chosen candidate, reason Reason) {
	reason = TooFewNotes
	for _, c := range candidates {
		switch {
		case float64(c.voters) < leastShare*float64(n.voters) || loose && c.voters < 2*n.place.rules.MinNotes:
		case c.contrast < leastContrast && len(taken[c.keys[0]]) > 0 || slices.ContainsFunc(taken[c.keys[0]], c.within):
			if reason == TooFewNotes {
				chosen, reason = c, NameTaken
			}
		case reason == TooFewNotes || c.contrast >= clearContrast:
			return c, ""
		}
	}
	return chosen, reason
}

// runnersUp returns the next best names that are neither a part of a better one nor that with a word added.
func (h *neighbourhood) runnersUp(candidates []candidate, chosen candidate) (names []string) {
	better := []candidate{chosen}
	for _, c := range candidates {
		overlaps := func(other candidate) bool { return c.within(other) || len(other.keys) > 1 && other.within(c) }
		if len(names) < mostRunnersUp && c.sure && c.contrast >= runnerUpContrast && !slices.ContainsFunc(better, overlaps) {
			better, names = append(better, c), append(names, h.lexicon.display(c.words()))
		}
	}
	return names
}
