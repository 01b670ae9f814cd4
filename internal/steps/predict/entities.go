package predict

import (
	"context"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/usererr"
)

// AsTagging returns the job that a prediction with an entity model is.
func AsTagging(spec job.Predict) job.EntitiesTag {
	return job.EntitiesTag{Applied: spec.Applied, Out: spec.Out, ID: spec.ID, With: spec.With, Sharded: spec.Sharded}
}

// FromTagged returns that job's result as a prediction's.
func FromTagged(tagged spans.Tagged) Result {
	return Result{Model: tagged.Model, Out: tagged.Out, Rows: tagged.Rows, Spans: tagged.Spans, Notes: tagged.Notes}
}

func checkEntities(ctx context.Context, env steps.Env, spec job.Predict) error {
	return usererr.First(scoring.RefuseForEntities(spec.Rules, extrasOf(spec)), spans.TagJob.Check(ctx, env, AsTagging(spec)))
}

func predictEntities(ctx context.Context, env steps.Env, spec job.Predict) (Result, error) {
	if err := scoring.RefuseForEntities(spec.Rules, extrasOf(spec)); err != nil {
		return Result{}, err
	}
	tagged, err := spans.TagJob.Whole(ctx, env, AsTagging(spec))
	return FromTagged(tagged), err
}
