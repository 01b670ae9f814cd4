package discover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
)

const mostBars, mostPairs = 20, 20

func newPage(in PublishInput, result Result, all []countedTopic) report.Page {
	looked := result.Rows - result.Automatic
	share := func(rows int64) string { return report.Percent(float64(rows) / float64(max(looked, 1))) }
	placed := float64(looked-result.NoTopic) / float64(max(looked, 1))
	figures := report.KeyFigures{
		{Label: "Topics", Value: report.Count(result.Topics), Detail: "from " + report.Count(in.Sample.Texts) + " distinct texts"},
		{Label: "Rows with a topic", Value: report.AtLeast(placed), Detail: "of " + report.Count(looked)},
	}
	if result.Model != "" {
		newTopics := report.KeyFigure{Label: "New topics", Value: report.Count(result.NewTopics), Detail: "to " + result.Model}
		figures = append(figures, newTopics)
	}
	page := report.Page{
		Kind: "Topics report", Title: in.Job.Title(), Answer: result.Answer(), Input: in.Job.Data.String(), Written: time.Now(),
		Lead: []report.Block{figures},
	}
	for _, note := range result.Notes {
		page.Lead = append(page.Lead, report.Note(note))
	}
	if len(all) == 0 {
		return page
	}
	page.Sections = []report.Section{
		{Title: "What the model makes of them", Blocks: verdictBlocks(result.Model, all)},
		{Title: "Map and sizes", Blocks: []report.Block{charts(all, result.Model != "", share)}},
		{Title: "Topics", Blocks: []report.Block{topicTable(all, share)}},
		{Title: "Topics that lie close", Blocks: closeBlocks(all)},
		{Title: "Method", Blocks: []report.Block{report.Facts{
			{Name: "Encoder", Value: cmp.Or(in.Encoder.Name, "none: texts were compared by their words")},
			{Name: "Silhouette", Value: report.Decimal(in.Clustered.Silhouette, 2) + " (0 if topics run into each other, 1 if far apart)"},
			{Name: "Ids kept under", Value: in.Job.Name},
		}}},
	}
	return page
}

func verdictBlocks(model string, all []countedTopic) []report.Block {
	if model == "" {
		return nil
	}
	table := report.Table{Columns: slices.Concat(
		report.Texts("Topic", "Looks", "Usual label"), report.Numbers("Given that label", "Confidence", "Unfamiliar", "Rows"))}
	for _, t := range all {
		v, looks := t.Verdict, "known"
		if v.New {
			looks = "new"
		}
		table.Rows = append(table.Rows, []string{
			t.Name, looks, v.Label,
			report.Percent(v.Share), report.Percent(v.Confidence), report.Percent(v.Unfamiliar), report.Count(t.rows),
		})
	}
	return []report.Block{report.Paragraph("A new topic probably needs a label of its own. " +
		"A known one holds the hard rows of labels that " + model + " has, and more examples would help it."), table}
}

func charts(all []countedTopic, hasModel bool, share func(int64) string) report.Figures {
	bars := report.Bars{Axis: report.Axis{Label: "Rows"}}
	var bubbles report.Bubbles
	for i, t := range all {
		muted := hasModel && !t.Verdict.New
		bubbles = append(bubbles, report.Bubble{Name: t.Name, X: t.At.X, Y: t.At.Y, Size: float64(t.rows), Muted: muted})
		if i < mostBars {
			bars.Bars = append(bars.Bars, report.Bar{Name: t.Name, Value: float64(t.rows), Text: share(t.rows), Muted: muted})
		}
	}
	caption := "Similar topics lie close, and a circle's area shows its rows. Names are written where there is room."
	if hasModel {
		caption += " Known topics are grey."
	}
	sizes := report.Figure{Title: "Sizes", Chart: bars, Wide: true}
	if len(all) > mostBars {
		sizes.Caption = fmt.Sprintf("The first %d of %d topics.", mostBars, len(all))
	}
	return report.Figures{{Title: "Map", Caption: caption, Chart: bubbles, Wide: true}, sizes}
}

func topicTable(all []countedTopic, share func(int64) string) report.Table {
	table := report.Table{Columns: slices.Concat(
		report.Texts("Topic and id"), report.Numbers("Rows", "Share"), report.Texts("Phrases", "Typical examples"))}
	for _, t := range all {
		table.Rows = append(table.Rows, []string{
			t.Name + "\n" + t.ID, report.Count(t.rows), share(t.rows), strings.Join(t.Phrases, ", "),
			"“" + strings.Join(t.quotes(mostExamples, 200), "”\n“") + "”",
		})
	}
	return table
}

func closeBlocks(all []countedTopic) []report.Block {
	const leastSimilarity = 0.3
	all = slices.DeleteFunc(slices.Clone(all), func(t countedTopic) bool { return t.Similarity < leastSimilarity })
	if len(all) == 0 {
		return []report.Block{report.Paragraph("No two topics are much alike.")}
	}
	slices.SortStableFunc(all, func(a, b countedTopic) int { return cmp.Compare(b.Similarity, a.Similarity) })
	all = slices.CompactFunc(all, func(a, b countedTopic) bool { return a.Name == b.nearest && b.Name == a.nearest })
	return []report.Block{
		report.Paragraph("People and models will confuse these most easily. " +
			"To make two into one, give both the same code in the codebook."),
		report.Table{
			Columns: slices.Concat(report.Texts("Topic", "Nearest topic"), report.Numbers("Similarity")),
			Rows: steps.Pluck(all[:min(len(all), mostPairs)], func(t countedTopic) []string {
				return []string{t.Name, t.nearest, report.Decimal(t.Similarity, 2)}
			}),
		},
	}
}
