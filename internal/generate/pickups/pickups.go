// Package pickups generates bookings around places whose gates are known, for the demo, tests and benchmarks.
// Every place, rider and note in them is made up.
//
// Pins are spread evenly along a kerb with Gaussian error, and a few are far off. Each place has scatter, a default pin
// that sometimes wobbles, and a regular whose home is nearby.
package pickups

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/gates"
)

// Options say what to generate.
type Options struct {
	Seed      uint64
	Places    int
	Bookings  int // at each place
	Languages []Language
}

// Gate is a true gate.
type Gate struct {
	Place, Service string
	Centre         gates.Pin
	Keys           []string // the words that a right name holds
	Bookings       int
}

type spot struct {
	at, kerb      complex128 // metres east and north of the place's centre
	length, error float64    // metres
	name          []string
	named         float64 // the share of notes that give the name
}

type generator struct {
	*rand.Rand
	Language
	place  string
	centre complex128 // degrees of longitude and latitude
	emit   func(gates.Record)
}

// Generate calls emit with each booking, and returns the true gates.
func Generate(options Options, emit func(gates.Record)) []Gate {
	var truth []Gate
	for number := range options.Places {
		g := generator{Rand: rand.New(rand.NewPCG(options.Seed, uint64(number))), emit: emit}
		g.Language = options.Languages[number%len(options.Languages)]
		g.place = fmt.Sprintf("%s %s %d", g.Town, g.pick(g.venues), number+1)
		g.centre = complex(g.lon+g.between(-0.2, 0.2), g.lat+g.between(-0.2, 0.2))
		spots := g.layOut()
		truth = append(truth, g.serve("ride", spots, options.Bookings*2/3)...)
		truth = append(truth, g.serve("car", spots[:(len(spots)+1)/2], options.Bookings-options.Bookings*2/3)...)
	}
	return truth
}

func (g *generator) between(low, high float64) float64 { return low + (high-low)*g.Float64() }
func (g *generator) chance(probability float64) bool   { return g.Float64() < probability }
func (g *generator) direction() complex128             { return cmplx.Rect(1, g.between(0, 2*math.Pi)) }

func (g *generator) jitter(metres float64) complex128 {
	return complex(g.NormFloat64()*metres, g.NormFloat64()*metres)
}

func (g *generator) pick(list string) string {
	all := items(list)
	return all[g.IntN(len(all))]
}

func (g *generator) pin(at complex128) gates.Pin {
	const metresPerDegree = 111_195
	lat := imag(g.centre) + imag(at)/metresPerDegree
	lon := real(g.centre) + real(at)/metresPerDegree/math.Cos(lat*math.Pi/180)
	pin, _ := gates.PinAt(math.Round(lat*1e6)/1e6, math.Round(lon*1e6)/1e6) // every town is on the globe
	return pin
}

func (g *generator) layOut() []spot {
	names := items(g.spots)
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	var spots []spot
	for count := 1 + g.IntN(6); len(spots) < count; {
		at := g.direction() * complex(g.between(50, 160), 0)
		if len(spots) > 0 && g.chance(0.35) {
			at = spots[len(spots)-1].at + g.direction()*complex(g.between(25, 40), 0)
		}
		if cmplx.Abs(at) > 40 && !slices.ContainsFunc(spots, func(s spot) bool { return cmplx.Abs(s.at-at) < 25 }) {
			name := strings.Fields(names[len(spots)])
			spots = append(spots, spot{at, g.direction(), g.between(0, 45), g.between(3, 11), name, g.between(0.3, 0.7)})
		}
	}
	return spots
}

// serve emits one service's bookings. Each gate is about half as busy as the one before.
func (g *generator) serve(service string, spots []spot, bookings int) []Gate {
	truth := make([]Gate, len(spots))
	for i, s := range spots {
		keys := slices.DeleteFunc(slices.Clone(s.name), func(word string) bool { return word[0] == '?' })
		truth[i] = Gate{Place: g.place, Service: service, Centre: g.pin(s.at), Keys: keys}
	}
	wobble, home := float64(g.IntN(2))*0.4, g.direction()*complex(g.between(220, 280), 0)
	homeNote := fmt.Sprintf(g.signed[:strings.Index(g.signed, ",")], "Wilhelmina Strand")
	for range bookings {
		i := int(g.ExpFloat64()/0.7) % len(spots)
		record := gates.Record{Place: g.place, Service: service, Rider: fmt.Sprintf("rider-%d", g.IntN(bookings))}
		switch kind := g.Float64(); {
		case kind < 0.03:
			record.Pin, record.Note, record.Rider = g.pin(home+g.jitter(3)), homeNote, "rider-regular"
		case kind < 0.15:
			record.Pin, record.Note = g.pin(g.jitter(wobble)), g.note(&spots[i])
		case kind < 0.35:
			record.Pin, record.Note = g.pin(g.jitter(140)), g.note(nil)
		default:
			record.Pin, record.Note = g.pin(g.near(spots[i])), g.note(&spots[i])
			truth[i].Bookings++
		}
		g.emit(record)
	}
	return truth
}

func (g *generator) near(s spot) complex128 {
	if g.chance(0.08) { // a fix taken indoors
		s.error *= 4
	}
	return s.at + s.kerb*complex(g.between(-0.5, 0.5)*s.length, 0) + g.jitter(s.error)
}

func (g *generator) note(at *spot) string {
	if g.chance(0.4) {
		return ""
	}
	var parts []string
	if at != nil && g.chance(at.named) {
		parts = append(parts, g.mention(at.name))
	} else if g.chance(0.15) {
		parts = append(parts, g.mention(strings.Fields(g.pick(g.spots))))
	}
	if g.chance(0.25) {
		parts = append(parts, fmt.Sprintf(g.pick(g.clothes), g.pick(g.colours)))
	}
	if g.chance(0.12) {
		parts = append(parts, fmt.Sprintf(g.pick(g.signed), g.pick(g.people)))
	}
	if g.chance(0.06) {
		parts = append(parts, fmt.Sprintf("07700 900%03d", g.IntN(1000))) // a range kept for fiction
	}
	for len(parts) == 0 || g.chance(0.35) {
		parts = append(parts, g.pick(g.chatter))
	}
	g.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return strings.Join(parts, []string{" ", ", ", " - "}[g.IntN(3)])
}

// mention writes a name as someone typing in a hurry would.
func (g *generator) mention(name []string) string {
	var words []string
	if g.chance(0.5) {
		words = append(words, g.pick(g.at))
	}
	for _, word := range name {
		word = strings.TrimPrefix(word, "?")
		letters := []rune(word)
		switch {
		case len(name) > 1 && g.chance(0.06):
			continue
		case g.short[word] != "" && g.chance(0.35):
			word = g.short[word]
		case len(letters) > 4 && g.chance(0.08):
			i := 1 + g.IntN(len(letters)-2)
			letters[i], letters[i+1] = letters[i+1], letters[i]
			word = string(letters)
		}
		words = append(words, word)
	}
	return strings.Join(words, g.space)
}
