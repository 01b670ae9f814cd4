package gates

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// sameGateMetres is how far a gate's centre may move between runs, if its radius is no larger.
const (
	sameGateMetres = 20.0
	farthestMove   = 60.0
)

// Known is a gate of an earlier run.
type Known struct {
	ID     string
	Centre Pin
}

// KeepIDs gives each gate of a service the id of the known gate that it continues, nearest pairs first, or else a new id.
// It returns what the next run must know: these gates, and the known ones that are absent now and may come back.
func KeepIDs(place, service string, gates []Gate, known []Known) []Known {
	for i := range gates {
		gates[i].ID = ""
	}
	continued, used := make([]bool, len(known)), map[string]bool{}
	for _, pair := range nearPairs(gates, known) {
		if gates[pair.gate].ID == "" && !continued[pair.known] {
			gates[pair.gate].ID, continued[pair.known] = known[pair.known].ID, true
		}
	}
	var next []Known
	for i, old := range known {
		if used[old.ID] = true; !continued[i] {
			next = append(next, old)
		}
	}
	for i := range gates {
		gate := &gates[i]
		for attempt := 0; gate.ID == ""; attempt++ {
			seed := gate.Name // so that an id tends to be the same even where no earlier run is known
			if seed == "" || !gate.Published() {
				seed = fmt.Sprint(gate.Centre)
			}
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", place, service, seed, attempt))
			if id := fmt.Sprintf("g%x", sum[:6]); !used[id] {
				gate.ID, used[id] = id, true
			}
		}
		next = append(next, Known{gate.ID, gate.Centre})
	}
	slices.SortFunc(next, func(a, b Known) int { return cmp.Compare(a.ID, b.ID) })
	return next
}

type nearPair struct {
	gate, known int
	metres      float64
}

// nearPairs returns the pairs that may be one gate. Published gates come first, since their ids are in use.
func nearPairs(gates []Gate, known []Known) []nearPair {
	centres := make([]Booking, 0, len(known)+len(gates))
	for _, old := range known {
		centres = append(centres, Booking{Pin: old.Centre})
	}
	for _, gate := range gates {
		centres = append(centres, Booking{Pin: gate.Centre})
	}
	on, points := newPlane(centres), make([]point, len(known))
	for i, old := range known {
		points[i] = on.project(old.Centre)
	}
	index := newStripIndex(points, farthestMove)
	var pairs []nearPair
	for i, gate := range gates {
		for _, near := range index.near(on.project(gate.Centre), farthestMove) {
			if metres := gate.Centre.Metres(known[near.id].Centre); metres <= max(sameGateMetres, gate.Radius) {
				if !gate.Published() {
					metres += sameGateMetres / 2
				}
				pairs = append(pairs, nearPair{i, int(near.id), metres})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b nearPair) int { return cmp.Compare(a.metres, b.metres) })
	return pairs
}
