package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	radiusShare  = 0.8
	regularShare = 0.8 // of a cluster's bookings that bear one note
	blankShare   = 0.1
	leastVotes   = 8 // counted bookings, below which a cluster is scatter
)

// What becomes of a booking that belongs to no gate.
const (
	NoGate   = -1 // scatter
	SetAside = -2 // on a default pin, or at a spot of one customer's
)

// Clustering is the gates of one service at one place.
type Clustering struct {
	Gates    []Gate  // busiest first
	GateOf   []int32 `json:"-"` // for each booking, its position in Gates, or NoGate, or SetAside
	SetAside int     // bookings
}

// found is a gate with its spots.
type found struct {
	Gate
	spots []*spot
}

// Cluster finds the gates among a service's bookings, and applies the rules that need no name.
// A cluster with too few voters is not returned at all, since it may be somebody's home.
func Cluster(service Service, rules Rules) Clustering {
	result := Clustering{GateOf: slices.Repeat([]int32{NoGate}, len(service.Bookings))}
	if len(service.Bookings) == 0 {
		return result
	}
	on := newPlane(service.Bookings)
	spots := countVotes(service.Bookings, on, rules)
	positions := gatherSites(spots)
	capPins(spots, positions)
	land := newDensityGraph(weighSites(spots, positions))
	sigmas := peakSigmas
	if rules.Notes {
		sigmas = notedSigmas
	}
	var all []found
	for _, whole := range mergeByNotes(groupSpots(spots, land.peaks(sigmas))) {
		for _, part := range splitByNotes(whole, 0) {
			part = dropScatter(part, land.density)
			if gate, ok := describe(part, on, rules); ok && (rules.Notes || land.exceedsSurroundings(on.project(gate.Centre), gate)) {
				all = append(all, found{gate, part})
			}
		}
	}
	slices.SortFunc(all, func(a, b found) int { return cmp.Or(cmp.Compare(b.Counted, a.Counted), a.Centre.Compare(b.Centre)) })
	if !rules.Riders {
		all = dropRepeatCustomers(all)
	}
	for i, f := range all {
		result.Gates = append(result.Gates, f.Gate)
		for _, s := range f.spots {
			result.mark(s, int32(i))
		}
	}
	for i := range spots {
		if s := &spots[i]; s.setAside || result.GateOf[s.first] == NoGate && s.isSaved() {
			result.SetAside += len(s.bookings)
			result.mark(s, SetAside)
		}
	}
	return result
}

func (c *Clustering) mark(s *spot, gate int32) {
	for i := range s.bookings {
		c.GateOf[s.first+i] = gate
	}
}

// groupSpots returns the spots under each peak. A default pin joins none, since its riders leave from any gate.
func groupSpots(spots []spot, peaks []int32) [][]*spot {
	var groups [][]*spot
	groupOf := make([]int32, len(peaks)) // by peak, from 1
	for i := range spots {
		peak := peaks[spots[i].site]
		if peak == NoGate || spots[i].setAside {
			continue
		}
		if groupOf[peak] == 0 {
			groups = append(groups, nil)
			groupOf[peak] = int32(len(groups))
		}
		groups[groupOf[peak]-1] = append(groups[groupOf[peak]-1], &spots[i])
	}
	return groups
}

// describe measures a cluster. It is not ok if too few people are behind it.
func describe(cluster []*spot, on *plane, rules Rules) (gate Gate, ok bool) {
	var voters, counted float64
	for _, s := range cluster {
		gate.Bookings += len(s.bookings)
		counted += s.weight
	}
	if voters = counted; rules.Riders {
		var busiest int
		if voters, counted, busiest = countRiders(cluster); 2*busiest > gate.Bookings && counted < float64(rules.MinBookings) {
			return Gate{}, false // one rider's home, with a few passers-by
		}
	}
	if voters < float64(rules.MinRiders) || counted < float64(min(leastVotes, rules.MinBookings)) {
		return Gate{}, false
	}
	sites := sitesOf(cluster)
	fitted := fitShape(sites)
	gate.Centre, gate.Counted = on.pin(fitted.centre, cluster[0].pin()), int(math.Round(counted))
	gate.Radius, gate.Width = fitted.radius(sites, radiusShare), fitted.width()
	gate.Reason = rules.checkShape(gate)
	return gate, true
}

// countRiders returns three counts for a cluster: its distinct riders, its bookings when each rider counts only a few times, and
// the bookings of its busiest rider.
func countRiders(cluster []*spot) (riders, counted float64, busiest int) {
	visits := map[Voter]int{}
	for _, s := range cluster {
		for _, booking := range s.bookings {
			if visits[booking.Voter]++; visits[booking.Voter] <= votesPerRider {
				counted++
			}
			busiest = max(busiest, visits[booking.Voter])
		}
	}
	return float64(len(visits)), counted, busiest
}

// dropRepeatCustomers drops the clusters in which nearly every booking bears the same note, though at the others notes vary and
// some people write none. Such a cluster is one customer whose pin wanders.
func dropRepeatCustomers(all []found) []found {
	alike := make(map[Pin]float64, len(all))
	var allAlike, allBlank, allBookings float64
	for _, f := range all {
		most, blank := countWordings(f.spots)
		alike[f.Centre], allAlike, allBlank, allBookings = most, allAlike+most, allBlank+blank, allBookings+float64(f.Bookings)
	}
	return slices.DeleteFunc(all, func(f found) bool {
		here, others := alike[f.Centre], allBookings-float64(f.Bookings)
		regular := here >= regularShare*float64(f.Bookings) && allAlike-here < others/2 && allBlank >= blankShare*others
		for _, s := range f.spots {
			s.setAside = regular
		}
		return regular
	})
}

// countWordings counts the bookings that bear a cluster's commonest note, and those that bear none.
func countWordings(cluster []*spot) (most, blank float64) {
	counts := map[Wording]float64{}
	for _, s := range cluster {
		for _, booking := range s.bookings {
			if counts[booking.Wording]++; booking.Wording != 0 {
				most = max(most, counts[booking.Wording])
			}
		}
	}
	return most, counts[0]
}
