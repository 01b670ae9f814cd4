package ensemble

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Candidate is a model that may become a member.
type Candidate struct {
	Scores []float32 // raw, on the tuning rows
	Cost   float64   // of scoring a row
	// Anchor marks the candidates of which the best is always chosen, and one is asked first.
	Anchor bool
	// Encoder marks the candidates of which at most one is chosen, and only if it helps by more than noise.
	Encoder bool
}

// Limits says what kind of vote to choose.
type Limits struct {
	Size int // the most members
	Rule Rule
	Cost float64 // the most that a row may cost on average; 0 for no limit
}

// Result is how a vote does on the tuning rows, shortcuts and all.
type Result struct {
	Quality Quality `json:"quality"`
	Cost    float64 `json:"cost"`              // of a row, on average
	Encoded float64 `json:"encoded,omitempty"` // the share of rows about which an encoder is asked
}

// Choice is a vote and how it came about.
type Choice struct {
	Vote    Vote  `json:"vote"`
	Members []int `json:"members"` // the candidate that each member is
	Result
	Gain float64 `json:"gain"` // in Quality.Score, over the best member alone
	// Alternative is the best vote without an encoder if this has one, and the other way round. It is nil if there is none.
	Alternative *Result `json:"rival,omitempty"`

	losses []float64 // of each tuning row
}

// Choose takes some of the candidates. With no tuning rows to go by, it takes an encoder alone, or else the first ones.
func Choose(tuning Tuning, candidates []Candidate, limits Limits) Choice {
	s := selection{Tuning: tuning, Limits: limits, pooled: make([]float32, len(tuning.Truth)*tuning.Classes)}
	remaining := s.scale(candidates)
	cheap := slices.DeleteFunc(slices.Clone(remaining), isEncoder)
	if len(cheap) == 0 || len(cheap) == len(remaining) {
		return s.choose(remaining)
	}
	if len(tuning.Truth) == 0 {
		remaining = slices.DeleteFunc(remaining, func(m scaled) bool { return !m.Encoder })
	}
	with, without := s.choose(remaining), s.choose(cheap)
	if !slices.ContainsFunc(with.Members, func(number int) bool { return candidates[number].Encoder }) {
		return without
	}
	if with.Alternative, without.Alternative = &without.Result, &with.Result; s.affords(with.Cost) && helps(with.losses, without.losses) {
		return with
	}
	return without
}

// helps reports whether the rows' losses fall by more than noise, and by enough to be worth a slower model. A few rows
// can show little, and it is with few rows that an encoder helps most, so then it need only do no harm.
func helps(with, without []float64) bool {
	const fewRows, standardErrors, leastNats = 100, 2, 0.005
	gains := floats.SubTo(make([]float64, len(with)), without, with)
	if len(gains) < fewRows {
		return floats.Sum(gains) >= 0
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean > max(standardErrors*stat.StdErr(deviation, float64(len(gains))), leastNats)
}

func (s selection) choose(remaining []scaled) Choice {
	vote := Vote{Shape: s.Shape, Rule: s.Rule}
	members := s.pick(slices.Clone(remaining))
	bestAlone := 0.0
	for i, m := range members {
		bestAlone = max(bestAlone, s.quality(s.product([]scaled{m})).Score)
		members[i].logits = slices.Clone(m.logits) // They are about to change.
	}
	if s.MultiLabel && len(members) > 1 && members[0].Anchor {
		vote.Rare = s.rareTags()
	}
	for _, m := range members[1:] {
		vote.yield(m.logits, members[0].logits)
	}
	if s.Rule == Probability && len(members) > 1 {
		s.weigh(members)
	}
	order(members, len(vote.Rare) > 0)
	members = s.economize(members)

	choice := Choice{Vote: vote}
	probabilities := s.replay(members, &choice.Result)
	choice.Quality, choice.losses = s.quality(probabilities), s.losses(probabilities)
	choice.Gain = choice.Quality.Score - bestAlone
	total := totalWeight(members)
	for _, m := range members {
		m.Weight, m.Nearness = m.Weight/total, m.Encoder && !s.MultiLabel
		choice.Members, choice.Vote.Members = append(choice.Members, m.number), append(choice.Vote.Members, m.Member)
	}
	return choice
}

// scaled is a candidate with its scaling, while the vote is being chosen. Its weight counts only against those of the others.
type scaled struct {
	Candidate
	Member
	number int       // among the candidates
	logits []float32 // (rows, Classes)
}

func totalWeight(members []scaled) (total float32) {
	for _, m := range members {
		total += m.Weight
	}
	return total
}

// selection tries votes on the tuning rows.
type selection struct {
	Tuning
	Limits
	pooled []float32 // (rows, Classes)
}

func (s selection) scale(candidates []Candidate) []scaled {
	remaining := make([]scaled, len(candidates))
	for i, candidate := range candidates {
		remaining[i] = scaled{candidate, Member{Scaling: s.fitScaling(candidate.Scores), Weight: 1}, i, slices.Clone(candidate.Scores)}
		remaining[i].toLogits(remaining[i].logits)
	}
	return remaining
}

// product returns the probabilities of the members' vote, which are valid until the next call.
func (s selection) product(members []scaled) []float32 {
	return s.sharpened(members, totalWeight(members))
}

// sharpened is product with the weights taken as shares of total, whatever they come to.
func (s selection) sharpened(members []scaled, total float32) []float32 {
	pooled := s.pooled[:len(s.Truth)*s.Classes]
	clear(pooled)
	for _, m := range members {
		kernels.Axpy(m.Weight, m.logits[:len(pooled)], pooled)
	}
	toProbabilities(s.Shape, pooled, total)
	return pooled
}

// ballots returns the members' shares of votes.
func (s selection) ballots(members []scaled) []float32 {
	shares := make([]float32, len(s.pooled))
	for _, m := range members {
		opinions := s.product([]scaled{m})
		castBallots(s.Shape, opinions)
		kernels.Axpy(1/float32(len(members)), opinions, shares)
	}
	return shares
}

// pick takes the best anchor, and then each time the candidate that lowers the loss most.
func (s selection) pick(remaining []scaled) (members []scaled) {
	for len(members) < s.Size && len(remaining) > 0 {
		needsAnchor := len(members) == 0 && s.Size > 1 && slices.ContainsFunc(remaining, isAnchor)
		chosen, least := 0, math.Inf(1)
		for i, next := range remaining {
			if needsAnchor && !next.Anchor {
				continue
			}
			if loss := s.totalLoss(s.product(append(members, next))); loss < least {
				chosen, least = i, loss
			}
		}
		members = append(members, remaining[chosen])
		if remaining = slices.Delete(remaining, chosen, chosen+1); isEncoder(members[len(members)-1]) {
			remaining = slices.DeleteFunc(remaining, isEncoder)
		}
	}
	return members
}

func isAnchor(m scaled) bool  { return m.Anchor }
func isEncoder(m scaled) bool { return m.Encoder }

// weigh fits the members' weights. Members that err independently are surer together than any is alone, so the
// weights may come to more than a mean's; their scalings then take up the difference.
func (s selection) weigh(members []scaled) {
	const shrinkage = 1.5 // nats for each squared log-weight away from their mean, since tuning rows may be few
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
		return s.totalLoss(s.sharpened(members, count)) + shrinkage*float64(count)*stat.PopVariance(x, nil)
	}))
	sharpness := totalWeight(members) / count
	for i := range members {
		m := &members[i]
		m.Scale, m.Shift = sharpness*m.Scale, sharpness*m.Shift
		kernels.Affine(m.logits, sharpness, 0)
	}
}

// order puts first the members that weigh most for their cost, but for the first two places: those go to an anchor,
// and to a cheap member of another kind, which shows best where the anchor is wrongly sure.
func order(members []scaled, keepFirst bool) {
	rest := members
	if keepFirst {
		rest = members[1:]
	}
	slices.SortStableFunc(rest, func(a, b scaled) int { return cmp.Compare(a.Cost/float64(a.Weight), b.Cost/float64(b.Weight)) })
	advance := func(place int, suits func(scaled) bool) {
		if found := slices.IndexFunc(members[place:], suits); found > 0 {
			m := members[place+found]
			copy(members[place+1:], members[place:place+found])
			members[place] = m
		}
	}
	advance(0, isAnchor)
	advance(1, func(m scaled) bool { return !m.Anchor && !m.Encoder })
}
