package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/evaluate"
	"github.com/sluiceml/sluice/internal/steps/predict"
)

// Predict scores a table in shards, on as many workers as there are, and writes each row once.
func Predict(ctx workflow.Context, request job.Request[job.Predict]) (predict.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return predict.Result{}, err
	}
	spec, older := request.Job, predatesSharedShards(ctx)
	if older && (spec.Rules != "" || spec.Data.IsClickHouse() && (spec.ID == "" || len(spec.With) > 0)) {
		return do(ctx, activities.ScoreTable, "Score the table", spec)
	}
	cut, err := shardedScoring().cut(ctx, spec)
	switch {
	case err != nil:
		return predict.Result{}, err
	case cut.Declined && older:
		return do(ctx, activities.ScoreTable, "Score the table", spec)
	case cut.Declined: // It is an entity model.
		tagged, err := tagging().run(ctx, predict.AsTagging(spec))
		return predict.FromTagged(tagged), err
	}
	return shardedScoring().finish(ctx, spec, cut)
}

func shardedScoring() sharded[job.Predict, predict.Counts, predict.Result] {
	return newSharded(activities.Scoring, "Score", ScoreShards)
}

// ScoreShards scores a part of a table that has too many shards for one history.
func ScoreShards(ctx workflow.Context, part ShardRange[job.Predict]) (predict.Counts, error) {
	return shardedScoring().transform(ctx, part)
}

// Evaluate measures a model on a labelled table.
func Evaluate(ctx workflow.Context, request job.Request[job.Evaluate]) (evaluate.Evaluation, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return evaluate.Evaluation{}, err
	}
	return do(ctx, activities.EvaluateTable, "Compare the model with the labels", request.Job)
}
