package entities

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/entities"
)

func newPage(spec job.EntitiesTrain, result Trained, heldOut []entities.Example, found [][]entities.Span) (report.Page, error) {
	jobFile, err := job.Format(&spec)
	overall := result.Overall
	lead := []report.Block{report.KeyFigures{
		{Label: "F1", Value: fmt.Sprintf("%.3f", overall.F1), Detail: "start, end and type must all match"},
		{Label: "Precision", Value: report.Percent(overall.Precision), Detail: "of " + report.Count(overall.Found) + " spans found"},
		{Label: "Recall", Value: report.Percent(overall.Recall), Detail: "of " + report.Count(overall.True) + " true spans"},
		{
			Label: "Held-out texts", Value: report.Count(result.Rows.HeldOut),
			Detail: "beside " + report.Count(result.Rows.Fit) + " to learn from",
		},
	}}
	if result.Encoder != nil {
		lead = append(lead, report.Note("The tagger reads the token vectors of the pretrained encoder "+*result.Encoder+"."))
	}
	for _, note := range result.Notes {
		lead = append(lead, report.Note(note))
	}
	return report.Page{
		Kind: "Entity report", Title: spec.Name, Answer: "Measured on texts that it has not learned from. " + result.Headline(), Lead: lead,
		Input: strings.Join(steps.Pluck(spec.Data, datasets.Source.String), ", "), Written: time.Now(), Status: report.Undecided,
		Sections: []report.Section{
			{Title: "By type", Blocks: []report.Block{
				report.Table{
					Columns: slices.Concat(report.Texts("Type"), report.Numbers("Spans", "Found", "Precision", "Recall", "F1")),
					Rows:    result.TypeRows(),
				},
			}},
			{Title: "What a cut on confidence does", Blocks: []report.Block{confidenceTable(heldOut, found)}},
			{Title: "Mistakes", Blocks: mistakes(heldOut, found)},
			{Title: "Teach it new types", Blocks: []report.Block{
				report.Code("sluice entities teach " + spec.Name + " 'upgrade me to [Unlimited Plus](plan)' --name plans"),
			}},
			{Title: "Job", Blocks: []report.Block{report.Code(jobFile)}},
		},
	}, err
}

func confidenceTable(examples []entities.Example, found [][]entities.Span) report.Table {
	table := report.Table{Columns: report.Numbers("Confidence at least", "Spans kept", "Precision", "Recall")}
	for _, least := range []float64{0, 0.5, 0.7, 0.9, 0.99} {
		tally := entities.Tally{}
		for i, example := range examples {
			isBelowCut := func(span entities.Span) bool { return span.Confidence < least }
			tally.Add(example.Spans, slices.DeleteFunc(slices.Clone(found[i]), isBelowCut))
		}
		if kept := tally.Overall(); kept.Found > 0 {
			table.Rows = append(table.Rows, []string{
				fmt.Sprintf("%.2f", least), report.Count(kept.Found), report.Percent(kept.Precision), report.Percent(kept.Recall),
			})
		}
	}
	return table
}

// mistakes shows an even sample of the short texts that the model got wrong.
func mistakes(examples []entities.Example, found [][]entities.Span) []report.Block {
	const shown, longestBytes = 12, 200
	var wrong []int
	for i, example := range examples {
		if len(example.Text) <= longestBytes && !(entities.Tally{}).Add(example.Spans, found[i]) {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	table, count := report.Table{Columns: report.Texts("As labelled", "As found")}, min(shown, len(wrong))
	for n := range count {
		i := wrong[n*len(wrong)/count]
		table.Rows = append(table.Rows, []string{examples[i].Typed(), entities.Example{Text: examples[i].Text, Spans: found[i]}.Typed()})
	}
	return []report.Block{report.Paragraph("These texts are quoted as they are, with any names."), table}
}
