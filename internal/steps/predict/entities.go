package predict

import (
	"context"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/metrics"
)

func refuseForEntities(rules string, scores bool) error {
	if rules != "" || scores {
		return usererr.New("an entity model gives spans, so it takes neither --rules nor --scores")
	}
	return nil
}

// AsTagging returns the job that a prediction with an entity model is.
func AsTagging(spec job.Predict) job.EntitiesTag {
	return job.EntitiesTag{Applied: spec.Applied, Out: spec.Out, ID: spec.ID, With: spec.With, Sharded: spec.Sharded}
}

// FromTagged returns that job's result as a prediction's.
func FromTagged(tagged entities.Tagged) Result {
	return Result{Model: tagged.Model, Out: tagged.Out, Rows: tagged.Rows, Spans: tagged.Spans, Notes: tagged.Notes}
}

func checkEntities(ctx context.Context, env steps.Env, spec job.Predict) error {
	return usererr.First(refuseForEntities(spec.Rules, spec.Scores), entities.TagJob.Check(ctx, env, AsTagging(spec)))
}

func predictEntities(ctx context.Context, env steps.Env, spec job.Predict) (Result, error) {
	if err := refuseForEntities(spec.Rules, spec.Scores); err != nil {
		return Result{}, err
	}
	tagged, err := entities.TagJob.Whole(ctx, env, AsTagging(spec))
	return FromTagged(tagged), err
}

// evaluateEntities also fills the figures that a classifier has too, with types as classes and spans as their rows.
func evaluateEntities(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	if err := refuseForEntities(spec.Rules, false); err != nil {
		return Evaluation{}, err
	}
	measured, err := entities.Evaluate(ctx, env, spec.Applied)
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
