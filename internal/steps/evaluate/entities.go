package evaluate

import (
	"context"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/models/metrics"
)

// evaluateEntities also fills the figures that a classifier has too, with types as classes and spans as their rows.
func evaluateEntities(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	if err := scoring.RefuseForEntities(spec.Rules, false); err != nil {
		return Evaluation{}, err
	}
	measured, err := spans.Evaluate(ctx, env, spec.Applied)
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Model: measured.Model, Spans: &measured.Measured, Notes: measured.Notes}
	result.Summary = metrics.Summary{Rows: measured.Texts, Accuracy: float64(measured.RightTexts) / float64(measured.Texts), MicroF1: measured.Overall.F1}
	for _, s := range measured.Types {
		result.Classes = append(result.Classes, metrics.Class{Label: s.Label, Rows: s.True, Predicted: s.Found, Precision: s.Precision, Recall: s.Recall, F1: s.F1})
		result.Summary.MacroF1 += s.F1 / float64(len(measured.Types))
	}
	return result, nil
}
