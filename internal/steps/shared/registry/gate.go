package registry

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/metrics"
)

// Pairing is how two versions did on the same rows.
type Pairing struct {
	Obstacles []string // sentences: why the new version cannot take the other's place, however well it does
	Rows      []Paired
	Unscored  []Unscored
	Promise   float64 // the current version's
	// OtherPromise says that the new version has other targets, or promises them only for the newest rows.
	OtherPromise bool
	Feedback     bool // as in PromoteInput
}

// Unscored is whether each version automates a row that counts only for coverage: a repeat, or one with no label.
type Unscored struct{ New, Current bool }

// Paired is one row that neither version has learned from.
type Paired struct {
	Truth        string // equal for equal answers, as is Answer.Given
	New, Current Answer
}

// Answer is one version's on one row.
type Answer struct {
	Given   string
	Quality float64 // the F1 of its labels, from 0 to 1; with one label a row, whether it is right
	Auto    bool
}

// Comparison is the figures on which the gate decided.
type Comparison struct {
	Rows         int        `json:"rows"`
	Quality      Difference `json:"quality"`
	Coverage     Difference `json:"coverage"`
	CoverageRows int        `json:"coverage_rows"` // Rows, and those with no label or with a text that is among them
}

// Difference compares two means over the same rows. Low and High bound New - Current with 95% confidence.
type Difference struct {
	New     float64 `json:"new"`
	Current float64 `json:"current"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

func unmetFloors(gate job.Gate, version store.Version) (reasons []string) {
	for _, name := range slices.Sorted(maps.Keys(gate.AtLeast)) {
		if value, known := version.Metrics[name]; !known {
			reasons = append(reasons, fmt.Sprintf("It has no metric %q, which gate.at_least names.", name))
		} else if value < gate.AtLeast[name] {
			reasons = append(reasons, fmt.Sprintf("Its %s is %.3f; the gate asks for %g.", name, value, gate.AtLeast[name]))
		}
	}
	return reasons
}

// judge returns the reasons to keep the current version.
func judge(gate job.Gate, pairing Pairing) (*Comparison, []string) {
	rows, reasons := pairing.Rows, pairing.Obstacles
	if len(rows) == 0 && len(reasons) > 0 {
		return nil, reasons
	} else if len(rows) < gate.Rows {
		return nil, append(reasons, fmt.Sprintf("Too few rows are new to both versions to compare them: %d, "+
			"where gate.rows asks for %d.", len(rows), gate.Rows))
	}
	c := pairing.Compare()
	if c.Quality.fallsShort(gate.Margin) {
		reasons = append(reasons, c.Quality.describe("quality", "gate.margin", gate.Margin))
	}
	// After drift the current version still covers many rows, wrongly. That must not shut out a version that is better.
	if outdated := c.Quality.Low > 0 && breaksPromise(pairing); !outdated {
		reasons = append(reasons, c.coverageLost(gate.CoverageMargin, pairing.Feedback)...)
	}
	// Scrambled labels make both versions look equally bad, so the comparison alone would let the new one pass.
	if !beatsChance(rows) {
		reasons = append(reasons, "Its answers agree with the labels no more than chance would; the labels may be scrambled.")
	}
	return c, reasons
}

// judgeCoverage returns the reason, if there is one, to keep a current version that keeps the same promise on more rows.
func judgeCoverage(pairing Pairing) (*Comparison, []string) {
	gate := job.DefaultGate()
	if len(pairing.Rows) < gate.Rows {
		return nil, nil
	}
	c := pairing.Compare()
	if len(pairing.Obstacles) > 0 || pairing.OtherPromise || breaksPromise(pairing) {
		return c, nil
	}
	return c, c.coverageLost(gate.CoverageMargin, pairing.Feedback)
}

// Compare returns the two versions' figures. There must be a row.
func (p Pairing) Compare() *Comparison {
	var quality, coverage []outcomes
	for _, row := range p.Rows {
		quality = append(quality, outcomes{row.New.Quality, row.Current.Quality})
		coverage = append(coverage, outcomes{metrics.Indicator(row.New.Auto), metrics.Indicator(row.Current.Auto)})
	}
	for _, row := range p.Unscored {
		coverage = append(coverage, outcomes{metrics.Indicator(row.New), metrics.Indicator(row.Current)})
	}
	return &Comparison{Rows: len(quality), Quality: compare(quality), Coverage: compare(coverage), CoverageRows: len(coverage)}
}

// coverageLost returns a reason if coverage falls by more than the margin. Feedback is judged on the same small sample
// night after night, where sooner or later a fall would be understated, so its whole interval must be within the margin.
func (c *Comparison) coverageLost(margin float64, feedback bool) []string {
	const what, key = "coverage at the promise", "gate.coverage_margin"
	switch d := c.Coverage; {
	case d.fallsShort(margin):
		return []string{d.describe(what, key, margin)}
	case feedback && d.New < d.Current && d.Low < -margin:
		doubt := fmt.Sprintf(" On %s rows, a larger fall cannot be ruled out.", report.Count(c.CoverageRows))
		return []string{d.describe(what, key, margin) + doubt}
	}
	return nil
}

// Standard errors that a difference must reach: to lie outside its 95% interval, and to be no luck in years of nights.
const (
	significant = 1.96
	beyondLuck  = 3.5
)

// outcomes are both versions' on one row.
type outcomes struct{ new, current float64 }

func compare(rows []outcomes) Difference {
	var d Difference
	gains, n := make([]float64, len(rows)), float64(len(rows))
	for i, row := range rows {
		d.New, d.Current, gains[i] = d.New+row.new, d.Current+row.current, row.new-row.current
	}
	gain, spread := stat.PopMeanStdDev(gains, nil)
	reach := significant * spread / math.Sqrt(n)
	return Difference{New: d.New / n, Current: d.Current / n, Low: gain - reach, High: gain + reach}
}

func (d Difference) fallsShort(margin float64) bool {
	const rounding = 1e-9
	return d.Current-d.New > margin+rounding
}

func (d Difference) describe(what, key string, margin float64) string {
	return fmt.Sprintf("Its %s is %s against the current version's %s; %s allows it to be %g lower.",
		what, report.Percent(d.New), report.Percent(d.Current), key, margin)
}

// breaksPromise reports whether the current version's automatic rows are clearly right less often than it promised.
func breaksPromise(pairing Pairing) bool {
	var auto, right float64
	for _, row := range pairing.Rows {
		auto += metrics.Indicator(row.Current.Auto)
		right += metrics.Indicator(row.Current.Auto && row.Current.Given == row.Truth)
	}
	return auto > 0 && metrics.IntervalOf(right/auto, auto).High < pairing.Promise
}

// beatsChance compares the new version's right answers with those that it would have if the labels were dealt at random.
func beatsChance(rows []Paired) bool {
	counts := map[string]float64{}
	for _, row := range rows {
		counts[row.Truth]++
	}
	var right, expected, variance float64
	for _, row := range rows {
		luck := counts[row.New.Given] / float64(len(rows))
		right, expected, variance = right+metrics.Indicator(row.New.Given == row.Truth), expected+luck, variance+luck*(1-luck)
	}
	return right-expected > beyondLuck*math.Sqrt(variance)
}
