package metrics

import (
	"maps"
	"slices"
)

// Summary is the figures of all rows together. A row is right when its whole set of labels is.
type Summary struct {
	Rows          int     `json:"rows"`
	Accuracy      float64 `json:"accuracy"`
	MacroF1       float64 `json:"macro_f1"`
	MicroF1       float64 `json:"micro_f1"`
	Coverage      float64 `json:"coverage"`       // the share of rows that are automatic
	AutoPrecision float64 `json:"auto_precision"` // the share of automatic rows that are right
	// SuggestionHitRate is the share of rows for review whose true labels are all among the suggestions.
	SuggestionHitRate float64 `json:"suggestion_hit_rate"`

	AutoRows  int       `json:"auto_rows"`
	Intervals Intervals `json:"intervals"`
}

// Class is the figures of one label.
type Class struct {
	Label     string  `json:"label"`
	Rows      int     `json:"rows"`      // that truly have the label
	Predicted int     `json:"predicted"` // rows that were given it
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`

	Auto          int     `json:"auto"`     // rows that were given it automatically
	Coverage      float64 `json:"coverage"` // Auto as a share of Predicted
	AutoPrecision float64 `json:"auto_precision"`
	SentAstray    int     `json:"sent_astray"` // its rows that were automatically sent elsewhere
}

// Result is all that a tally knows.
type Result struct {
	Summary     Summary      `json:"metrics"`
	Classes     []Class      `json:"classes"`
	Confusions  []Confusion  `json:"confusions"`
	Reliability []Bin        `json:"reliability"`
	Curve       []CurvePoint `json:"curve"`
	By          Segments     `json:"by,omitempty"`
	Merges      []Merge      `json:"merges,omitempty"`
}

// Result returns the figures of all rows and of each label, with the ten most confused pairs.
func (t *Tally) Result() Result {
	return Result{Summary: t.Summary(), Classes: t.Classes(), Confusions: t.Confusions(10), Reliability: t.Reliability(), Curve: t.Curve()}
}

// Summary returns the figures of the rows added so far.
func (c *counts) Summary() Summary {
	var all labelCounts
	var f1Sum float64
	occurring := 0
	for _, label := range slices.Sorted(maps.Keys(c.labels)) { // so that the sum is the same each time
		own := c.labels[label]
		all.truth += own.truth
		all.predicted += own.predicted
		all.right += own.right
		f1Sum += own.f1()
		occurring += count(own.truth > 0)
	}
	return Summary{
		Rows:              c.rows,
		Accuracy:          share(c.right, c.rows),
		MacroF1:           f1Sum / float64(max(occurring, 1)),
		MicroF1:           all.f1(),
		Coverage:          share(c.auto, c.rows),
		AutoPrecision:     share(c.autoRight, c.auto),
		SuggestionHitRate: share(c.suggested, c.rows-c.auto),
		AutoRows:          c.auto,
	}.OfUnits(c.rows)
}

// Classes returns one entry per label, in the order of their indices.
func (t *Tally) Classes() []Class {
	classes := make([]Class, len(t.names))
	for i := range classes {
		counts := t.labels[int32(i)]
		classes[i] = Class{
			Label:         t.names[i],
			Rows:          counts.truth,
			Predicted:     counts.predicted,
			Precision:     share(counts.right, counts.predicted),
			Recall:        share(counts.right, counts.truth),
			F1:            counts.f1(),
			Auto:          counts.auto,
			Coverage:      share(counts.auto, counts.predicted),
			AutoPrecision: share(counts.autoRight, counts.auto),
			SentAstray:    counts.sentAstray,
		}
	}
	return classes
}

func (c labelCounts) f1() float64 { return F1(c.right, c.predicted, c.truth) }

// F1 is the harmonic mean of precision (right / predicted) and recall (right / truth).
func F1(right, predicted, truth int) float64 { return share(2*right, predicted+truth) }
