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
	time  int64
	wrong bool
}

func (p *Policy) judge(rows []Judged) []verdict {
	verdicts := make([]verdict, len(rows))
	for i, row := range rows {
		answer := p.assess(row.Evidence, nil)
		verdicts[i] = verdict{answer, row.Truth, row.Unit, row.Time, !metrics.SameLabels(answer.labels, row.Truth)}
	}
	return verdicts
}

// Certify sets the policy's cuts, and returns what they promise for rows like the calibration rows.
// Unless those are cross-fitted, neither the classifier nor Tune may have seen them.
func (p *Policy) Certify(calibration []Judged, table Table) Promise {
	table.Rows = max(table.Rows, len(calibration))
	for since := int64(0); ; {
		c := p.newCertifier(calibration, table)
		promise := c.certify()
		later, drifted := c.clearlyWorse(cmp.Or(promise.LowerBound, promise.Target))
		if !drifted {
			promise.Since = since
			c.explainShortfalls(&promise)
			return promise
		}
		since = later
		calibration = slices.DeleteFunc(slices.Clone(calibration), func(row Judged) bool { return row.Time < since })
	}
}

// certifier sets one policy's cuts.
type certifier struct {
	*Policy
	calibration []Judged
	table       Table
	risk        float64
	rows        []verdict // the calibration rows that are trials
	repeats     []verdict // and the others
	copies      []copyOutcome
}

func (p *Policy) newCertifier(calibration []Judged, table Table) *certifier {
	c := &certifier{Policy: p, calibration: calibration, table: table, risk: riskOn(calibration), rows: p.judge(trialsAmong(calibration))}
	c.repeats = p.judge(slices.DeleteFunc(slices.Clone(calibration), func(row Judged) bool { return row.isTrial() }))
	p.formPools()
	p.Guards = nil
	for _, name := range sortedNames(p.Targets.Recall) {
		p.Guards = append(p.Guards, Guard{Name: name, Classes: p.Task.ClassesUnder(name)})
	}
	p.FewCopiesHeld = p.FewCopiesHeld || p.fewCopiesMislead(table)
	c.copies = p.judgeCopies(table, len(calibration))
	return c
}

func (c *certifier) test(target float64) test { return test{target, c.risk} }

func (c *certifier) certify() Promise {
	promise := Promise{Target: c.Targets.Precision, Confidence: Level, CrossFitted: anyCrossFitted(c.calibration)}
	for i := range c.Guards {
		promise.Recall = append(promise.Recall, c.certifyGuard(&c.Guards[i]))
	}
	candidates := make([][]candidate, len(c.Pools))
	for _, row := range c.rows {
		if c.eligible(row.assessed) {
			pool := c.poolOf(row.labels)
			candidates[pool] = append(candidates[pool], candidate{row.score, row.confidence, row.unit, row.wrong})
		}
	}
	for i, copies := range c.copiesByPool() {
		pool := &c.Pools[i]
		pool.Cut = loosestCut(candidates[i], copies, c.test(pool.Target), floorFor(pool.Target), c.ExcessError)
	}
	promise.Stages = c.certifyStages()
	c.describe(&promise)
	return promise
}

// copiesByPool returns for each pool the trials that hold only its copies.
func (c *certifier) copiesByPool() []trials {
	pools := make([]trials, len(c.Pools))
	for _, outcome := range c.copies {
		pools[c.poolOf(outcome.labels)].addCopies(outcome.rows, outcome.wrong())
	}
	return pools
}

// shareOf returns the share of the calibration rows, as they come, of which something holds.
func (c *certifier) shareOf(holds func(assessed) bool) float64 {
	count := 0.0
	for _, row := range slices.Concat(c.rows, c.repeats) {
		count += indicator(holds(row.assessed))
	}
	return count / float64(max(len(c.calibration), 1))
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

// Keeps reports whether some rows that are Uncovered would, if they were not, keep a promise by themselves.
func (p *Policy) Keeps(promise Promise, rows []Judged) bool {
	var auto trials
	for _, row := range p.judge(trialsAmong(rows)) {
		if row.Uncovered = false; p.isAuto(row.assessed) {
			auto.add(row.unit, row.wrong)
		}
	}
	return promise.LowerBound > 0 && auto.pass(test{promise.LowerBound, riskOn(rows)})
}
