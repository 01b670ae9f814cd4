package ensemble

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sluiceml/sluice/models/kernels"
)

// Candidate is a model that may be given a seat.
type Candidate struct {
	Scores []float32 // raw, on the tuning rows
	Cost   float64   // of scoring a row
	// Anchor marks the candidates of which the best is always seated, and one is asked first.
	Anchor bool
}

// Choice is a vote and how it came about.
type Choice struct {
	Vote    Vote    `json:"vote"`
	Members []int   `json:"members"` // the candidate in each seat
	Quality Quality `json:"quality"`
	Gain    float64 `json:"gain"` // in Quality.Score, over the best member alone
}

// Choose seats up to size candidates. With no tuning rows to go by, it takes the first ones.
func Choose(tuning Tuning, candidates []Candidate, size int, rule Rule) Choice {
	s := selection{Tuning: tuning, pooled: make([]float32, len(tuning.Truth)*tuning.Classes)}
	vote := Vote{Shape: tuning.Shape, Rule: rule, Product: rule == Probability}
	members := s.seat(s.enter(candidates), size)
	bestAlone := 0.0
	for _, m := range members {
		bestAlone = max(bestAlone, s.quality(s.product([]member{m})).Score)
	}
	if tuning.MultiLabel && len(members) > 1 && members[0].Anchor {
		vote.Rare = tuning.rareTags()
	}
	for _, m := range members[1:] {
		vote.yield(m.logits, members[0].logits)
	}
	if rule == Probability && len(members) > 1 {
		s.weigh(members)
	}
	order(members, len(vote.Rare) > 0)

	choice := Choice{Vote: vote}
	if rule == Probability {
		s.setShortcuts(members)
		choice.Quality = s.quality(s.product(members))
	} else {
		choice.Quality = s.quality(s.ballots(members))
	}
	choice.Gain = choice.Quality.Score - bestAlone
	total := totalWeight(members)
	for _, m := range members {
		m.Weight /= total
		choice.Members, choice.Vote.Seats = append(choice.Members, m.number), append(choice.Vote.Seats, m.Seat)
	}
	return choice
}

// member is a candidate while the vote is being chosen. Its weight counts only against those of the others.
type member struct {
	Candidate
	Seat
	number int       // among the candidates
	logits []float32 // (rows, Classes)
}

func totalWeight(members []member) (total float32) {
	for _, m := range members {
		total += m.Weight
	}
	return total
}

// selection tries votes on the tuning rows.
type selection struct {
	Tuning
	pooled []float32 // (rows, Classes)
}

func (s selection) enter(candidates []Candidate) []member {
	entrants := make([]member, len(candidates))
	for i, candidate := range candidates {
		entrants[i] = member{candidate, Seat{Scaling: s.fitScaling(candidate.Scores), Weight: 1}, i, slices.Clone(candidate.Scores)}
		entrants[i].toLogits(entrants[i].logits)
	}
	return entrants
}

// product returns the probabilities of the members' vote, which are valid until the next call.
func (s selection) product(members []member) []float32 {
	return s.sharpened(members, totalWeight(members))
}

// sharpened is product with the weights taken as shares of total, whatever they come to.
func (s selection) sharpened(members []member, total float32) []float32 {
	pooled := s.pooled[:len(s.Truth)*s.Classes]
	clear(pooled)
	for _, m := range members {
		kernels.Axpy(m.Weight, m.logits[:len(pooled)], pooled)
	}
	toProbabilities(s.Shape, pooled, total)
	return pooled
}

// ballots returns the members' shares of votes.
func (s selection) ballots(members []member) []float32 {
	shares := make([]float32, len(s.pooled))
	for _, m := range members {
		opinions := s.product([]member{m})
		castBallots(s.Shape, opinions)
		kernels.Axpy(1/float32(len(members)), opinions, shares)
	}
	return shares
}

// seat takes the best anchor, and then each time the entrant that lowers the loss most.
func (s selection) seat(entrants []member, size int) (members []member) {
	for len(members) < size && len(entrants) > 0 {
		needsAnchor := len(members) == 0 && size > 1 && slices.ContainsFunc(entrants, isAnchor)
		chosen, least := 0, math.Inf(1)
		for i, entrant := range entrants {
			if needsAnchor && !entrant.Anchor {
				continue
			}
			if loss := s.totalLoss(s.product(append(members, entrant))); loss < least {
				chosen, least = i, loss
			}
		}
		members = append(members, entrants[chosen])
		entrants = slices.Delete(entrants, chosen, chosen+1)
	}
	return members
}

func isAnchor(m member) bool { return m.Anchor }

// weigh fits the members' weights. Members that err independently are surer together than any is alone, so the
// weights may come to more than a mean's; their scalings then take up the difference.
func (s selection) weigh(members []member) {
	const likeness = 1.5 // nats for each squared log-weight away from their mean, since tuning rows may be few
	s.Tuning = s.sample()
	count := float32(len(members))
	set := func(x []float64) {
		for i := range members {
			members[i].Weight = float32(math.Exp(x[i]))
		}
	}
	search := Search{Numbers: len(members), Evaluations: 60 + 30*len(members), Patience: 4 * len(members)}
	set(search.Likeliest(func(x []float64) float64 {
		set(x)
		return s.totalLoss(s.sharpened(members, count)) + likeness*float64(count)*stat.PopVariance(x, nil)
	}))
	sharpness := totalWeight(members) / count
	for i := range members {
		m := &members[i]
		m.Scale, m.Shift = sharpness*m.Scale, sharpness*m.Shift
		kernels.Affine(m.logits, sharpness, 0)
	}
}

// order puts first the members that weigh most for their cost, but for the first two places: those go to an anchor,
// and to a member of another kind, which shows best where the anchor is wrongly sure.
func order(members []member, keepFirst bool) {
	rest := members
	if keepFirst {
		rest = members[1:]
	}
	slices.SortStableFunc(rest, func(a, b member) int { return cmp.Compare(a.Cost/float64(a.Weight), b.Cost/float64(b.Weight)) })
	advance := func(place int, suits func(member) bool) {
		if found := slices.IndexFunc(members[place:], suits); found > 0 {
			m := members[place+found]
			copy(members[place+1:], members[place:place+found])
			members[place] = m
		}
	}
	advance(0, isAnchor)
	advance(1, func(m member) bool { return !m.Anchor })
}
