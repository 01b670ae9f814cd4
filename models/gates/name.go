package gates

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/models/phrases"
)

const (
	leastShare       = 0.10 // of a gate's voters with a note, who must write its name
	leastContrast    = 0.55
	looseRadius      = 50   // metres, beyond which a cluster may be scatter along a road, and its name needs twice the voters
	clearContrast    = 0.85 // needed of a second choice
	runnerUpContrast = 0.7
	mostRunnersUp    = 3
)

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
		model := phrases.NewModel(notes)
		hood.gates, hood.voters = append(hood.gates, namer{model, hood}), hood.voters+model.Voters()
		for word, voters := range model.Words {
			hood.wordVoters[word] += voters
		}
	}
	candidates := hood.rank()
	if usage.Gates < enoughGates && len(slices.Concat(candidates...)) == 0 {
		hood.usage = NewUsage() // A name that only two or three gates share is not chatter.
		candidates = hood.rank()
	}
	hood.assign(clustering.Gates, candidates)
}

func (h *neighbourhood) rank() [][]phrases.Candidate {
	groups := make([]phrases.Group, len(h.gates))
	for i, gate := range h.gates {
		groups[i] = phrases.Group{Model: gate.Model, Distinguishes: gate.locates}
	}
	return phrases.Rank(groups, h)
}

// isSure reports whether a candidate is unlikely to be chatter that chance made common here.
func (n namer) isSure(c phrases.Candidate) bool {
	here, voters := float64(c.Voters), float64(n.Voters())
	return !slices.ContainsFunc(c.Keys, func(word Word) bool { return !n.place.usage.isProven(word) }) || here/voters >= 1.5*ownShare ||
		sigmasAbove(here, voters, float64(c.Elsewhere), float64(n.place.voters)-voters) >= alikeSigmas
}

// assign lets the gates choose their names, beginning with the one whose first choice the most voters wrote.
func (h *neighbourhood) assign(gates []Gate, candidates [][]phrases.Candidate) {
	order, claim := make([]int, len(gates)), make([]float64, len(gates))
	for i := range gates {
		if order[i] = i; len(candidates[i]) > 0 {
			claim[i] = float64(candidates[i][0].Voters)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claim[b], claim[a]) })
	taken := map[Word][]phrases.Candidate{} // by each of their words
	for _, i := range order {
		chosen, reason := h.gates[i].choose(candidates[i], taken, gates[i].Radius > looseRadius)
		gates[i].Reason = cmp.Or(gates[i].Reason, reason)
		if reason != TooFewNotes {
			gates[i].Name, gates[i].NameNotes = h.lexicon.display(chosen.Words), chosen.Voters
		}
		gates[i].RunnersUp = h.gates[i].runnersUp(candidates[i], chosen)
		if gates[i].Published() {
			for _, word := range chosen.Words {
				taken[word] = append(taken[word], chosen)
			}
		}
	}
}

// choose returns the best candidate; or, if that is another gate's name, a later one that is clearly this gate's own.
func (n namer) choose(
	candidates []phrases.Candidate, taken map[Word][]phrases.Candidate, loose bool,
) (chosen phrases.Candidate, reason Reason) {
	reason = TooFewNotes
	for _, c := range candidates {
		switch {
		case float64(c.Voters) < leastShare*float64(n.Voters()) || loose && c.Voters < 2*n.place.rules.MinNotes:
		case c.Contrast < leastContrast && len(taken[c.Keys[0]]) > 0 || slices.ContainsFunc(taken[c.Keys[0]], c.Within):
			if reason == TooFewNotes {
				chosen, reason = c, NameTaken
			}
		case reason == TooFewNotes || c.Contrast >= clearContrast:
			return c, ""
		}
	}
	return chosen, reason
}

// runnersUp returns the next best names that are neither a part of a better one nor that with a word added.
func (n namer) runnersUp(candidates []phrases.Candidate, chosen phrases.Candidate) (names []string) {
	better := []phrases.Candidate{chosen}
	for _, c := range candidates {
		overlaps := func(other phrases.Candidate) bool { return c.Within(other) || len(other.Keys) > 1 && other.Within(c) }
		if len(names) < mostRunnersUp && n.isSure(c) && c.Contrast >= runnerUpContrast && !slices.ContainsFunc(better, overlaps) {
			better, names = append(better, c), append(names, n.place.lexicon.display(c.Words))
		}
	}
	return names
}
