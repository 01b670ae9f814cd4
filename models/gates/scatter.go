package gates

import (
	"math"
	"slices"
)

const (
	leastBelonging = 0.15 // the probability of being the gate's, below which a spot is scatter
	highestFloor   = 0.12 // of the peak: an even kerb is not scatter
	sectors        = 8
	busySectors    = 2   // that may hold a kerb or another gate
	busyGate       = 200 // votes
	broadGate      = 20  // metres of width
	kerbWidths     = 3.5 // the radius, in widths, from which a gate is a long kerb
	aboveRatio     = 2   // how much denser than its surroundings a gate is
	aboveSigmas    = 4.5
	shedRounds     = 6
)

// dropScatter fits a mixture of one shape and uniform scatter, and drops the spots that the scatter explains better. Without it,
// a quiet gate would take in all the scatter whose density rises towards it. The densities are given by site.
func dropScatter(cluster []*spot, density []float64) []*spot {
	var area, weight float64
	top := cluster[0]
	for _, s := range cluster {
		area, weight = area+s.weight/density[s.site], weight+s.weight
		if density[s.site] > density[top.site] {
			top = s
		}
	}
	if weight < leastVotes {
		return cluster
	}
	sites, gate := sitesOf(cluster), roundShape(top.point, narrowest)
	gate.weight = 0.8 * weight
	belonging := func(p point) float64 {
		own := gate.density(p)
		return own / (own + min(max(weight-gate.weight, 0)/area, highestFloor*density[top.site]))
	}
	for range shedRounds {
		gate = gate.refit(sites, func(i int) float64 { return belonging(sites[i].point) })
	}
	return slices.DeleteFunc(cluster, func(s *spot) bool { return belonging(s.point) < leastBelonging })
}

// exceedsSurroundings reports whether a gate is clearly denser than its surroundings: as a whole or, if it is a long kerb, at its middle.
// Chance makes small peaks in any scatter. Where there are notes, having a name also tells a gate from such a peak.
func (t *densityGraph) exceedsSurroundings(centre point, gate Gate) bool {
	middle := kerbWidths * gate.Width
	return t.aboveScatter(centre, gate.Radius, gate.Width) || middle < gate.Radius && t.aboveScatter(centre, middle, gate.Width)
}

// aboveScatter reports whether a disc is clearly denser than most of the ring around it.
func (t *densityGraph) aboveScatter(centre point, radius, width float64) bool {
	const inner, outer = 1.3, 2.3 // the ring's edges, in radii
	radius = min(max(radius, siteSide), 2*widest)
	var inside float64
	var ring [sectors]float64
	for _, near := range t.index.near(centre, outer*radius) {
		s, radii := t.sites[near.id], math.Sqrt(float64(near.square))/radius
		if radii <= 1 {
			inside += s.weight
		} else if offset := s.minus(centre); radii > inner {
			ring[int((math.Atan2(offset.y, offset.x)/(2*math.Pi)+1)*sectors)%sectors] += s.weight
		}
	}
	slices.Sort(ring[:])
	usual := ring[sectors-1-busySectors]
	switch {
	case width > broadGate: // most of its ring may lie outside the place
		usual = ring[sectors-busySectors]
	case inside >= busyGate: // it may stand at a crossing of busy streets
		usual = ring[sectors/2]
	}
	expected := usual * sectors / (outer*outer - inner*inner)
	return inside >= aboveRatio*expected && inside-expected >= aboveSigmas*math.Sqrt(expected)
}
