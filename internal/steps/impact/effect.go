package impact

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/mixed"
)

// Change is the effect on some rows, for each unit of usage.
type Change struct {
	Exposure
	Mean float64 `json:"mean"` // of the outcome, as recorded
	mixed.Range
}

// Effect is what the treatments did to an outcome other than the handle time, in that outcome's unit.
type Effect struct {
	mixed.Range
	Outcome string `json:"outcome"`
	YesNo   bool   `json:"yes_no"`         // whether the figures are shares of 1
	Unit    string `json:"unit,omitempty"` // of an outcome that is a time
	OnOff   bool   `json:"on_off"`         // whether all usage is 0 or 1, so that the effect is that on the rows that used it
	Finding[Change]
}

func (s *analyzer) measureEffect(ctx context.Context, model *mixed.Model, outcome response) error {
	finding, found, err := measure(ctx, s, model, mixed.Question{Effects: true}, func(f mixed.Saving) Change {
		return Change{exposureOf(f), f.Time / float64(f.Rows), f.Effect}
	})
	if err != nil {
		return err
	}
	s.Effect = &Effect{finding.Total.Range, outcome.column, outcome.yesNo, outcome.unit.name, found.OnOff, finding}
	switch {
	case s.job.Outcome != "" && s.job.HandleTime != "":
		s.note("The effect is that on %s; %s is not in the model.", outcome.column, s.job.HandleTime)
	case s.job.Outcome == "" && !outcome.yesNo:
		s.note("%s is not known to be a time, so the effect is in its own unit. If it is a handle time, --unit gives the savings.",
			outcome.column)
	}
	return nil
}

// figure spells a value with the digits that the overall interval supports. A share is in percentage points.
func (e *Effect) figure(value float64) string {
	if e.YesNo {
		return report.Decimal(100*value, 1)
	}
	return report.Decimal(value, min(max(1-int(math.Floor(math.Log10(e.High-e.Low))), 0), 12))
}

func (e *Effect) signed(value float64) string {
	if value > 0 {
		return "+" + e.figure(value)
	}
	return e.figure(value)
}

func (e *Effect) withUnit(figure string) string {
	if e.YesNo {
		return figure + " points"
	}
	return strings.TrimSpace(figure + " " + e.Unit)
}

func (e *Effect) span(r mixed.Range) string { return e.signed(r.Low) + " to " + e.signed(r.High) }

func (e *Effect) mean(value float64) string {
	if e.YesNo {
		return report.Percent(value)
	}
	return e.figure(value)
}

func (e *Effect) measure() string {
	if e.YesNo {
		return "the rate of " + e.Outcome
	}
	return e.Outcome
}

func (e *Effect) scope() string {
	if e.OnOff {
		return "where it was used"
	}
	return "for each unit of usage"
}

func (e *Effect) answer() string {
	verb, size := "raised", e.Range
	if e.High < 0 {
		verb, size = "lowered", mixed.Range{Estimate: -e.Estimate, Low: -e.High, High: -e.Low}
	}
	if size.Low <= 0 {
		return fmt.Sprintf("Using %s made no clear difference to %s: the effect %s lies between %s and %s (95%% interval).",
			e.subject(), e.measure(), e.scope(), e.signed(e.Low), e.withUnit(e.signed(e.High)))
	}
	return fmt.Sprintf("Using %s %s %s by %s %s (95%% interval %s to %s), over %s conversations.", e.subject(), verb, e.measure(),
		e.withUnit(e.figure(size.Estimate)), e.scope(), e.figure(size.Low), e.figure(size.High), report.Count(e.Total.Rows))
}

// Facts lists the headline figures of the effect.
func (e *Effect) Facts() report.KeyFigures {
	facts := report.KeyFigures{
		{Label: "Effect on " + e.Outcome, Value: e.withUnit(e.signed(e.Estimate)), Detail: e.span(e.Range)},
		{Label: "Mean " + e.Outcome, Value: e.mean(e.Total.Mean), Detail: "as recorded"},
		{
			Label: "Over all conversations", Value: e.withUnit(e.signed(e.Estimate * e.Total.MeanUsage)),
			Detail: "at the mean usage of " + report.Decimal(e.Total.MeanUsage, 2),
		},
	}
	if e.Naive != nil {
		facts = append(facts, report.KeyFigure{Label: "Naive estimate", Value: e.withUnit(e.signed(e.Naive.Estimate)),
			Detail: naiveDetail})
	}
	return facts
}

// Table lists effects under a heading for their levels.
func (e *Effect) Table(heading string, changes []Change) report.Table {
	return report.Table{
		Columns: slices.Concat(report.Texts(heading), report.Numbers("Rows", "Usage", "Mean", "Effect", "95% interval")),
		Rows: steps.Pluck(changes, func(c Change) []string {
			return []string{c.Level, report.Count(c.Rows), report.Decimal(c.MeanUsage, 2), e.mean(c.Mean),
				e.withUnit(e.signed(c.Estimate)), e.span(c.Range)}
		}),
	}
}

func (e *Effect) sections() []report.Section {
	axis := report.Axis{Label: "Effect on " + e.Outcome, Percent: e.YesNo}
	figure := func(title string, changes []Change) report.Figures {
		intervals := steps.Pluck(changes, func(c Change) report.Interval {
			return report.Interval{Name: c.Level, Value: c.Estimate, Low: c.Low, High: c.High}
		})
		return report.Figures{{
			Title: title, Wide: true, Caption: "The dashed line is the overall figure.",
			Chart: report.Intervals{Axis: axis, Intervals: intervals, Reference: e.Estimate},
		}}
	}
	overall := report.Section{Title: "The effect", Blocks: []report.Block{report.Paragraph(fmt.Sprintf(
		"The effect compares %s with what the same conversations would have had if nobody had used %s. It is given %s.",
		e.measure(), e.subject(), e.scope()))}}
	if len(e.Months) > 1 {
		overall.Blocks = append(overall.Blocks, figure("The effect by month", e.Months))
	}
	overall.Blocks = append(overall.Blocks, e.Table("Month", e.Months), e.Table("Treatment", e.ByTreatment))
	groups := report.Section{Title: "Where it had an effect"}
	for _, group := range e.Groups {
		busiest := slices.SortedStableFunc(slices.Values(group.Levels), func(a, b Change) int { return cmp.Compare(b.Rows, a.Rows) })
		listed := busiest[:min(len(busiest), listedLevels)]
		groups.Blocks = append(groups.Blocks, figure("The effect by "+group.Group+", for the busiest",
			busiest[:min(len(busiest), namedLevels)]),
			report.Details{
				Summary: fmt.Sprintf("By %s: %d of the %s that used it", group.Group, len(listed), report.Count(len(busiest))),
				Blocks:  []report.Block{e.Table(group.Group, listed)},
			})
	}
	cause := report.Section{Title: causeTitle, Blocks: []report.Block{
		report.Note(fmt.Sprintf("The effect is causal only if, among conversations that are alike in all that the model knows, the use "+
			"of %s has nothing to do with what %s would have been anyway. Only a randomized trial can rule that out.",
			e.subject(), e.Outcome)),
		e.Total.support(),
	}}
	return []report.Section{overall, cause, groups}
}
