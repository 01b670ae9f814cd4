package calibrate

import "slices"

// Recalibrate returns a new policy for other targets or newer data, from rows that the classifier has not seen.
// Its answers are those of p. While rows are scarce, all of them certify and confidence stays as it was learned;
// when they are plenty, a quarter of them first learn it afresh.
func (p *Policy) Recalibrate(targets Targets, fresh []Judged, table Table) (*Policy, Promise, error) {
	const plenty = 4000
	if err := targets.Check(p.Task); err != nil {
		return nil, Promise{}, err
	}
	next := *p
	next.Targets = targets
	next.reviewNamedClasses()
	if tuning, rest := splitFold(fresh, 0, 4); countUnits(trialsAmong(fresh)) >= plenty && hasRowsForEveryTarget(&next, rest) {
		next.learn(tuning)
		fresh = rest
	}
	promise := next.Certify(fresh, table)
	return &next, promise, nil
}

// hasRowsForEveryTarget reports whether each class with a target of its own has rows to spare.
func hasRowsForEveryTarget(p *Policy, rows []Judged) bool {
	for _, targets := range []map[string]float64{p.Targets.ClassPrecision, p.Targets.Recall} {
		for name, target := range targets {
			guard := Guard{Classes: p.Task.ClassesUnder(name)}
			own := slices.DeleteFunc(slices.Clone(rows), func(row Judged) bool { return !guard.covers(row.Truth) })
			if countUnits(own) < 3*RowsNeeded(target) {
				return false
			}
		}
	}
	return true
}

func countUnits(rows []Judged) int {
	units := map[uint64]bool{}
	for _, row := range rows {
		units[row.Unit] = true
	}
	return len(units)
}

// foldOf spreads units over folds. Units are mixed again, since their hash may also have chosen the rows' roles.
func foldOf(unit uint64, folds int) int {
	return int((unit * 0x9E3779B97F4A7C15 >> 33) % uint64(folds))
}

func splitFold(rows []Judged, fold, folds int) (inside, outside []Judged) {
	for _, row := range rows {
		if foldOf(row.Unit, folds) == fold {
			inside = append(inside, row)
		} else {
			outside = append(outside, row)
		}
	}
	return inside, outside
}
