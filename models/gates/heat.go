package gates

import (
	"cmp"
	"math"
	"slices"
)

const (
	finestBin   = 1000 // steps: a ten-thousandth of a degree, so that rounded coordinates leave no stripes
	binsAcross  = 300
	fullCircle  = 360 * stepsPerDegree
	nearGate    = 300.0 // metres
	mapMargin   = 70.0  // metres
	leastPerBin = 3     // voters, so that a bin is never one person's
)

// Heat is a place's bookings in bins, for a map.
type Heat struct {
	Corner        Pin   // the centre of the south-western bin
	Side          int32 // of a bin, in a Pin's steps
	Columns, Rows int32
	Bins          []Bin // those with enough voters, from south to north
}

// Bin counts the voters in one square.
type Bin struct{ Column, Row, Voters int32 }

// NewHeat bins the bookings around a place's gates, given each service's clustering. Default and saved pins are left out.
func NewHeat(place Place, clusterings []Clustering) Heat {
	heat := Frame(pinsToShow(place, clusterings))
	type vote struct {
		cell
		voter Voter
	}
	voted, voters := map[vote]bool{}, map[cell]int32{}
	for s, service := range place.Services {
		for i, booking := range service.Bookings {
			at, inside := heat.locate(booking.Pin)
			if !inside || clusterings[s].GateOf[i] == SetAside || voted[vote{at, booking.Voter}] {
				continue
			}
			if voters[at]++; booking.Voter != Unknown {
				voted[vote{at, booking.Voter}] = true
			}
		}
	}
	for at, count := range voters {
		if count >= leastPerBin {
			heat.Bins = append(heat.Bins, Bin{at.column, at.row, count})
		}
	}
	slices.SortFunc(heat.Bins, func(a, b Bin) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.Column, b.Column)) })
	return heat
}

// pinsToShow returns the pins that a place's map must show. These are the gates that may be published and the others near them.
// Failing that they are any gates, or else the middle booking. Distant pins are left out, since one would shrink the rest to a
// dot.
func pinsToShow(place Place, clusterings []Clustering) (pins []Pin) {
	var others []Pin
	for _, clustering := range clusterings {
		for _, gate := range clustering.Gates {
			if gate.Published() {
				pins = append(pins, gate.Centre)
			} else {
				others = append(others, gate.Centre)
			}
		}
	}
	switch bookings := place.Services[0].Bookings; {
	case pins != nil:
		core := Frame(pins)
		east, north := core.BinMetres()
		return append(pins, slices.DeleteFunc(others, func(pin Pin) bool {
			column, row := core.Position(pin)
			return east*max(-column, column-float64(core.Columns)) > nearGate || north*max(-row, row-float64(core.Rows)) > nearGate
		})...)
	case others != nil:
		return others
	default:
		return []Pin{bookings[len(bookings)/2].Pin}
	}
}

// Frame returns a Heat with no bins that takes in some pins, the shorter way round the globe.
func Frame(pins []Pin) Heat {
	south, north, lons := math.Inf(1), math.Inf(-1), make([]float64, len(pins))
	for i, pin := range pins {
		south, north, lons[i] = min(south, float64(pin.Lat)), max(north, float64(pin.Lat)), float64(pin.Lon)
	}
	slices.Sort(lons)
	west, east := lons[0], lons[len(lons)-1]
	for i, lon := range lons[1:] {
		if lons[i]+fullCircle-lon < east-west {
			west, east = lon, lons[i]+fullCircle
		}
	}
	const margin = mapMargin / metresPerDegree * stepsPerDegree
	wider := margin / max(math.Cos(south/stepsPerDegree*math.Pi/180), 0.1)
	south, north, west, east = south-margin, north+margin, west-wider, east+wider
	side := finestBin * math.Ceil(max(north-south, east-west)/(finestBin*binsAcross))
	if side > finestBin {
		side *= 2 // a wide map gets coarser bins, since its bookings lie thinner
	}
	corner := Pin{int32(math.Floor(south/finestBin) * finestBin), int32(math.Floor(west/finestBin) * finestBin)}
	return Heat{Corner: corner, Side: int32(side), Columns: int32((east-west)/side) + 2, Rows: int32((north-south)/side) + 2}
}

// Position returns where a pin lies, in bins from the south-western corner of the map.
func (h Heat) Position(pin Pin) (column, row float64) {
	side := float64(h.Side)
	middle := side * float64(h.Columns) / 2
	east := middle + math.Remainder(float64(pin.Lon)-float64(h.Corner.Lon)+finestBin/2-middle, fullCircle)
	return east / side, (float64(pin.Lat) - float64(h.Corner.Lat) + finestBin/2) / side
}

// Origin returns where the south-western corner of another frame lies, in bins, and the size of that frame's bins in these.
func (h Heat) Origin(other Heat) (column, row, size float64) {
	size = float64(other.Side) / float64(h.Side)
	theirColumn, theirRow := other.Position(h.Corner)
	ownColumn, ownRow := h.Position(h.Corner)
	return ownColumn - theirColumn*size, ownRow - theirRow*size, size
}

// Contains reports whether a pin lies on the map.
func (h Heat) Contains(pin Pin) bool {
	_, inside := h.locate(pin)
	return inside
}

// BinMetres returns the size of a bin in the middle of the map.
func (h Heat) BinMetres() (east, north float64) {
	degrees := float64(h.Side) / stepsPerDegree
	south, _ := h.Corner.Degrees()
	return degrees * max(metresPerDegreeEast(south+degrees*float64(h.Rows)/2), 1), degrees * metresPerDegree
}

func (h Heat) locate(pin Pin) (at cell, inside bool) {
	column, row := h.Position(pin)
	return point{column, row}.cell(1), column >= 0 && row >= 0 && column < float64(h.Columns) && row < float64(h.Rows)
}
