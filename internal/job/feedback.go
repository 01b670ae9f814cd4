package job

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// Feedback is the rows that earlier versions decided, with people's answers to some of them.
type Feedback struct {
	FeedbackTables []datasets.Source `json:"feedback,omitempty"` // as predict or the server's log wrote them
	// Checked has the rows' inputs and answers by id, if the tables have only ids.
	Checked   datasets.Source `json:"checked,omitzero"`
	CheckedID string          `json:"checked_id,omitempty"`
}

// JoinColumn returns the column that joins Checked to the tables, or "" if there is no join.
func (f Feedback) JoinColumn() string {
	if f.Checked.Path == "" {
		return ""
	}
	return cmp.Or(f.CheckedID, "id")
}

// FeedbackSources returns each table once, and then Checked if there is one.
func (f Feedback) FeedbackSources() (sources []datasets.Source) {
	for _, source := range append(slices.Clone(f.FeedbackTables), f.Checked) {
		if source.Path != "" && !slices.ContainsFunc(sources, func(other datasets.Source) bool {
			return other.Path == source.Path && other.Sheet == source.Sheet
		}) {
			sources = append(sources, source)
		}
	}
	return sources
}

func (f Feedback) checkFeedback(labels []string) error {
	isPredicted := func(label string) bool { return classifier.Fold(label) == "predicted" }
	switch {
	case len(f.FeedbackTables) == 0 && f.Checked.Path != "":
		return usererr.New("--checked has the answers to feedback, and the job has none").Then("name the server's log with --feedback")
	case f.CheckedID != "" && f.Checked.Path == "":
		return usererr.New("--id joins the feedback to --checked, which is not given").Then("name that table, or leave out --id")
	case slices.ContainsFunc(f.FeedbackTables, func(table datasets.Source) bool { return table.Path == "" }):
		return usererr.New("a table of feedback has no name").Then("give a file, a folder, or clickhouse:TABLE")
	case slices.ContainsFunc(f.FeedbackTables, func(table datasets.Source) bool {
		return table.Path == f.Checked.Path && table.Sheet == f.Checked.Sheet
	}):
		return usererr.New("%s is both feedback and --checked", f.Checked).Then("leave out --checked")
	case len(f.FeedbackTables) > 0 && slices.ContainsFunc(labels, isPredicted):
		return usererr.New("the feedback's column predicted holds the model's own answers").Then("put people's labels in another column")
	}
	return nil
}
