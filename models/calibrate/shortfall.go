package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A table with fewer than CrossFitBelow independent rows is cross-fitted. Of a larger one, a row in HeldOutOneIn calibrates.
const (
	CrossFitBelow = 5000
	HeldOutOneIn  = 10
)

// Reach is a precision that can be promised, and the share of rows that would then be automatic.
type Reach struct {
	Precision float64 `json:"precision"`
	Coverage  float64 `json:"coverage"`
}

const everyRowGoes = "Every row goes"

// ShortfallsOfText returns the shortfalls for a model that decides its rows with no text under another promise.
func (p Promise) ShortfallsOfText() (shortfalls []string) {
	narrowed := strings.NewReplacer(everyRowGoes, "Rows with text go", "every row that", "every row with text that",
		"of rows would", "of the rows with text would", "Rows predicted as", "Rows with text that are predicted as",
		"of their own go to review", "of their own go to review if the row has text")
	for _, shortfall := range p.Shortfalls {
		shortfalls = append(shortfalls, narrowed.Replace(shortfall))
	}
	return shortfalls
}

// explainShortfalls says which targets could not be met, what they would take, and what is within reach now.
func (c *certifier) explainShortfalls(promise *Promise) {
	if promise.Units == 0 {
		promise.RowsNeeded = RowsNeeded(c.Targets.Precision)
		promise.Shortfalls = []string{fmt.Sprintf("Rows with text go to review: "+
			"promising %s precision takes at least %d independent held-out rows "+
			"with text, and there are none. Copies of a text, and the rows of a group, count as one.",
			percent(c.Targets.Precision), promise.RowsNeeded)}
		return
	}
	for _, recall := range promise.Recall {
		if recall.RowsNeeded > 0 {
			promise.Shortfalls = append(promise.Shortfalls, c.recallShortfall(recall, promise.Units))
		}
	}
	for i, pool := range c.Pools {
		if pool.Cut != never || !slices.Contains(c.PoolOf, i) {
			continue
		}
		isOutside := func(row verdict) bool { return c.poolOf(row.labels) != i || !c.eligible(row.assessed) }
		own := slices.DeleteFunc(slices.Clone(c.rows), isOutside)
		if len(own) == 0 && len(promise.Shortfalls) > 0 && i == 0 {
			continue // the guards hold them all, as was said above
		}
		needed := c.unitsNeeded(own, promise.Units, pool.Target)
		tableRows := c.tableRows(float64(needed)/float64(promise.Units), promise.Units)
		if promise.AutoRows == 0 {
			promise.RowsNeeded, promise.TableRowsNeeded = max(promise.RowsNeeded, needed), max(promise.TableRowsNeeded, tableRows)
		}
		promise.Shortfalls = append(promise.Shortfalls, c.precisionShortfall(pool, tableRows))
	}
	if promise.AutoRows == 0 {
		promise.WithinReach = c.withinReach()
	}
	if reach := promise.WithinReach; reach != nil {
		promise.Shortfalls = append(promise.Shortfalls, fmt.Sprintf("At %s, %.0f%% of rows would be automatic: "+
			"ask for it with --precision %g.",
			percent(reach.Precision), 100*reach.Coverage, reach.Precision))
	}
}

func (c *certifier) recallShortfall(recall RecallPromise, units int) string {
	sentence := fmt.Sprintf("Promising %s recall for %q takes %d independent held-out rows of it, and there are %d: "+
		"every row that would be sent elsewhere goes to review.", percent(recall.Target), recall.Label, recall.RowsNeeded, recall.Rows)
	if recall.Rows == 0 {
		return sentence
	}
	return sentence + fmt.Sprintf(" It would take a table of about %d rows; this one can show a recall of %s at most.",
		c.tableRows(float64(recall.RowsNeeded)/float64(recall.Rows), units),
		percent(math.Floor(100*math.Pow(c.risk, 1/float64(recall.Rows)))/100))
}

func (c *certifier) precisionShortfall(pool Pool, tableRows int) string {
	who := everyRowGoes
	if pool.Name != "" {
		who = fmt.Sprintf("Rows predicted as %q go", pool.Name)
	} else if len(c.Pools) > 1 {
		who = "Classes with no target of their own go"
	}
	if tableRows == 0 {
		return fmt.Sprintf("%s to review: even the surest held-out rows are not %s right. "+
			"Ask for a lower precision, or train on more or cleaner labels.", who, percent(pool.Target))
	}
	return fmt.Sprintf("%s to review: promising %s precision would take a table of about %d labelled rows, and this one has %d. "+
		"Label more rows, or ask for a lower precision.", who, percent(pool.Target), tableRows, c.table.Rows)
}

// tableRows returns the size of a table that has so many times the calibration units, rounded up to two digits.
func (c *certifier) tableRows(growth float64, units int) int {
	rows := growth * float64(max(c.table.Rows, 1))
	if anyCrossFitted(c.calibration) && growth*float64(units) >= CrossFitBelow {
		rows *= HeldOutOneIn
	}
	step := math.Pow(10, math.Floor(math.Log10(max(rows, 10)))-1)
	return int(step * math.Ceil(rows/step))
}

// withinReach returns the highest round precision at which a good share of the rows is automatic, or else any.
func (c *certifier) withinReach() (reach *Reach) {
	const goodShare = 0.25
	for _, precision := range []float64{0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6} {
		if precision >= c.Targets.Precision {
			continue
		}
		lower := *c.Policy
		lower.Targets.Precision = precision
		trial := lower.newCertifier(c.calibration, c.table)
		trial.certify()
		if coverage := trial.shareOf(lower.isAuto); coverage >= goodShare {
			return &Reach{precision, coverage}
		} else if coverage > 0 && reach == nil {
			reach = &Reach{precision, coverage}
		}
	}
	return reach
}

// unitsNeeded estimates how many units of calibration rows, of which there are now have, would certify the pool
// that own is in. It returns 0 if no number would.
func (c *certifier) unitsNeeded(own []verdict, have int, target float64) int {
	slices.SortStableFunc(own, func(a, b verdict) int { return cmp.Compare(b.score, a.score) })
	test, growth, learns := c.test(target), math.Inf(1), anyCrossFitted(c.calibration)
	var surest trials
	for i, row := range own {
		surest.add(row.unit, row.wrong)
		if tenth := max(len(own)/10, 1); (i+1)%tenth == 0 || i == len(own)-1 {
			growth = min(growth, growthNeeded(&surest, test, learns))
		}
	}
	if math.IsInf(growth, 1) {
		if len(surest.units) >= test.rowsNeeded() {
			return 0
		}
		// Too few rows to judge the model by: give the least that any model would need.
		growth = float64(test.rowsNeeded()) / float64(max(len(surest.units), 1))
	}
	// The test did fail, so an estimate that hindsight puts at or below today's rows would mislead.
	return max(int(math.Ceil(max(growth, 1.25)*float64(have))), test.rowsNeeded())
}

// growthNeeded returns by what factor the trials must grow to pass the test. If the model learns from the added rows
// too, its errors are taken to fall as learning curves usually do, with the cube root of the rows, for a while.
func growthNeeded(t *trials, test test, learns bool) float64 {
	const mostUnits, mostLearning = 1e6, 27
	right, wrong := t.counts()
	have := right + wrong
	for n := max(float64(test.rowsNeeded()), have); n < mostUnits; n *= 1.05 {
		failure := wrong / have
		if learns { // The surest rows of a small table may well have no error by luck.
			failure = (wrong + 1) / (have + 1) / math.Cbrt(min(n/have, mostLearning))
		}
		if test.passes(n*(1-failure), n*failure) {
			return n / have
		}
	}
	return math.Inf(1)
}

func percent(share float64) string { return fmt.Sprintf("%.6g%%", 100*share) }
