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
		Lead: []report.Block{KeyFigures(s)},
		Sections: []report.Section{
			{Title: "Model quality by round", Blocks: []report.Block{qualityChart(s.Rounds), RoundsTable(s)}},
			{Title: "People", Blocks: []report.Block{PeopleTable(s)}},
		},
	}
	if s.Gold.FallsShort() {
		page.Lead = append(page.Lead, report.Warning(fmt.Sprintf(
			"On gold rows, reliable labels are right less than %.0f%% of the time. Check the gold and the labels' descriptions.", 100*crowd.Target)))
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
	gold := report.KeyFigure{Label: "Reliable and right", Value: "–", Detail: "no gold row has enough answers yet"}
	if s.Gold.Reliable > 0 {
		gold.Value = report.Percent(float64(s.Gold.ReliableRight) / float64(s.Gold.Reliable))
		gold.Detail = fmt.Sprintf("%d of %d gold rows that the vote called reliable", s.Gold.ReliableRight, s.Gold.Reliable)
	}
	return report.KeyFigures{
		{Label: "Labelled", Value: report.Count(s.Reliable + s.Ruled),
			Detail: fmt.Sprintf("of %s asked, from a pool of %s", report.Count(s.Asked), report.Count(s.Pool))},
		{Label: "Open", Value: report.Count(s.Open), Detail: report.Count(s.Answers) + " answers count so far"},
		{Label: "In review", Value: report.Count(s.Review), Detail: fmt.Sprintf("experts labelled %d and discarded %d", s.Ruled, s.Discarded)},
		{Label: "Reliable", Value: orDash(s.ShareReliable, report.Percent), Detail: "of the rows that have all their answers"},
		{Label: "Agreement", Value: orDash(s.Alpha, decimals(2)), Detail: "Krippendorff's alpha; 1 is perfect, 0 is chance"},
		gold,
	}
}

// RoundsTable lists each round's model and its gain over the starting model.
func RoundsTable(s labelling.Status) report.Table {
	table := report.Table{Stacked: true, Columns: slices.Concat(report.Texts("Round", "Model"), report.Numbers("New labels", "Accuracy", "Gain", "Macro-F1"))}
	for _, r := range s.Rounds {
		table.Rows = append(table.Rows, []string{
			fmt.Sprint(r.Round), r.Model, report.Count(r.Labels), report.Percent(r.Accuracy),
			fmt.Sprintf("%+.1f", 100*(r.Accuracy-s.Rounds[0].Accuracy)), report.Decimal(r.MacroF1, 3),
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

func qualityChart(rounds []labelling.Result) report.Block {
	if len(rounds) < 2 {
		return report.Paragraph("Gains appear here once the first round has been trained on.")
	}
	accuracy := report.Series{Name: "Accuracy", Style: report.LinePoints}
	macroF1 := report.Series{Name: "Macro-F1", Style: report.LinePoints}
	for _, r := range rounds {
		accuracy.X, accuracy.Y = append(accuracy.X, float64(r.Labels)), append(accuracy.Y, r.Accuracy)
		macroF1.X, macroF1.Y = accuracy.X, append(macroF1.Y, r.MacroF1)
	}
	return report.Figures{{Caption: "One point a round, on the same test set. Gains are in points of accuracy.", Chart: report.XY{
		X: report.Axis{Label: "New labels", Whole: true}, Y: report.Axis{Percent: true}, Series: []report.Series{accuracy, macroF1},
	}}}
}
