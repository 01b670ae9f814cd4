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

func (s selection) affords(cost float64) bool { return s.Cost == 0 || cost <= s.Cost }

// economize sets the shortcuts. To keep within the limit on cost it raises the price of time, and then drops the last members.
func (s selection) economize(members []scaled) []scaled {
	const mostPrice = 1e4
	for ; len(members) > 1; members = members[:len(members)-1] {
		for price := votePrice; price < mostPrice; price *= 1.5 {
			s.setShortcuts(members, price)
			var result Result
			if s.replay(members, &result); s.affords(result.Cost) {
				return members
			}
			if !s.takesShortcuts() {
				break
			}
		}
	}
	members[0].Enough = 0
	return members
}

func (s selection) takesShortcuts() bool {
	return s.Rule == Probability && len(s.Truth) >= shortcutRows
}

// replay returns the probabilities that a Voter would give to the tuning rows, and sets the result's costs.
func (s selection) replay(members []scaled, result *Result) []float32 {
	probabilities, settled, open := make([]float32, len(s.pooled)), make([]bool, len(s.Truth)), len(s.Truth)
	for turn, m := range members {
		// One row more than the tuning rows show may go on, which matters when a costly member is seldom asked.
		share := float64(open+1) / float64(len(s.Truth)+1)
		if result.Cost += share * m.Cost; m.Encoder {
			result.Encoded = share
		}
		last := turn == len(members)-1
		if m.Enough == 0 && !last {
			continue
		}
		if s.Rule == Majority {
			return s.ballots(members)
		}
		soFar := s.product(members[:turn+1])
		for i := range settled {
			if row := s.row(soFar, i); !settled[i] && (last || sureness(s.Shape, row) >= m.Enough) {
				copy(s.row(probabilities, i), row)
				settled[i], open = true, open-1
			}
		}
	}
	return probabilities
}

// setShortcuts gives each member the sureness from which the later members are not worth their time.
//
// It is optimal stopping by backward induction on the tuning rows. Regret is measured against the whole vote, not the
// labels, which are too noisy. It counts probabilities as well as answers: a cheap member that is surely wrong changes
// few answers, but takes the place of many automatic rows.
func (s selection) setShortcuts(members []scaled, price float64) {
	if !s.takesShortcuts() {
		return
	}
	wholeCost := math.SmallestNonzeroFloat64
	for i, m := range members {
		wholeCost, members[i].Enough = wholeCost+m.Cost, 0
	}
	whole, stops, cost := slices.Clone(s.product(members)), make([][]stop, len(members)-1), 0.0
	for turn := range stops {
		cost += members[turn].Cost
		soFar := s.product(members[:turn+1])
		for i := range s.Truth {
			row := s.row(soFar, i)
			stops[turn] = append(stops[turn], stop{i, sureness(s.Shape, row), regret(s.Shape, row, s.row(whole, i)) + price*cost/wholeCost})
		}
	}
	goingOn := slices.Repeat([]float64{price}, len(s.Truth))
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
