package calibrate

import (
	"fmt"
	"slices"
)

// Promise is what a policy's cuts certify. Each bound holds with the stated confidence on its own.
type Promise struct {
	Target     float64 `json:"target"`
	Confidence float64 `json:"confidence"`
	// LowerBound is the certified precision of the automatic rows as a pool, or 0 if no row is automatic.
	LowerBound float64 `json:"lower_bound"`

	Rows      int `json:"rows"`       // calibration rows
	Units     int `json:"units"`      // independent trials among them
	AutoRows  int `json:"auto_rows"`  // calibration rows that the cuts accept
	AutoWrong int `json:"auto_wrong"` // and how many of those are wrong
	// RowsNeeded is about how many independent calibration rows it would take, when no row is automatic.
	// It is 0 if more rows would not help, since the model is not precise enough.
	RowsNeeded int `json:"rows_needed,omitempty"`

	Classes []ClassPromise  `json:"classes,omitempty"` // in the task's order
	Recall  []RecallPromise `json:"recall,omitempty"`
	Stages  []StagePromise  `json:"stages,omitempty"`
	// Shortfalls says in plain words which targets could not be met, and what it would take.
	Shortfalls []string `json:"shortfalls,omitempty"`
}

// Standing is how far a class's automatic rows are vouched for.
type Standing string

// The standings.
const (
	Certified Standing = "certified" // by its own rows
	Pooled    Standing = "pooled"    // only as part of the pool
	Review    Standing = "review"    // never automatic
)

// ClassPromise is the promise for the rows that are automatically given one label.
type ClassPromise struct {
	Label      string   `json:"label"`
	Standing   Standing `json:"standing"`
	Target     float64  `json:"target"`
	Threshold  float64  `json:"threshold"` // the least confidence of an automatic row; 1 if there can be none
	LowerBound float64  `json:"lower_bound"`
}

// RecallPromise bounds the share of a label's rows that are not automatically sent elsewhere.
type RecallPromise struct {
	Label      string  `json:"label"`
	Target     float64 `json:"target"`
	LowerBound float64 `json:"lower_bound"`
	Rows       int     `json:"rows"` // independent calibration rows with the label
	// RowsNeeded is set when Rows is too few. The promise is then kept by sending no row elsewhere automatically.
	RowsNeeded int `json:"rows_needed,omitempty"`
}

// StagePromise is the promise for the rows that are decided at least down to an upper stage.
type StagePromise struct {
	Stage      string  `json:"stage"`
	Coverage   float64 `json:"coverage"`
	LowerBound float64 `json:"lower_bound"`
}

// describe completes the promise from what the cuts do to the calibration rows.
func (p *Policy) describe(promise *Promise, rows []verdict) {
	var all trials
	pools, classes := make([]trials, len(p.Pools)), make([]trials, len(p.Task.Classes))
	for _, row := range rows {
		all.add(row.unit, row.wrong)
		if !p.isAuto(row.assessed) {
			continue
		}
		pools[p.poolOf(row.labels)].add(row.unit, row.wrong)
		for _, label := range row.labels {
			classes[label].add(row.unit, !slices.Contains(row.truth, label))
		}
	}
	promise.Rows, promise.Units = len(rows), len(all.units)
	for _, pool := range pools {
		if pool.all.rows > 0 && (promise.AutoRows == 0 || pool.lowerBound() < promise.LowerBound) {
			promise.LowerBound = pool.lowerBound()
		}
		promise.AutoRows += pool.all.rows
		promise.AutoWrong += pool.all.wrong
	}
	for class := range classes {
		promise.Classes = append(promise.Classes, p.classPromise(class, &classes[class]))
	}
	p.explainShortfalls(promise, rows)
}

func (p *Policy) classPromise(class int, own *trials) ClassPromise {
	pool := p.Pools[p.PoolOf[class]]
	promise := ClassPromise{
		Label: p.Task.Classes[class], Standing: Pooled, Target: pool.Target,
		Threshold: sigmoid(pool.Cut - p.Offsets[class]), LowerBound: own.lowerBound(),
	}
	switch {
	case p.ReviewOnly[class] || pool.Cut == never:
		promise.Standing, promise.Threshold = Review, 1
	case own.certifies(pool.Target):
		promise.Standing = Certified
	}
	return promise
}

func (p *Policy) explainShortfalls(promise *Promise, rows []verdict) {
	for _, recall := range promise.Recall {
		if recall.RowsNeeded > 0 {
			promise.Shortfalls = append(promise.Shortfalls, fmt.Sprintf(
				"Promising %s recall for %q takes %d independent calibration rows of it, and there are %d: "+
					"every row that would be sent elsewhere goes to review.",
				percent(recall.Target), recall.Label, recall.RowsNeeded, recall.Rows))
		}
	}
	for i, pool := range p.Pools {
		if pool.Cut != never || !slices.Contains(p.PoolOf, i) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(rows), func(row verdict) bool {
			return p.poolOf(row.labels) != i || !p.eligible(row.assessed)
		})
		if len(own) == 0 && len(promise.Shortfalls) > 0 && i == 0 {
			continue // the guards hold them all, as was said above
		}
		needed := unitsNeeded(own, promise.Units, pool.Target)
		if promise.AutoRows == 0 {
			promise.RowsNeeded = max(promise.RowsNeeded, needed)
		}
		promise.Shortfalls = append(promise.Shortfalls, shortfall(pool, len(p.Pools) > 1, needed, promise.Units))
	}
}

func shortfall(pool Pool, hasOtherPools bool, needed, have int) string {
	who := "Every row goes"
	if pool.Name != "" {
		who = fmt.Sprintf("Rows predicted as %q go", pool.Name)
	} else if hasOtherPools {
		who = "Classes with no target of their own go"
	}
	if needed == 0 {
		return fmt.Sprintf("%s to review: even the surest calibration rows are not %s right. "+
			"Ask for a lower precision, or train on more or cleaner labels.", who, percent(pool.Target))
	}
	return fmt.Sprintf("%s to review: promising %s precision would take about %d independent calibration rows, "+
		"and there are %d. Label more rows, or ask for a lower precision.", who, percent(pool.Target), needed, have)
}

func percent(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }
