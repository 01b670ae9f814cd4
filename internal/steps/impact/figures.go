package impact

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/mixed"
)

// Limits that keep the report small and legible.
const (
	namedLevels    = 12
	plottedPoints  = 1000
	plottedEffects = 8
)

// subsample returns at most n evenly spaced values, the first and last among them.
func subsample[T any](values []T, n int) []T {
	if len(values) <= n {
		return values
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = values[i*(len(values)-1)/(n-1)]
	}
	return kept
}

func counting(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return values
}

// referenceLine is a dashed line y = slope·x across the range of x.
func referenceLine(x []float64, slope float64) report.Series {
	low, high := slices.Min(x), slices.Max(x)
	return report.Series{X: []float64{low, high}, Y: []float64{slope * low, slope * high}, Style: report.Dashed}
}

func monthFigures(months []Saving) report.Figures {
	x, axis := counting(len(months)), report.Axis{Names: steps.Pluck(months, func(s Saving) string { return s.Level })}
	savings := report.Series{
		X: x, Style: report.LinePoints, Y: steps.Pluck(months, func(s Saving) float64 { return s.Share.Estimate }),
		Low:  steps.Pluck(months, func(s Saving) float64 { return s.Share.Low }),
		High: steps.Pluck(months, func(s Saving) float64 { return s.Share.High }),
	}
	line := func(name string, value func(Saving) float64) report.Series {
		return report.Series{Name: name, X: x, Style: report.LinePoints, Y: steps.Pluck(months, value)}
	}
	usage := line("Usage", func(s Saving) float64 { return s.Usage })
	impact := line("Impact", func(s Saving) float64 { return s.Impact })
	return report.Figures{
		{
			Title: "Savings by month", Caption: "The band is the 95% interval.",
			Chart: report.XY{
				X:      axis,
				Y:      report.Axis{Label: "Time saved", Percent: true},
				Series: []report.Series{referenceLine(x, 0), savings},
			},
		},
		{
			Title: "Usage and impact by month", Caption: "Savings grow when it is used more, or when each use saves more.",
			Chart: report.XY{X: axis, Series: []report.Series{referenceLine(x, 0), usage, impact}},
		},
	}
}

func (s *Savings) naiveFigure() report.Figures {
	bar := func(name string, share mixed.Range, muted bool) report.Bar {
		return report.Bar{Name: name, Value: share.Estimate, Text: report.Percent(share.Estimate) + " (" + span(share) + ")", Muted: muted}
	}
	bars := []report.Bar{bar("Adjusted", s.Total.Share, false)}
	if s.Naive != nil {
		bars = append(bars, bar("Naive", *s.Naive, true))
	}
	return report.Figures{{
		Title: "The naive estimate beside the adjusted one", Wide: true,
		Caption: "The naive estimate is a plain regression on usage. " +
			"If slow agents and long issues use the feature most, it blames the feature for them.",
		Chart: report.Bars{Axis: report.Axis{Label: "Time saved", Percent: true}, Bars: bars},
	}}
}

func levelFigure(group string, levels []Saving, overall float64) report.Figures {
	busiest := slices.Clone(levels)
	slices.SortStableFunc(busiest, func(a, b Saving) int { return cmp.Compare(b.Rows, a.Rows) })
	intervals := steps.Pluck(busiest[:min(len(busiest), namedLevels)], func(s Saving) report.Interval {
		return report.Interval{Name: s.Level, Value: s.Share.Estimate, Low: s.Share.Low, High: s.Share.High}
	})
	return report.Figures{{
		Title: "Savings by " + group, Wide: true,
		Caption: fmt.Sprintf("The %d with the most conversations. The dashed line is the overall figure.", len(intervals)),
		Chart:   report.Intervals{Axis: report.Axis{Label: "Time saved", Percent: true}, Intervals: intervals, Reference: overall},
	}}
}

// groupFigures shows each random effect twice: its levels in order, and how far they were shrunk.
func (s *analyzer) groupFigures() report.Figures {
	var figures report.Figures
	for _, effect := range s.diagnostics.Shrinkage[:min(len(s.diagnostics.Shrinkage), plottedEffects)] {
		name := effect.Term + " by " + effect.Group
		isOtherEffect := func(m mixed.Mode) bool { return m.Group != effect.Group || m.Term != effect.Term }
		modes := slices.DeleteFunc(slices.Clone(s.Modes), isOtherEffect)
		slices.SortStableFunc(modes, func(a, b mixed.Mode) int { return cmp.Compare(b.Estimate, a.Estimate) })
		shown := subsample(modes, namedLevels)
		caption := "Each level's departure from the average, with its 95% interval."
		if len(shown) < len(modes) {
			caption += fmt.Sprintf(" %d of %s levels, evenly spaced by rank.", len(shown), report.Count(len(modes)))
		}
		figures = append(figures, report.Figure{Title: "Caterpillar: " + name, Caption: caption, Chart: report.Intervals{
			Intervals: steps.Pluck(shown, func(m mixed.Mode) report.Interval {
				low, high := m.Interval()
				return report.Interval{Name: m.Level, Value: m.Estimate, Low: low, High: high}
			}),
		}})
		if len(effect.Rows) > 0 {
			figures = append(figures, shrinkageFigure(name, effect))
		}
	}
	return figures
}

func shrinkageFigure(name string, effect mixed.Shrinkage) report.Figure {
	const points = plottedPoints / 4
	sizes, shrunken := steps.Pluck(subsample(effect.Rows, points), math.Log10), subsample(effect.Shrunken, points)
	// A level with a few rows can say anything, and would flatten the rest of the plot.
	reach := 4 * floats.Norm(shrunken, math.Inf(1))
	alone := report.Series{Name: "From its own rows alone", Style: report.Points, Color: report.Grey}
	for i, value := range subsample(effect.Alone, points) {
		if math.Abs(value) <= reach || reach == 0 {
			alone.X, alone.Y = append(alone.X, sizes[i]), append(alone.Y, value)
		}
	}
	caption := "A level with many rows keeps its own estimate; one with few is drawn towards zero."
	if beyond := len(sizes) - len(alone.X); beyond > 0 {
		caption += fmt.Sprintf(" Off the chart: %d.", beyond)
	}
	inModel := report.Series{Name: "In the model", X: sizes, Y: shrunken, Style: report.Points, Color: report.Color(0)}
	return report.Figure{Title: "Shrinkage: " + name, Caption: caption, Chart: report.XY{
		X: report.Axis{Label: "Rows in the level (log10)"}, Y: report.Axis{Label: "Departure from the average"},
		Series: []report.Series{referenceLine(sizes, 0), alone, inModel},
	}}
}

func residualFigures(d *mixed.Diagnostics) report.Figures {
	fitted, sorted := subsample(d.Fitted, plottedPoints), slices.Sorted(slices.Values(d.Scaled))
	ranks := subsample(counting(len(sorted)), plottedPoints/2)
	normal := steps.Pluck(ranks, func(rank float64) float64 { return distuv.UnitNormal.Quantile((rank + 0.5) / float64(len(sorted))) })
	scaled := report.Axis{Label: "Scaled residual"}
	return report.Figures{
		{
			Title:   "Residuals against fitted values",
			Caption: "An even band around zero is good. A funnel or a curve calls for a log, or another term.",
			Chart: report.XY{X: report.Axis{Label: "Fitted"}, Y: scaled, Series: []report.Series{
				{X: fitted, Y: subsample(d.Scaled, plottedPoints), Style: report.Points}, referenceLine(fitted, 0),
			}},
		},
		{
			Title:   "Residuals against the normal distribution",
			Caption: "Points off the line at either end are more extreme than the model expects.",
			Chart: report.XY{X: report.Axis{Label: "Normal quantile"}, Y: scaled, Series: []report.Series{
				{X: normal, Y: subsample(sorted, plottedPoints/2), Style: report.Points}, referenceLine(normal, 1),
			}},
		},
	}
}
