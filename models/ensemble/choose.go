package ensemble

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/kernels"
)

// Candidate is a model that may be given a seat.
type Candidate struct {
	Scores []float32 // raw, on the tuning rows
	Cost   float64   // of scoring a row
	// Anchor marks the candidates of which the best is always seated, and asked first.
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
	s := selection{Tuning: tuning, sum: make([]float32, len(tuning.Truth)*tuning.Classes)}
	s.trial = slices.Clone(s.sum)
	var scalings []Scaling
	for _, candidate := range candidates {
		scalings = append(scalings, tuning.fitScaling(candidate.Scores))
		s.opinions = append(s.opinions, tuning.probabilities(candidate.Scores, scalings[len(scalings)-1]))
	}
	members := s.seat(candidates, size)
	choice := Choice{Vote: Vote{Shape: tuning.Shape, Rule: rule}, Members: members}
	if tuning.MultiLabel && len(members) > 1 && candidates[members[0]].Anchor {
		choice.Vote.Rare = tuning.rareTags()
	}
	bestAlone := 0.0
	for _, member := range members {
		bestAlone = max(bestAlone, tuning.quality(s.opinions[member]).Score)
		for i := range tuning.Truth {
			choice.Vote.yield(s.row(s.opinions[member], i), s.row(s.opinions[members[0]], i))
		}
	}
	weights := s.weigh(members, rule)
	s.reset()
	for seat, member := range members {
		choice.Vote.Seats = append(choice.Vote.Seats, Seat{Scaling: scalings[member], Weight: weights[seat]})
		if rule == Majority {
			for opinion := range slices.Chunk(s.opinions[member], tuning.Classes) {
				castBallot(tuning.Shape, opinion)
			}
		}
		kernels.Axpy(weights[seat], s.opinions[member], s.sum)
	}
	choice.Quality = tuning.quality(s.sum)
	choice.Gain = choice.Quality.Score - bestAlone
	if rule == Probability {
		s.setShortcuts(choice.Vote.Seats, members, candidates)
	}
	return choice
}

// selection is a vote being built up one opinion at a time.
type selection struct {
	Tuning
	opinions   [][]float32 // per candidate: (rows, Classes)
	sum, trial []float32
	count      int
}

func (s *selection) reset() {
	clear(s.sum)
	s.count = 0
}

// addBest adds the eligible candidate that lowers the loss most, and returns it; or -1 if none is eligible.
func (s *selection) addBest(eligible func(candidate int) bool) int {
	chosen, least := -1, math.Inf(1)
	for candidate, opinion := range s.opinions {
		if !eligible(candidate) {
			continue
		}
		copy(s.trial, s.sum)
		kernels.Axpy(1, opinion, s.trial)
		kernels.Affine(s.trial, 1/float32(s.count+1), 0)
		if loss := s.totalLoss(s.trial); loss < least {
			chosen, least = candidate, loss
		}
	}
	if chosen >= 0 {
		kernels.Axpy(1, s.opinions[chosen], s.sum)
		s.count++
	}
	return chosen
}

// seat returns the members in the order of asking.
func (s *selection) seat(candidates []Candidate, size int) []int {
	var members []int
	if size > 1 {
		if anchor := s.addBest(func(c int) bool { return candidates[c].Anchor }); anchor >= 0 {
			members = append(members, anchor)
		}
	}
	anchors := len(members)
	for len(members) < min(size, len(candidates)) {
		members = append(members, s.addBest(func(c int) bool { return !slices.Contains(members, c) }))
	}
	slices.SortStableFunc(members[anchors:], func(a, b int) int { return cmp.Compare(candidates[a].Cost, candidates[b].Cost) })
	// A second opinion of another kind shows best where the anchor is wrongly sure.
	if other := slices.IndexFunc(members, func(c int) bool { return !candidates[c].Anchor }); anchors == 1 && other > 1 {
		second := members[other]
		members = slices.Insert(slices.Delete(members, other, other+1), 1, second)
	}
	return members
}

// weigh returns the members' weights, which sum to 1. Among members of like strength, fitted weights only follow the
// tuning rows' noise; so they count as far as they lower the loss by more than chance would.
func (s *selection) weigh(members []int, rule Rule) []float32 {
	const (
		rounds       = 20
		halfTrustsAt = 15 // nats over all tuning rows; chance gives about half a nat for each member
	)
	equal := 1 / float32(len(members))
	weights := slices.Repeat([]float32{equal}, len(members))
	if rule == Majority || len(members) == 1 {
		return weights
	}
	s.reset()
	for _, member := range members {
		kernels.Axpy(equal, s.opinions[member], s.sum)
	}
	equalLoss := s.totalLoss(s.sum)

	s.reset()
	fitted := make([]float32, len(members))
	for range rounds {
		fitted[slices.Index(members, s.addBest(func(c int) bool { return slices.Contains(members, c) }))] += 1.0 / rounds
	}
	kernels.Affine(s.sum, 1.0/rounds, 0)
	gain := float32(max(equalLoss-s.totalLoss(s.sum), 0))
	for seat := range weights {
		weights[seat] += gain / (gain + halfTrustsAt) * (fitted[seat] - equal)
	}
	return weights
}
