package ensemble

import (
	"cmp"
	"math"
	"slices"
)

const (
	// votePrice is the regret that is worth as much as the time of asking every member.
	votePrice = 0.02
	// errorWeight is the regret, in nats, of an answer that is surely wrong where the whole vote's is right.
	errorWeight = 4
	// shortcutRows is the fewest tuning rows on which shortcuts are chosen.
	shortcutRows = 80
)

// stop is what comes of asking no more members about a row.
type stop struct {
	row      int
	sureness float32
	price    float64 // the regret plus the time spent
}

// setShortcuts gives each seat the sureness from which the later members are not worth their time.
//
// It is optimal stopping by backward induction on the tuning rows. Regret is measured against the whole vote, not the
// labels, which are too noisy. It counts probabilities as well as answers: a cheap member that is surely wrong changes
// few answers, but takes the place of many automatic rows.
func (s selection) setShortcuts(members []member) {
	if len(s.Truth) < shortcutRows {
		return
	}
	wholeCost := math.SmallestNonzeroFloat64
	for _, m := range members {
		wholeCost += m.Cost
	}
	whole, stops, cost := slices.Clone(s.product(members)), make([][]stop, len(members)-1), 0.0
	for turn := range stops {
		cost += members[turn].Cost
		soFar := s.product(members[:turn+1])
		for i := range s.Truth {
			row := s.row(soFar, i)
			stops[turn] = append(stops[turn], stop{i, sureness(s.Shape, row), regret(s.Shape, row, s.row(whole, i)) + votePrice*cost/wholeCost})
		}
	}
	goingOn := slices.Repeat([]float64{votePrice}, len(s.Truth))
	for turn, own := range slices.Backward(stops) {
		for _, stopped := range worthwhile(own, goingOn) {
			members[turn].Enough, goingOn[stopped.row] = stopped.sureness, stopped.price
		}
	}
}

// worthwhile returns the surest stops, as many as together save most against each row's price of going on.
func worthwhile(stops []stop, goingOn []float64) []stop {
	slices.SortFunc(stops, func(a, b stop) int { return cmp.Or(cmp.Compare(b.sureness, a.sureness), a.row-b.row) })
	saved, most, count := 0.0, 0.0, 0
	for i, own := range stops {
		saved += goingOn[own.row] - own.price
		if tied := i+1 < len(stops) && stops[i+1].sureness == own.sureness; saved > most && !tied {
			most, count = saved, i+1
		}
	}
	return stops[:count]
}

// regret is what a row loses if the whole vote is right, and it gets the probabilities so far: their
// Kullback-Leibler divergence, plus errorWeight times the added chance of a wrong answer.
func regret(shape Shape, soFar, whole []float32) (nats float64) {
	divergence := func(p, q float32) float64 {
		if p < leastLikely {
			return 0
		}
		return float64(p) * math.Log((float64(p)+leastLikely)/(float64(q)+leastLikely))
	}
	for class, p := range whole {
		q := soFar[class]
		nats += divergence(p, q)
		if shape.MultiLabel {
			nats += divergence(1-p, 1-q)
			if (p < 0.5) != (q < 0.5) {
				nats += errorWeight * math.Abs(2*float64(p)-1)
			}
		}
	}
	if shape.MultiLabel {
		return nats
	}
	return nats + errorWeight*float64(whole[best(whole)]-whole[best(soFar)])
}
