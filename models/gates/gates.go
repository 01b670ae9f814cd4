// Package gates finds pickup gates, the spots where people are picked up at a place, and names them from the booking notes.
//
// Clustering follows Chazal, Guibas, Oudot and Skraba, "Persistence-Based Clustering in Riemannian Manifolds" (2013):
// points climb to the peaks of a density estimate, and peaks that barely rise above a saddle merge. We depart from it in
// three ways. A peak must rise by more than counting noise, so there is no threshold to choose. Repeated pins are capped
// by what their neighbours make plausible. And a cluster is cut in two where its notes name two spots.
//
// Names are the phrases that package phrases finds in each gate's notes.
//
// The stages are Collector, Cluster, Usage, Name and KeepIDs. Only Collector and Usage look beyond one place.
//
// The package uses these terms:
//   - A pin is the position of one booking, a spot is all the bookings on one pin, and a site is the spots in one small square.
//   - A voter is one person, as far as the data can tell. Bookings are weighted so that no voter counts many times.
//   - Scatter is the bookings that belong to no pickup gate, which other clustering methods call noise.
//   - Chatter is the words in notes that say nothing about position, such as "thanks".
package gates

import "github.com/sluiceml/sluice/models/phrases"

// Rules are the business checks that decide whether a gate is published.
type Rules struct {
	MinBookings int     // counted bookings behind a gate
	MinRiders   int     // distinct voters behind a gate, and behind a name if riders are known
	MinNotes    int     // distinct voters behind a name
	MaxRadius   float64 // metres
	Riders      bool    // whether bookings carry a rider
	Notes       bool    // whether bookings carry a note; if not, a gate needs no name
}

// DefaultRules returns the checks that apply unless the user sets others.
func DefaultRules() Rules {
	return Rules{MinBookings: 20, MinRiders: 5, MinNotes: 3, MaxRadius: 120}
}

// votersPerName is how many voters must use a phrase before it may be kept or shown.
func (r Rules) votersPerName() int {
	if r.Riders {
		return max(r.MinNotes, r.MinRiders)
	}
	return r.MinNotes
}

// Voter numbers, within a place, a rider; or, if riders are unknown, a distinct pair of pin and note.
type Voter = phrases.Voter

// Unknown is the voter of a booking with neither rider nor note.
const Unknown Voter = 0

// Wording numbers, within a place, the distinct notes as they were written. It is 0 for none, or if riders are known.
type Wording uint32

// Booking is one pickup, with nothing left in it that identifies a person.
type Booking struct {
	Pin     Pin
	Voter   Voter
	Wording Wording
	Note    []Word
}

// Place is the bookings of one place, by service in order of name.
type Place struct {
	Name     string
	Services []Service
}

// Service is the bookings of one service at one place, in order of pin and then voter.
type Service struct {
	Name     string
	Bookings []Booking
}

// Gate is a spot where people are picked up.
type Gate struct {
	ID        string
	Centre    Pin
	Radius    float64 // metres from the centre that hold four fifths of the counted bookings
	Width     float64 // standard deviation across the kerb, in metres
	Bookings  int     // all that are pinned at the gate
	Counted   int     // without repeats
	Name      string
	NameNotes int // voters who used the name
	RunnersUp []string
	Renamed   bool   // the name is the user's
	Reason    Reason // why the gate is not published; empty if it is
}

// Published reports whether the gate passed every check.
func (g Gate) Published() bool { return g.Reason == "" }

// Reason says why a gate is not published.
type Reason string

// The reasons, in the order in which they are checked.
const (
	TooFewBookings Reason = "too few bookings"
	TooTight       Reason = "a default or saved pin: tighter than GPS allows"
	TooWide        Reason = "too spread out to be one spot"
	TooFewNotes    Reason = "too few notes agree on a name"
	NameTaken      Reason = "its name is like that of another gate"
)

const (
	tightestRadius = 1.5 // metres
	widestKerb     = 35  // metres of standard deviation
)

// checkShape applies the rules that need no notes.
func (r Rules) checkShape(g Gate) Reason {
	switch {
	case g.Counted < r.MinBookings:
		return TooFewBookings
	case g.Radius < tightestRadius:
		return TooTight
	case g.Radius > r.MaxRadius || g.Width > widestKerb:
		return TooWide
	}
	return ""
}
