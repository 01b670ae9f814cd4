package calibrate

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/models/metrics"
)

// verdict is an assessed row whose truth is known.
type verdict struct {
	assessed
	truth []int32
	unit  uint64
	wrong bool
}

func (p *Policy) judge(rows []Judged) []verdict {
	verdicts := make([]verdict, len(rows))
	for i, row := range rows {
		answer := p.assess(row.Evidence, nil)
		verdicts[i] = verdict{answer, row.Truth, row.Unit, !metrics.SameLabels(answer.labels, row.Truth)}
	}
	return verdicts
}

// Certify sets the policy's cuts, and returns what they promise for rows like the calibration rows.
// Neither the classifier nor Tune may have seen those.
func (p *Policy) Certify(calibration []Judged) Promise {
	rows := p.judge(calibration)
	promise := Promise{Target: p.Targets.Precision, Confidence: Level}
	p.Guards = nil
	for _, name := range sortedNames(p.Targets.Recall) {
		guard, recall := newGuard(p.Task, name, p.Targets.Recall[name], rows)
		p.Guards, promise.Recall = append(p.Guards, guard), append(promise.Recall, recall)
	}
	p.formPools()
	candidates := make([][]candidate, len(p.Pools))
	for _, row := range rows {
		if p.eligible(row.assessed) {
			pool := p.poolOf(row.labels)
			candidates[pool] = append(candidates[pool], candidate{row.score, row.confidence, row.unit, row.wrong})
		}
	}
	for i := range p.Pools {
		pool := &p.Pools[i]
		pool.Cut = loosestCut(candidates[i], pool.Target, floorFor(pool.Target), p.Slip)
	}
	promise.Stages = p.certifyStages(rows)
	p.describe(&promise, rows)
	return promise
}

// formPools gives each name with a precision target a pool of its own. The other classes share the first.
func (p *Policy) formPools() {
	names := sortedNames(p.Targets.ClassPrecision)
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(p.Targets.ClassPrecision[a], p.Targets.ClassPrecision[b])
	})
	p.Pools = []Pool{{Target: p.Targets.Precision}}
	p.PoolOf = make([]int, len(p.Task.Classes))
	for _, name := range names {
		for _, class := range p.Task.ClassesUnder(name) {
			p.PoolOf[class] = len(p.Pools)
		}
		p.Pools = append(p.Pools, Pool{Name: name, Target: p.Targets.ClassPrecision[name]})
	}
}

// Recalibrate returns a new policy for other targets or newer data, from rows that the classifier has not seen.
// Its answers are those of p. While rows are scarce, all of them certify and confidence stays as it was learned;
// when they are plenty, a quarter of them first learn it afresh.
func (p *Policy) Recalibrate(targets Targets, fresh []Judged) (*Policy, Promise, error) {
	const plenty = 4000
	if err := targets.Check(p.Task); err != nil {
		return nil, Promise{}, err
	}
	next := *p
	next.Targets = targets
	if tuning, rest := splitFold(fresh, 0, 4); countUnits(fresh) >= plenty && hasRowsForEveryTarget(&next, rest) {
		next.learn(tuning)
		fresh = rest
	}
	promise := next.Certify(fresh)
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
