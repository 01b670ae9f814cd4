// Package ensemble chooses a few models from a sweep, and lets them vote.
//
// Each member's scores become probabilities by temperature scaling (Guo et al. 2017, "On Calibration of Modern Neural
// Networks"). Members and weights come from greedy selection with replacement (Caruana et al. 2004, "Ensemble Selection
// from Libraries of Models"), with three departures: the weights are pulled towards equal ones, since tuning rows are few;
// rare tags are left to one member; and costly members are not asked about rows on which the cheaper ones are sure.
package ensemble

import (
	"slices"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/kernels"
)

// Rule is how the members' opinions are combined.
type Rule string

// The rules.
const (
	Probability Rule = "probability" // the weighted mean of their probabilities
	Majority    Rule = "majority"    // one member, one vote; probabilities only break ties
)

// Vote is how a classifier's members decide together.
type Vote struct {
	Shape
	Rule  Rule   `json:"rule"`
	Seats []Seat `json:"seats"` // in the order of asking: cheap ones first
	// Rare lists the tags on which the first member alone decides. Networks hardly learn a tag from a few dozen rows,
	// and their "no" would drown a linear model that does.
	Rare []int32 `json:"rare,omitempty"`
}

// Seat is one member's place in a vote.
type Seat struct {
	Scaling
	Weight float32 `json:"weight"`
	// Enough is the sureness of the vote so far from which later members are not asked. With 0 they always are.
	Enough float32 `json:"enough,omitempty"`
}

// Outcome is the vote on one row.
type Outcome struct {
	Probabilities []float32
	Agreement     float32 // the least probability that any member asked gives to the winning class or tag
	FirstScore    float32 // the first member's top raw score; a linear model's is low on unfamiliar text
}

// Voter holds one goroutine's scratch space.
type Voter struct {
	vote    Vote
	scorers []family.Scorer

	open       []int // the rows still to be asked about
	asked      []family.Row
	opinion    []float32 // (len(open), Classes)
	sum, least []float32 // (rows, Classes)
	outcomes   []Outcome
}

// NewVoter returns a voter for the members, which are in the order of the seats.
func (v Vote) NewVoter(members []family.Model) *Voter {
	voter := &Voter{vote: v}
	for _, member := range members {
		voter.scorers = append(voter.scorers, member.NewScorer())
	}
	return voter
}

// Vote returns one outcome for each row, valid until the next call. No row's outcome depends on another row.
func (v *Voter) Vote(rows []family.Row) []Outcome {
	classes := v.vote.Classes
	v.outcomes = resized(v.outcomes, len(rows))
	v.sum, v.least = resized(v.sum, len(rows)*classes), resized(v.least, len(rows)*classes)
	clear(v.sum)
	v.open, v.asked = v.open[:0], append(v.asked[:0], rows...)
	for i := range rows {
		v.open = append(v.open, i)
	}
	var weight float32
	for turn := 0; len(v.open) > 0; turn++ {
		weight += v.vote.Seats[turn].Weight
		v.ask(turn)
		v.closeSettled(turn, weight)
	}
	return v.outcomes
}

// ask adds one member's opinion of the open rows.
func (v *Voter) ask(turn int) {
	seat, classes := v.vote.Seats[turn], v.vote.Classes
	v.opinion = resized(v.opinion, len(v.open)*classes)
	v.scorers[turn].Score(v.asked, v.opinion)
	if turn == 0 {
		for i := range v.outcomes {
			scores := v.opinion[i*classes : (i+1)*classes]
			v.outcomes[i].FirstScore = scores[best(scores)]
		}
	}
	seat.Apply(v.vote.Shape, v.opinion)
	for position, i := range v.open {
		opinion, least := v.opinion[position*classes:(position+1)*classes], v.least[i*classes:(i+1)*classes]
		if turn == 0 {
			copy(least, opinion)
		} else {
			v.vote.yield(opinion, least) // On a rare tag, the least opinion is still the first member's.
			for class, p := range opinion {
				if p < least[class] {
					least[class] = p
				}
			}
		}
		if v.vote.Rule == Majority {
			castBallot(v.vote.Shape, opinion)
		}
		kernels.Axpy(seat.Weight, opinion, v.sum[i*classes:(i+1)*classes])
	}
}

// yield replaces a member's opinion of one row's rare tags by the first member's.
func (v Vote) yield(opinion, first []float32) {
	for _, tag := range v.Rare {
		opinion[tag] = first[tag]
	}
}

// closeSettled finishes the rows that need no more members, of which those so far weigh weight in all.
func (v *Voter) closeSettled(turn int, weight float32) {
	classes, enough, last := v.vote.Classes, v.vote.Seats[turn].Enough, turn == len(v.vote.Seats)-1
	stillOpen := 0
	for position, i := range v.open {
		sum := v.sum[i*classes : (i+1)*classes]
		if !last && (enough == 0 || sureness(v.vote.Shape, sum, weight) < enough) {
			v.open[stillOpen], v.asked[stillOpen] = i, v.asked[position]
			stillOpen++
			continue
		}
		kernels.Affine(sum, 1/weight, 0)
		v.outcomes[i].Probabilities, v.outcomes[i].Agreement = sum, v.least[i*classes+best(sum)]
	}
	v.open, v.asked = v.open[:stillOpen], v.asked[:stillOpen]
}

// sureness is the probability of the likeliest whole answer, given opinions that weigh weight in all.
func sureness(shape Shape, sum []float32, weight float32) float32 {
	if !shape.MultiLabel {
		return sum[best(sum)] / weight
	}
	sure := float32(1)
	for _, s := range sum {
		sure *= max(s/weight, 1-s/weight)
	}
	return sure
}

// castBallot turns probabilities into a member's vote, with just enough of them left to break ties.
func castBallot(shape Shape, opinion []float32) {
	const tieBreak = 0.05
	top := best(opinion)
	for class, p := range opinion {
		opinion[class] = tieBreak * p
		if shape.MultiLabel && p >= 0.5 || !shape.MultiLabel && class == top {
			opinion[class] += 1 - tieBreak
		}
	}
}

func resized[T any](values []T, length int) []T { return slices.Grow(values[:0], length)[:length] }
