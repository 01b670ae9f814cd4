package evaluate

import (
	"context"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/metrics"
)

func refuseForEntities(spec job.Evaluate) error {
	if len(spec.By) > 0 || spec.Against != "" {
		return usererr.New("--by and --against are for classifiers, and %s is an entity model", spec.Model)
	}
	return scoring.RefuseForEntities(spec.Rules, scoring.Extras{})
}

// evaluateEntities also fills the figures that a classifier has too, with types as classes and spans as their rows.
func evaluateEntities(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	if err := refuseForEntities(spec); err != nil {
		return Evaluation{}, err
	}
	measured, err := spans.Evaluate(ctx, env, spec.Applied)
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Model: measured.Model, Spans: &measured.Measured, Notes: measured.Notes}
	result.Summary = metrics.Summary{
		Rows: measured.Texts, Accuracy: float64(measured.RightTexts) / float64(measured.Texts), MicroF1: measured.Overall.F1,
	}
	for _, s := range measured.Types {
		result.Classes = append(result.Classes, metrics.Class{
			Label: s.Label, Rows: s.True, Predicted: s.Found, Precision: s.Precision, Recall: s.Recall, F1: s.F1,
		})
		result.Summary.MacroF1 += s.F1 / float64(len(measured.Types))
	}
	page := report.Page{
		Kind: "Evaluation report", Title: measured.Model, Answer: measured.Headline(), Input: spec.Data.String(), Written: time.Now(),
		Lead: steps.Pluck(measured.Notes, func(note string) report.Block { return report.Warning(note) }),
		Sections: []report.Section{{Title: "Types", Blocks: []report.Block{report.Table{
			Columns: slices.Concat(report.Texts("Type"), report.Numbers("True", "Found", "Precision", "Recall", "F1")),
			Rows:    measured.TypeRows(),
		}}}},
	}
	result.Report, err = putReport(ctx, env, page)
	return result, err
}
