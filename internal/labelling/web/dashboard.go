package web

import (
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/crowd"
)

// Dashboard lays out a project's status.
func Dashboard(s labelling.Status) report.Page {
	page := report.Page{
		Kind: "Labelling dashboard", Title: s.Name, Answer: s.Doing,
		Lead: []report.Block{progressFigures(s)},
		Sections: []report.Section{
			{Title: "Model quality by round", Blocks: []report.Block{qualityChart(s.Rounds), RoundsTable(s)}},
			{Title: "People", Blocks: []report.Block{answerFigures(s), PeopleTable(s)}},
		},
	}
	if s.Gold.FallsShort() {
		page.Lead = append(page.Lead, report.Warning(fmt.Sprintf(
			"On gold rows, reliable labels are right less than %.0f%% of the time. Check the gold and the labels' descriptions.",
			100*crowd.Target)))
	}
	return page
}

func orDash(figure *float64, format func(float64) string) string {
	if figure == nil {
		return "–"
	}
	return format(*figure)
}

func decimals(n int) func(float64) string {
	return func(value float64) string { return report.Decimal(value, n) }
}

// KeyFigures sums up a project's progress and the quality of its labels.
func KeyFigures(s labelling.Status) report.KeyFigures {
	return slices.Concat(progressFigures(s), answerFigures(s))
}

func answerFigures(s labelling.Status) report.KeyFigures {
	gold := report.KeyFigure{Label: "Reliable and right", Value: "–", Detail: "no gold row has enough answers yet"}
	if s.Gold.Reliable > 0 {
		gold.Value = report.Percent(float64(s.Gold.ReliableRight) / float64(s.Gold.Reliable))
		gold.Detail = fmt.Sprintf("%d of %d gold rows that the vote called reliable", s.Gold.ReliableRight, s.Gold.Reliable)
	}
	return report.KeyFigures{
		{Label: "Reliable", Value: orDash(s.ShareReliable, report.Percent), Detail: "of the rows that have all their answers"},
		{Label: "Agreement", Value: orDash(s.Alpha, decimals(2)), Detail: "Krippendorff's alpha; 1 is perfect, 0 is chance"},
		gold,
	}
}

func progressFigures(s labelling.Status) report.KeyFigures {
	return report.KeyFigures{
		automaticFigure(s.Rounds),
		{Label: "Labelled", Value: report.Count(s.Reliable + s.Ruled),
			Detail: fmt.Sprintf("of %s asked, %s of them at random, from a pool of %s",
				report.Count(s.Asked), report.Count(s.Sampled), report.Count(s.Pool))},
		{Label: "Open", Value: report.Count(s.Open), Detail: report.Count(s.Answers) + " answers count so far"},
		{Label: "In review", Value: report.Count(s.Review),
			Detail: fmt.Sprintf("experts labelled %d and discarded %d", s.Ruled, s.Discarded)},
	}
}

func automaticFigure(rounds []labelling.Result) report.KeyFigure {
	figure := report.KeyFigure{Label: "Automatic", Value: "–", Detail: "no rows have measured it yet"}
	if len(rounds) == 0 || !rounds[len(rounds)-1].IsCalibrated() {
		return figure
	}
	last := rounds[len(rounds)-1]
	figure.Value = report.Percent(last.Coverage)
	switch reach := last.WithinReach; {
	case last.Promise > 0:
		figure.Detail = fmt.Sprintf("%s to %s of the %s, at least %s right",
			report.Percent(last.CoverageInterval.Low), report.Percent(last.CoverageInterval.High),
			last.CalibratedOn, report.AtLeast(last.Promise))
	case reach != nil:
		figure.Detail = fmt.Sprintf("no promise yet; at a precision of %s it would be %s",
			report.AtLeast(reach.Precision), report.Percent(reach.Coverage))
	default:
		figure.Detail = "no promise yet"
	}
	return figure
}

// RoundsTable lists each round's model, the share of rows that it automates, and its accuracy.
func RoundsTable(s labelling.Status) report.Table {
	table := report.Table{Stacked: true, Columns: slices.Concat(report.Texts("Round", "Model"),
		report.Numbers("New labels", "Automatic", "Accuracy", "Gain", "Macro-F1"), report.Texts("Measured on"))}
	for i, r := range s.Rounds {
		automatic, accuracy, gain, macroF1, basis := "–", "–", "–", "–", "–"
		if r.IsCalibrated() {
			automatic = report.Percent(r.Coverage)
		}
		if r.MeasuredOn != labelling.OnNothing {
			accuracy, macroF1 = report.Percent(r.Accuracy), report.Decimal(r.MacroF1, 3)
		}
		if points, known := labelling.Gain(s.Rounds, i); known {
			gain = fmt.Sprintf("%+.1f", 100*points)
		}
		if r.Rows > 0 {
			basis = fmt.Sprintf("%s rows of the %s", report.Count(r.Rows), r.MeasuredOn)
		}
		table.Rows = append(table.Rows, []string{
			fmt.Sprint(r.Round), r.Model, report.Count(r.Labels), automatic, accuracy, gain, macroF1, basis,
		})
	}
	return table
}

// PeopleTable lists each person's standing and work.
func PeopleTable(s labelling.Status) report.Table {
	table := report.Table{Stacked: true, Columns: slices.Concat(
		report.Texts("Name", "Role", "Standing", "Link"), report.Numbers("Answers", "Gold", "Gold right", "Seconds each"))}
	for _, r := range s.People {
		link := "none"
		if r.HasLink {
			link = "valid"
		}
		table.Rows = append(table.Rows, []string{
			r.Name, string(r.Role), string(r.Standing), link,
			report.Count(r.Answers), report.Count(r.Gold), orDash(r.GoldAccuracy, report.Percent), orDash(r.Seconds, decimals(1)),
		})
	}
	return table
}

// qualityChart leaves out the rounds that were measured on other rows than the last.
func qualityChart(rounds []labelling.Result) report.Block {
	accuracy := report.Series{Name: "Accuracy", Style: report.LinePoints}
	macroF1 := report.Series{Name: "Macro-F1", Style: report.LinePoints}
	automatic := report.Series{Name: "Automatic", Style: report.LinePoints}
	for _, r := range rounds {
		last := rounds[len(rounds)-1]
		if r.ComparesWith(last) {
			accuracy.X, accuracy.Y = append(accuracy.X, float64(r.Labels)), append(accuracy.Y, r.Accuracy)
			macroF1.X, macroF1.Y = accuracy.X, append(macroF1.Y, r.MacroF1)
		}
		if r.IsCalibrated() && r.CalibratedOn == last.CalibratedOn {
			automatic.X, automatic.Y = append(automatic.X, float64(r.Labels)), append(automatic.Y, r.Coverage)
		}
	}
	var figures report.Figures
	add := func(title, caption string, series ...report.Series) {
		if len(series[0].X) > 1 {
			figures = append(figures, report.Figure{Title: title, Caption: caption, Chart: report.XY{
				X: report.Axis{Label: "New labels", Whole: true}, Y: report.Axis{Percent: true}, Series: series,
			}})
		}
	}
	add("Automatic rows", "The share that needs no person, at the promised precision.", automatic)
	add("Accuracy", "One point a round. The table's gains are in points of accuracy.", accuracy, macroF1)
	if len(figures) == 0 {
		return report.Paragraph("Charts appear here once two rounds have been measured.")
	}
	return figures
}
