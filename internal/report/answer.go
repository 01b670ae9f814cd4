package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Answer says in plain words what a classifier promises, given the certified precision of all its automatic rows.
// If there is a test table and it misses the promise, that comes first.
func Answer(promise calibrate.Promise, promised float64, summary metrics.Summary, test *metrics.Result) string {
	switch {
	case summary.Rows == 0 && promised == 0:
		return "No row was held out, so nothing is measured or promised: every row goes to a person, with suggestions."
	case promised == 0:
		return fmt.Sprintf("Nothing can be promised yet, so every row goes to a person, with suggestions. "+
			"The model's first answer is right for %s.",
			Measured(summary.Accuracy, summary.Intervals.Accuracy, summary.Rows, "held-out rows"))
	}
	answer := fmt.Sprintf("%s need no person, and at least %s of those are right, with %.0f%% confidence.",
		Measured(summary.Coverage, summary.Intervals.Coverage, summary.Rows, "held-out rows"), AtLeast(promised), 100*calibrate.Level)
	if test != nil {
		if missed, _ := Missed("the test table", promise, promised, *test); missed != "" {
			return missed + " On the training table, " + answer
		}
	}
	return answer
}

// Missed says how a model's results on a table fall short of its promises, or returns "". They are broken if the
// shortfall is more than chance explains.
func Missed(table string, promise calibrate.Promise, promised float64, result metrics.Result) (sentence string, broken bool) {
	var misses []string
	if s := result.Summary; s.AutoRows > 0 && s.AutoPrecision < promised {
		broken = s.Intervals.AutoPrecision.High < promised
		misses = append(misses, fmt.Sprintf("%s are right, where at least %s was promised",
			Measured(s.AutoPrecision, s.Intervals.AutoPrecision, s.AutoRows, "automatic rows"), AtLeast(promised)))
	}
	for _, recall := range promise.Recall {
		at := slices.IndexFunc(result.Classes, func(class metrics.Class) bool { return strings.EqualFold(class.Label, recall.Label) })
		if at < 0 || result.Classes[at].Rows == 0 {
			continue
		}
		class := result.Classes[at]
		if kept := 1 - float64(class.SentAstray)/float64(class.Rows); kept < recall.LowerBound {
			interval := metrics.IntervalOf(kept, float64(class.Rows))
			broken = broken || interval.High < recall.LowerBound
			misses = append(misses, fmt.Sprintf("%s are not sent elsewhere, where at least %s was promised",
				Measured(kept, interval, class.Rows, fmt.Sprintf("rows of %q", class.Label)), AtLeast(recall.LowerBound)))
		}
	}
	switch {
	case broken:
		return fmt.Sprintf("The promise is broken on %s: %s. Its rows are unlike those that set the thresholds; "+
			"set new ones from such rows with sluice calibrate.", table, strings.Join(misses, "; ")), true
	case len(misses) > 0:
		return fmt.Sprintf("The promise is missed on %s, by no more than chance explains: %s.", table, strings.Join(misses, "; ")), false
	}
	return "", false
}

// fewRows are too few to give a share as one figure.
const fewRows = 30

// Measured gives a share with its number of rows and its 95% interval: "87.3% (84.4% to 89.9%) of 600 rows".
// Of a few rows it gives the interval alone.
func Measured(share float64, interval metrics.Interval, rows int, what string) string {
	if rows < fewRows {
		return fmt.Sprintf("%s of only %d %s", Range(interval), rows, what)
	}
	return fmt.Sprintf("%s (%s) of %s %s", Percent(share), Range(interval), Count(rows), what)
}

// Range formats an interval, rounded outwards.
func Range(interval metrics.Interval) string {
	return AtLeast(interval.Low) + " to " + Percent(math.Ceil(interval.High*1000-1e-6)/1000)
}

// keyShare is a share as a key figure.
func keyShare(label string, share float64, interval metrics.Interval, rows int, what string) KeyFigure {
	switch {
	case rows == 0:
		return KeyFigure{label, "–", "there are no " + what}
	case rows < fewRows:
		span := fmt.Sprintf("%.0f–%.0f%%", math.Floor(100*interval.Low), math.Ceil(100*interval.High))
		return KeyFigure{label, span, fmt.Sprintf("of only %d %s", rows, what)}
	}
	unbroken := strings.ReplaceAll(Range(interval), " ", "\u00a0")
	return KeyFigure{label, Percent(share), fmt.Sprintf("of %s %s; %s", Count(rows), what, unbroken)}
}
