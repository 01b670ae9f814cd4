package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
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

// tenths is how many parts a table is cut into. One tunes and one calibrates, or else they make the folds.
const tenths = calibrate.HeldOutOneIn

// roles gives each unit its tenth of the table. It never looks at a label.
type roles struct {
	mustFit map[uint64]bool
	// So many tenths calibrate in a table that is not cross-fitted, and half as many tune, if there are enough.
	calibrating int
	// With a time column, units are ranked by their first row.
	first map[uint64]int64
	ends  []moment // of each tenth but the newest, from the newest back
}

// moment orders units by time, and those of one date at random.
type moment struct {
	time int64
	tie  uint64
}

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.time, other.time), cmp.Compare(m.tie, other.tie))
}

func assignRoles(rows []snapshots.UnitRow, byTime bool) *roles {
	r := &roles{mustFit: map[uint64]bool{}, calibrating: 1}
	if byTime {
		r.first = map[uint64]int64{}
	}
	for _, row := range rows {
		if row.Chosen {
			continue
		}
		if row.FitOnly {
			r.mustFit[row.Unit] = true // Its duplicates could not be held out either.
		} else if first, seen := r.first[row.Unit]; byTime && (!seen || row.Time < first) {
			r.first[row.Unit] = row.Time
		}
	}
	var moments []moment
	for _, row := range rows {
		if byTime && !row.FitOnly {
			moments = append(moments, r.momentOf(row.Unit))
		}
	}
	slices.SortFunc(moments, moment.compare)
	for tenth := 1; tenth < tenths && len(moments) > 0; tenth++ {
		r.ends = append(r.ends, moments[len(moments)-1-tenth*(len(moments)/tenths)])
	}
	return r
}

// fitChosen lets the units that have only chosen rows fit, and reports whether any row is chosen.
// In another unit, a chosen row goes where the others go, and is not judged.
func (r *roles) fitChosen(rows []snapshots.UnitRow) bool {
	alone := map[uint64]bool{}
	for _, row := range rows {
		if row.Chosen {
			alone[row.Unit] = true
		}
	}
	found := len(alone) > 0
	for _, row := range rows {
		if !row.Chosen {
			delete(alone, row.Unit)
		}
	}
	maps.Copy(r.mustFit, alone)
	return found
}

func (r *roles) momentOf(unit uint64) moment {
	return moment{time: r.first[unit], tie: snapshots.Mix(unit)}
}

// tenthOf counts from the newest tenth. With no time column it depends on neither the seed nor the other units.
func (r *roles) tenthOf(unit uint64) int {
	if r.first == nil {
		return int(snapshots.Mix(unit) % tenths)
	}
	at := r.momentOf(unit)
	if tenth := slices.IndexFunc(r.ends, func(end moment) bool { return at.compare(end) > 0 }); tenth >= 0 {
		return tenth
	}
	return tenths - 1
}

// calibrateOn holds out up to seven tenths for about so many rows to calibrate, but no more than a quarter of all rows.
func (r *roles) calibrateOn(wanted int, rows []snapshots.UnitRow) {
	const most = 7
	holdable := 0
	for _, row := range rows {
		holdable += int(metrics.Indicator(!r.mustFit[row.Unit]))
	}
	r.calibrating = min(max(tenths*min(wanted, len(rows)/4)/max(holdable, 1), 1), most)
}

// of returns a unit's role in a table that is not cross-fitted.
func (r *roles) of(unit uint64) Role {
	switch tenth := r.tenthOf(unit); {
	case r.mustFit[unit] || tenth >= r.calibrating+(r.calibrating+1)/2:
		return Fit
	case tenth >= r.calibrating:
		return Tuning
	default:
		return Calibration
	}
}
