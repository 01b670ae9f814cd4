// Package ensemble chooses a few models from a sweep, and lets them vote.
//
// Each member's scores become probabilities by temperature scaling (Guo et al. 2017, "On Calibration of Modern Neural
// Networks"). Members come from greedy selection (Caruana et al. 2004, "Ensemble Selection from Libraries of Models"),
// with three departures: their probabilities are multiplied, with weights that are fitted together, so that one
// member's doubt is not averaged away; rare tags are left to one member; and costly members are not asked about rows on
// which the cheaper ones are sure.
package ensemble

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
)

// Rule is how the members' opinions are combined.
type Rule string

// The rules.
const (
	Probability Rule = "probability" // a weighted mean of their logits
	Majority    Rule = "majority"    // one member, one vote; probabilities only break ties
)

// Vote is how a classifier's members decide together.
type Vote struct {
	Shape
	Rule    Rule     `json:"rule"`
	Members []Member `json:"seats"` // in the order of asking: cheap ones first
	// Rare lists the tags on which the first member alone decides. Most models hardly learn a tag from a hundred rows or so,
	// and their "no" would drown an anchor that does.
	Rare []int32 `json:"rare,omitempty"`
}

// Member is how one model counts in a vote.
type Member struct {
	Scaling
	Weight float32 `json:"weight"`
	// Enough is the sureness of the vote so far from which later members are not asked. With 0 they always are.
	Enough float32 `json:"enough,omitempty"`
	// Nearness says that the member's top raw score shows how near a text is to the training rows.
	Nearness bool `json:"nearness,omitempty"`
}

// Outcome is the vote on one row.
type Outcome struct {
	Probabilities []float32
	Agreement     float32 // the least probability that any member asked gives to the winning class or tag
	FirstScore    float32 // the first member's top raw score; an anchor's is low on unfamiliar text
	Asked         int     // how many of the members were asked
	Nearness      float32 // 0 unless a member that measures it was asked
}

// Voter holds one goroutine's scratch space.
type Voter struct {
	vote    Vote
	scorers []family.Scorer

	open       []int // the rows still to be asked about
	asked      []family.Row
	counts     []int     // as in VoteOfFirst
	opinion    []float32 // (len(open), Classes)
	sum, least []float32 // (rows, Classes)
	first      []float32 // (rows, Classes): the first member's logits, if there are rare tags
	outcomes   []Outcome
}

// NewVoter returns a voter for the members, which are in the order of the vote.
func (v Vote) NewVoter(members []family.Model) *Voter {
	voter := &Voter{vote: v}
	for _, member := range members {
		voter.scorers = append(voter.scorers, member.NewScorer())
	}
	return voter
}

// Vote returns one outcome for each row, valid until the next call. No row's outcome depends on another row.
func (v *Voter) Vote(ctx context.Context, rows []family.Row) ([]Outcome, error) {
	return v.VoteOfFirst(ctx, rows, nil)
}

// VoteOfFirst is Vote that asks, for each row, exactly so many members. With nil counts it asks until the vote is sure.
func (v *Voter) VoteOfFirst(ctx context.Context, rows []family.Row, counts []int) ([]Outcome, error) {
	classes := v.vote.Classes
	v.counts = counts
	v.outcomes = resized(v.outcomes, len(rows))
	v.sum, v.least = resized(v.sum, len(rows)*classes), resized(v.least, len(rows)*classes)
	clear(v.sum)
	v.open, v.asked = v.open[:0], append(v.asked[:0], rows...)
	for i := range rows {
		v.open = append(v.open, i)
	}
	var weight float32
	for turn := 0; len(v.open) > 0; turn++ {
		weight += v.vote.Members[turn].Weight
		if err := v.ask(ctx, turn); err != nil {
			return nil, err
		}
		v.closeSettled(turn, weight)
	}
	return v.outcomes, nil
}

// ask adds one member's opinion of the open rows.
func (v *Voter) ask(ctx context.Context, turn int) error {
	member, classes := v.vote.Members[turn], v.vote.Classes
	v.opinion = resized(v.opinion, len(v.open)*classes)
	if err := v.scorers[turn].Score(ctx, v.asked, v.opinion); err != nil {
		return err
	}
	if turn == 0 {
		for i := range v.outcomes {
			scores := v.vote.row(v.opinion, i)
			v.outcomes[i].FirstScore, v.outcomes[i].Nearness = scores[best(scores)], 0
		}
	}
	if member.Nearness {
		for position, i := range v.open {
			v.outcomes[i].Nearness = slices.Max(v.vote.row(v.opinion, position))
		}
	}
	member.toLogits(v.opinion)
	v.yieldRareTags(turn)
	if v.vote.Rule == Probability {
		v.addOpinion(member.Weight)
	}
	toProbabilities(v.vote.Shape, v.opinion, 1)
	v.noteLeast(turn)
	if v.vote.Rule == Majority {
		castBallots(v.vote.Shape, v.opinion)
		v.addOpinion(member.Weight)
	}
	return nil
}

func (v *Voter) addOpinion(weight float32) {
	for position, i := range v.open {
		kernels.Axpy(weight, v.vote.row(v.opinion, position), v.vote.row(v.sum, i))
	}
}

func (v *Voter) noteLeast(turn int) {
	if turn == 0 {
		copy(v.least, v.opinion)
		return
	}
	for position, i := range v.open {
		least := v.vote.row(v.least, i)
		for class, p := range v.vote.row(v.opinion, position) {
			if p < least[class] {
				least[class] = p
			}
		}
	}
}

func (v *Voter) yieldRareTags(turn int) {
	switch {
	case len(v.vote.Rare) == 0:
	case turn == 0:
		v.first = append(v.first[:0], v.opinion...)
	default:
		for position, i := range v.open {
			v.vote.yield(v.vote.row(v.opinion, position), v.vote.row(v.first, i))
		}
	}
}

// yield replaces a member's opinion of the rare tags by the first member's. Both are (rows, Classes).
func (v Vote) yield(opinion, first []float32) {
	for start := 0; start < len(opinion); start += v.Classes {
		for _, tag := range v.Rare {
			opinion[start+int(tag)] = first[start+int(tag)]
		}
	}
}

// pool replaces the last opinion of the open rows by the vote so far, whose members weigh weight in all.
func (v *Voter) pool(weight float32) {
	for position, i := range v.open {
		copy(v.vote.row(v.opinion, position), v.vote.row(v.sum, i))
	}
	if v.vote.Rule == Probability {
		toProbabilities(v.vote.Shape, v.opinion, weight)
	} else {
		kernels.Affine(v.opinion, 1/weight, 0)
	}
}

// closeSettled finishes the rows that need no more members.
func (v *Voter) closeSettled(turn int, weight float32) {
	enough, last := v.vote.Members[turn].Enough, turn == len(v.vote.Members)-1
	if enough == 0 && !last {
		return
	}
	if turn > 0 { // One opinion is its own pool.
		v.pool(weight)
	}
	stillOpen := 0
	for position, i := range v.open {
		pooled := v.vote.row(v.opinion, position)
		if !last && (v.counts == nil && sureness(v.vote.Shape, pooled) < enough || v.counts != nil && turn+1 < v.counts[i]) {
			v.open[stillOpen], v.asked[stillOpen] = i, v.asked[position]
			stillOpen++
			continue
		}
		outcome := &v.outcomes[i]
		outcome.Probabilities, outcome.Agreement = v.vote.row(v.sum, i), v.vote.row(v.least, i)[best(pooled)]
		copy(outcome.Probabilities, pooled)
		outcome.Asked = turn + 1
	}
	v.open, v.asked = v.open[:stillOpen], v.asked[:stillOpen]
}

// sureness is the probability of a row's likeliest whole answer.
func sureness(shape Shape, probabilities []float32) float32 {
	if !shape.MultiLabel {
		return probabilities[best(probabilities)]
	}
	sure := float32(1)
	for _, p := range probabilities {
		sure *= max(p, 1-p)
	}
	return sure
}

// castBallots turns each row's probabilities into a member's vote, with just enough of them left to break ties.
func castBallots(shape Shape, opinions []float32) {
	const tieBreak = 0.05
	for opinion := range slices.Chunk(opinions, shape.Classes) {
		top := best(opinion)
		for class, p := range opinion {
			opinion[class] = tieBreak * p
			if shape.MultiLabel && p >= 0.5 || !shape.MultiLabel && class == top {
				opinion[class] += 1 - tieBreak
			}
		}
	}
}

func resized[T any](values []T, length int) []T { return slices.Grow(values[:0], length)[:length] }
