package train

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/models/classifier"
)

// Role is what a row is used for.
type Role int

// The roles.
const (
	Fit         Role = iota // trains the models
	Tuning                  // chooses between them
	Calibration             // sets the thresholds and gives the figures; no model sees it
	roleCount
)

// Of every ten units, one tunes and one calibrates.
const heldOutOneIn = 10

// RoleOf returns the role that a unit has in a table with no time column, whatever the seed or the other rows.
func RoleOf(unit uint64) Role {
	switch mix(unit) % heldOutOneIn {
	case 0:
		return Calibration
	case 1:
		return Tuning
	default:
		return Fit
	}
}

// placed is an example with its unit settled, and its place in the shuffle.
type placed struct {
	*datasets.Example
	order uint64
}

// placer numbers identical rows, so that they scatter in the shuffle and blank ones split by row. It counts only the
// rows that repeat, by their content's hash. Each pass over a snapshot takes a fresh copy.
// Identical rows are interchangeable, so their order is of no account.
type placer map[uint64]uint32

// newPlacer sorts the hashes of all rows, to find those that repeat.
func newPlacer(hashes []uint64) placer {
	slices.Sort(hashes)
	p := placer{}
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			p[hashes[i]] = 0
		}
	}
	return p
}

func (p placer) place(example *datasets.Example) placed {
	hash := contentHash(example)
	earlier, repeats := p[hash]
	if repeats {
		p[hash]++
	}
	order := mix(hash + uint64(earlier+1))
	if example.Unit == 0 {
		example.Unit = order
	}
	return placed{Example: example, order: order}
}

// roles gives each unit its role.
type roles struct {
	// With a time column, units are ranked by their first row, and those from each cut on are held out.
	first                       map[uint64]int64
	tuningFrom, calibrationFrom moment
	mustFit                     map[uint64]bool
}

// moment orders units by time, and those of one date at random.
type moment struct {
	time int64
	tie  uint64
}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.time, other.time), cmp.Compare(m.tie, other.tie))
}

// scan visits every row of a snapshot.
type scan func(visit func(placed)) error

func assignRoles(rows scan, census *census, byTime bool) (*roles, error) {
	r := &roles{mustFit: map[uint64]bool{}}
	var units []uint64 // of the rows that have a time
	if byTime {
		r.first = map[uint64]int64{}
	}
	err := rows(func(row placed) {
		if row.FitOnly {
			r.mustFit[row.Unit] = true // Its duplicates could not be held out either.
		} else if byTime {
			units = append(units, row.Unit)
			if first, seen := r.first[row.Unit]; !seen || row.Time < first {
				r.first[row.Unit] = row.Time
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if len(units) > 0 {
		moments := make([]moment, len(units))
		for i, unit := range units {
			moments[i] = r.momentOf(unit)
		}
		slices.SortFunc(moments, moment.compare)
		last, share := len(moments)-1, len(moments)/heldOutOneIn
		r.tuningFrom, r.calibrationFrom = moments[last-2*share], moments[last-share]
	}
	return r, r.rescueRareClasses(rows, census)
}

func (r *roles) momentOf(unit uint64) moment { return moment{time: r.first[unit], tie: mix(unit)} }

func (r *roles) of(unit uint64) Role {
	switch {
	case r.mustFit[unit]:
		return Fit
	case r.first == nil:
		return RoleOf(unit)
	case r.momentOf(unit).compare(r.calibrationFrom) > 0:
		return Calibration
	case r.momentOf(unit).compare(r.tuningFrom) > 0:
		return Tuning
	default:
		return Fit
	}
}

// rescueRareClasses gives a class that would have no fit row all of its rows.
func (r *roles) rescueRareClasses(rows scan, census *census) error {
	fitted, heldOut := map[string]bool{}, map[string][]uint64{}
	err := rows(func(row placed) {
		role := r.of(row.Unit)
		for _, path := range census.pathsOf(row.Labels) {
			switch key := classifier.PathKey(path...); {
			case fitted[key]:
			case role == Fit:
				fitted[key] = true
				delete(heldOut, key)
			default:
				heldOut[key] = append(heldOut[key], row.Unit)
			}
		}
	})
	for _, units := range heldOut {
		for _, unit := range units {
			r.mustFit[unit] = true
		}
	}
	return err
}
