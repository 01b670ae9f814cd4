package gates

const (
	siteSide       = 2.5  // metres: pins closer than this are one site, which bounds the work in a crowd
	pinReach       = 16.0 // metres: takes in the eight neighbours on a grid of four decimals
	riderSide      = 50.0 // metres: the side of the squares in which a rider's bookings are capped
	votesPerRider  = 4.0
	crowdedPin     = 3 // bookings on the pins around, from which repeats are taken for coincidence
	plausibleRatio = 3 // how much busier than the pins around a pin may count
	defaultRatio   = 8 // how much busier than the pins around a default pin is
)

// spot is a distinct pin with its bookings.
type spot struct {
	point
	bookings []Booking
	first    int       // the position of its bookings among the service's
	weights  []float32 // what each booking counts for, before scale
	scale    float64
	weight   float64 // the sum of weights, times scale
	voters   int     // distinct known voters
	unknown  int     // bookings by Unknown
	site     int32
	setAside bool
}

func (s *spot) pin() Pin   { return s.bookings[0].Pin }
func (s *spot) crowd() int { return s.voters + s.unknown }

// isSaved reports whether most of the spot's bookings are repeats that do not count.
func (s *spot) isSaved() bool { return float64(len(s.bookings)) >= leastPerBin*max(s.weight, 1) }

// site is the spots of one small square, at their centre of weight.
type site struct {
	point
	weight float64
}

// countVotes collapses bookings to weighted spots, so that neither one rider nor one pin can make a gate.
func countVotes(bookings []Booking, on *plane, rules Rules) []spot {
	spots := make([]spot, 0, len(bookings))
	weights := make([]float32, len(bookings))
	next := 0
	for same := range runs(bookings, func(a, b Booking) bool { return a.Pin == b.Pin }) {
		s := spot{point: on.project(same[0].Pin), bookings: same, first: next, weights: weights[next : next+len(same)], scale: 1}
		next += len(same)
		for i, booking := range same {
			first := i == 0 || booking.Voter != same[i-1].Voter
			if first {
				s.weights[i] = 1
			}
			if booking.Voter == Unknown {
				s.unknown++
			} else if first {
				s.voters++
			}
		}
		spots = append(spots, s)
	}
	if rules.Riders {
		capRiders(spots)
	}
	return spots
}

// capRiders shares a few votes among each rider's bookings in a neighbourhood.
func capRiders(spots []spot) {
	type haunt struct {
		cell
		rider Voter
	}
	visits := map[haunt]float32{}
	for _, s := range spots {
		for _, booking := range s.bookings {
			visits[haunt{s.cell(riderSide), booking.Voter}]++
		}
	}
	for _, s := range spots {
		for i, booking := range s.bookings {
			s.weights[i] = min(1, votesPerRider/visits[haunt{s.cell(riderSide), booking.Voter}])
		}
	}
}

// gatherSites numbers each spot's site, and returns the sites' positions. Spots come from south to north.
func gatherSites(spots []spot) []point {
	var sites []point
	columns := map[int32]int32{}
	for row := range runs(spots, func(a, b spot) bool { return a.cell(siteSide).row == b.cell(siteSide).row }) {
		clear(columns)
		for i := range row {
			column := row[i].cell(siteSide).column
			id, seen := columns[column]
			if !seen {
				id = int32(len(sites))
				columns[column], sites = id, append(sites, row[i].point)
			}
			row[i].site = id
		}
	}
	return sites
}

// capPins limits each spot to what the pins around it make plausible. Where coordinates are coarse, many people share a
// pin by chance, and so do its neighbours; a default or saved pin stands alone.
func capPins(spots []spot, sites []point) {
	busiest := make([]int, len(sites))
	for i := range spots {
		busiest[spots[i].site] = max(busiest[spots[i].site], spots[i].crowd())
	}
	around := make([]int, len(sites)) // the second busiest neighbour, so that two default pins side by side are both capped
	repeated := func(id int32) bool { return busiest[id] > 1 }
	newStripIndex(sites, pinReach).sweep(repeated, func(id int32, near []neighbour) {
		first, second := 0, 0
		for _, other := range near {
			if crowd := busiest[other.id]; other.id != id {
				first, second = max(first, crowd), max(second, min(first, crowd))
			}
		}
		around[id] = second
	})
	for i := range spots {
		spots[i].setWeight(around[spots[i].site])
	}
}

// setWeight sets the spot's weight, given how busy the pins around it are.
func (s *spot) setWeight(around int) {
	crowd := min(s.unknown, 1) + s.voters
	if around >= crowdedPin && s.unknown > 0 {
		crowd, s.weights[0] = s.crowd(), float32(s.unknown) // Unknown sorts first
	}
	s.setAside = s.voters > defaultRatio*max(around, 1)
	if plausible := max(plausibleRatio*around, 1); s.crowd() > defaultRatio*max(around, 1) {
		s.scale = min(1, float64(max(around, 1))/float64(crowd))
	} else if crowd > plausible {
		s.scale = float64(plausible) / float64(crowd)
	}
	for _, weight := range s.weights {
		s.weight += float64(weight) * s.scale
	}
}

// weighSites moves each site to its spots' centre of weight.
func weighSites(spots []spot, positions []point) []site {
	sites := make([]site, len(positions))
	for i := range spots {
		s, total := &spots[i], &sites[spots[i].site]
		total.weight += s.weight
		share := s.weight / total.weight
		total.x += (s.x - total.x) * share
		total.y += (s.y - total.y) * share
	}
	return sites
}
