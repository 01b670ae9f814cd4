package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/spikes"
)

const (
	chartedTags  = 6
	chartedHours = 96
	listedTags   = 30
)

// Answer says in a sentence whether anything needs attention.
func (r Result) Answer() string {
	found := fmt.Sprintf("%d things need attention", len(r.Alerts))
	switch len(r.Alerts) {
	case 0:
		found = "Nothing needs attention"
	case 1:
		found = "One thing needs attention"
	}
	return fmt.Sprintf("%s in the predictions up to %s.", found, r.To.Format("Mon 2 Jan 2006 15:04 MST"))
}

func (t *traffic) page(spec job.Monitor, calm *traffic, result Result) report.Page {
	page := report.Page{Kind: "Monitor", Title: result.Name, Answer: result.Answer(), Lead: []report.Block{keyFigures(spec, result)}}
	page.Input, page.Written = spec.Data.String(), time.Now()
	for _, alert := range result.Alerts {
		page.Lead = append(page.Lead, report.Warning(alert.Text))
	}
	for _, note := range result.Notes {
		page.Lead = append(page.Lead, report.Note(note))
	}
	shares := calm.shares(calm.periods(spec.RecentHours))
	page.Sections = []report.Section{
		{Title: "Volume", Blocks: t.volumeBlocks(result.Spikes, shares)},
		{Title: "Drift", Blocks: t.driftBlocks(spec, shares)},
		{Title: "Precision", Blocks: precisionBlocks(result.Precision)},
	}
	return page
}

func keyFigures(spec job.Monitor, result Result) report.KeyFigures {
	period := fmt.Sprintf("in the last %d hours", spec.RecentHours)
	figures := report.KeyFigures{{Label: "Rows", Value: report.Count(result.Drift.Rows), Detail: period}}
	add := func(label string, c *Compare) {
		if c != nil {
			usual := "usually " + report.Percent(c.Usual)
			figures = append(figures, report.KeyFigure{Label: label, Value: report.Percent(c.Recent), Detail: usual})
		}
	}
	add("Automatic", result.Drift.AutoShare)
	add("Mean confidence", result.Drift.Confidence)
	if len(result.Precision) > 0 {
		p := result.Precision[max(slices.IndexFunc(result.Precision, func(p Precision) bool { return p.InUse && p.Verdict == Broken }), 0)]
		figures = append(figures, report.KeyFigure{Label: "Spot checks right", Value: report.Percent(p.Share()),
			Detail: cmp.Or(p.Model, "the model") + " promised " + report.AtLeast(p.Promise)})
	}
	since := "since " + result.From.Format("2 Jan")
	return append(figures, report.KeyFigure{Label: "Spikes", Value: report.Count(len(result.Spikes)), Detail: since})
}

func (t *traffic) volumeBlocks(found []Spike, shares []share) []report.Block {
	table := report.Table{Columns: slices.Concat(report.Texts("Spike in", "From", "To"), report.Numbers("Rows", "Usual"))}
	var charted []string
	for _, s := range found {
		table.Rows = append(table.Rows, []string{
			s.Tag, s.From.Format(hourLayout), s.To.Format(hourLayout), report.Count(s.Rows), report.Decimal(s.Usual, 0),
		})
		if s.To.After(t.calendar.Time(len(t.hours) - chartedHours)) {
			charted = append(charted, s.Tag)
		}
	}
	for _, s := range slices.SortedStableFunc(slices.Values(shares), func(a, b share) int { return cmp.Compare(b.Recent, a.Recent) }) {
		charted = append(charted, s.tag)
	}
	figures := report.Figures{{Title: "All rows", Wide: true, Chart: t.hourlyChart(t.totals, 7*24, nil),
		Caption: "The usual level is that of the same hour and weekday in earlier weeks. The last hour may be unfinished."}}
	for i, tag := range charted {
		if len(figures) <= chartedTags && !slices.Contains(charted[:i], tag) {
			own := slices.DeleteFunc(slices.Clone(found), func(s Spike) bool { return s.Tag != tag })
			chart := t.hourlyChart(t.series(slices.Index(t.tags, tag)), chartedHours, own)
			figures = append(figures, report.Figure{Title: tag, Chart: chart})
		}
	}
	return []report.Block{table, figures}
}

func (t *traffic) hourlyChart(series *spikes.Series, hours int, found []Spike) report.XY {
	rows, usual := report.Series{Name: "rows"}, report.Series{Name: "usual", Style: report.Dashed}
	flagged := report.Series{Name: "spike", Style: report.Points}
	chart := report.XY{Y: report.Axis{Label: "rows an hour", Whole: true, Max: 1}}
	if len(t.hours) > 48 {
		chart.X.Step = 24
	}
	plot := func(s *report.Series, x int, y float64) {
		s.X, s.Y, chart.Y.Max = append(s.X, float64(x)), append(s.Y, y), max(chart.Y.Max, 1.05*y)
	}
	for x, hour := range span(len(t.hours)-hours, len(t.hours)) {
		at, count := t.calendar.Time(hour), float64(series.Rows(hour, 1))
		chart.X.Names = append(chart.X.Names, at.Format("Mon 15:04"))
		plot(&rows, x, count)
		if level, known := series.Usual(hour); known {
			plot(&usual, x, level)
		}
		if slices.ContainsFunc(found, func(s Spike) bool { return !at.Before(s.From) && at.Before(s.To) }) {
			plot(&flagged, x, count)
		}
	}
	chart.Series = []report.Series{usual, rows, flagged}
	return chart
}

func (t *traffic) driftBlocks(spec job.Monitor, shares []share) []report.Block {
	var figures report.Figures
	days := min(spec.Days, (len(t.hours)+23)/24)
	daily := func(title string, of func(bucket) spikes.Moments) {
		chart, line := report.XY{Y: report.Axis{Percent: true, Min: 1, Max: 1}}, report.Series{Style: report.LinePoints}
		for x := range days {
			end := len(t.hours) - 24*(days-1-x)
			chart.X.Names = append(chart.X.Names, t.calendar.Time(end-1).Format("2 Jan"))
			if values := of(t.over(span(end-24, end))); values.Count > 0 {
				line.X, line.Y = append(line.X, float64(x)), append(line.Y, values.Mean())
				chart.Y.Min = min(chart.Y.Min, max(values.Mean()-0.05, 0))
			}
		}
		if chart.Series = []report.Series{line}; len(line.X) > 0 {
			figures = append(figures, report.Figure{Title: title, Chart: chart})
		}
	}
	daily("Automatic share, by day", func(b bucket) spikes.Moments { return b.auto })
	daily("Mean confidence, by day", func(b bucket) spikes.Moments { return b.confidence })
	recent := fmt.Sprintf("Last %d hours", spec.RecentHours)
	table := report.Table{Columns: slices.Concat(report.Texts("Label"), report.Numbers(recent, "Usually", "Change, in points"))}
	for _, s := range shares[:min(len(shares), listedTags)] {
		change := fmt.Sprintf("%+.1f", 100*(s.Recent-s.Usual))
		table.Rows = append(table.Rows, []string{s.tag, report.Percent(s.Recent), report.Percent(s.Usual), change})
	}
	if len(t.hours) <= spec.RecentHours {
		return []report.Block{figures, report.Paragraph("There are no earlier rows to compare with yet.")}
	}
	return []report.Block{figures, report.Paragraph("Each label's share of the rows, without those that spikes added, and with those " +
		"that moved most first."), table}
}

func precisionBlocks(judged []Precision) []report.Block {
	if len(judged) == 0 {
		const advice = "Precision is judged once people have labelled rows marked spot_check. Name their column with --label."
		return []report.Block{report.Paragraph(advice)}
	}
	table := report.Table{Columns: slices.Concat(report.Texts("Version", "The promise"),
		report.Numbers("Promised", "Right", "Range", "Checked", "Repeats", "Not labelled"))}
	for _, p := range judged {
		table.Rows = append(table.Rows, []string{
			p.Model, string(p.Verdict), report.AtLeast(p.Promise), report.Percent(p.Share()),
			report.Percent(p.Low) + " to " + report.Percent(p.High), report.Count(p.Checked), report.Count(p.Repeats),
			report.Count(p.Unlabelled),
		})
	}
	const method = "From people's labels on each version's newest spot checks, which are a random sample of its automatic rows. " +
		"A repeated text counts once. The promise is undecided while the range includes it. Labelling only the rows that were " +
		"complained of would bias this."
	return []report.Block{report.Paragraph(method), table}
}
