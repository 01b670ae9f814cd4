package report

import (
	"fmt"
	"slices"
	"strings"
)

// Evaluation is all that the report of an evaluation shows.
type Evaluation struct {
	Performance
	Missed string // how the table falls short of the promise, if it does

	// The rest is set if the model is compared with another.
	Verdict     string // a sentence
	Comparison  Table
	Differences []Difference // the first few
	Differing   string       // a sentence on how many there are
	Against     string       // the other model's name
}

// Difference is a row to which two models give different answers.
type Difference struct {
	Row       int    `json:"row"`
	Label     string `json:"label"`
	Predicted string `json:"predicted"`
	Against   string `json:"against"` // what the other model predicts
	Text      string `json:"-"`       // anonymized; it stays out of JSON, which reaches logs and workflow histories
}

func (e Evaluation) headline() string {
	s := e.Result.Summary
	return fmt.Sprintf("%s is right for %s", e.Model, Measured(s.Accuracy, s.Intervals.Accuracy, s.Rows, "rows"))
}

// Page lays the report out.
func (e Evaluation) Page() Page {
	const rows = "rows"
	return Page{
		Kind: "Evaluation report", Title: e.Model, Answer: strings.TrimSpace(e.Missed + " " + e.headline() + ". " + e.Verdict),
		Input: e.Input, Written: e.Written, Lead: e.lead(rows, e.Notes),
		Sections: slices.Insert(e.sections(rows), 0, Section{"Against " + e.Against, e.comparisonBlocks()}),
	}
}

func (e Evaluation) comparisonBlocks() []Block {
	if e.Against == "" {
		return nil
	}
	table := Table{Columns: slices.Concat(Numbers("Row"), Texts("Labelled", e.Model, e.Against, "Text"))}
	for _, d := range e.Differences {
		table.Rows = append(table.Rows, []string{Count(d.Row), d.Label, d.Predicted, d.Against, quoted(d.Text)})
	}
	return []Block{e.Comparison, Paragraph(e.Differing), table}
}
