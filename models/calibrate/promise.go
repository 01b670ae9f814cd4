package calibrate

import "slices"

// Promise is what a policy's cuts certify. Each bound holds with the stated confidence on its own.
type Promise struct {
	Target     float64 `json:"target"`
	Confidence float64 `json:"confidence"`
	// LowerBound is the certified precision of the automatic rows as a pool, or 0 if no row is automatic.
	LowerBound float64 `json:"lower_bound"`
	// CrossFitted says that the bounds are not exact: they come from models that each lacked a part of the rows.
	CrossFitted bool `json:"cross_fitted,omitempty"`
	// Since is set if the rows from this time on were clearly worse than older ones, and so certified alone.
	Since int64 `json:"since,omitempty"`

	Rows      int `json:"rows"`       // calibration rows
	Units     int `json:"units"`      // independent trials among them
	AutoRows  int `json:"auto_rows"`  // calibration rows that the cuts accept
	AutoWrong int `json:"auto_wrong"` // and how many of those are wrong
	// RowsNeeded is about how many independent calibration rows it would take, when no row is automatic.
	// It is 0 if more rows would not help, since the model is not precise enough.
	RowsNeeded int `json:"rows_needed,omitempty"`
	// TableRowsNeeded is about how many rows the whole table would need to have for that.
	TableRowsNeeded int `json:"table_rows_needed,omitempty"`
	// WithinReach is a lower target that these rows do certify, when no row is automatic.
	WithinReach *Reach `json:"within_reach,omitempty"`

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
func (c *certifier) describe(promise *Promise) {
	var all trials
	pools, classes := c.copiesByPool(), make([]trials, len(c.Task.Classes))
	for _, outcome := range c.copies {
		for _, label := range outcome.labels {
			classes[label].addCopies(outcome.rows, !slices.Contains(outcome.truth, label))
		}
	}
	for _, row := range c.rows {
		all.add(row.unit, row.wrong)
		if !c.isAuto(row.assessed) {
			continue
		}
		pools[c.poolOf(row.labels)].add(row.unit, row.wrong)
		for _, label := range row.labels {
			classes[label].add(row.unit, !slices.Contains(row.truth, label))
		}
	}
	promise.Rows, promise.Units = len(c.calibration), len(all.units)
	for i, pool := range pools {
		if bound := pool.promised(c.test(c.Pools[i].Target)); pool.all.rows > 0 && (promise.AutoRows == 0 || bound < promise.LowerBound) {
			promise.LowerBound = bound
		}
		promise.AutoRows += pool.all.rows
		promise.AutoWrong += pool.all.wrong
	}
	for class := range classes {
		promise.Classes = append(promise.Classes, c.classPromise(class, &classes[class]))
	}
}

func (c *certifier) classPromise(class int, own *trials) ClassPromise {
	pool := c.Pools[c.PoolOf[class]]
	promise := ClassPromise{
		Label: c.Task.Classes[class], Standing: Pooled, Target: pool.Target,
		Threshold: sigmoid(pool.Cut - c.Offsets[class]), LowerBound: own.lowerBound(c.risk),
	}
	switch {
	case c.ReviewOnly[class] || pool.Cut == never:
		promise.Standing, promise.Threshold = Review, 1
	case own.pass(c.test(pool.Target)):
		promise.Standing = Certified
	}
	return promise
}
