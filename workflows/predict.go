package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/predict"
)

// Predict scores a table.
func Predict(ctx workflow.Context, request job.Request[job.Predict]) (predict.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return predict.Result{}, err
	}
	return do(ctx, activities.ScoreTable, "Score the table", request.Job)
}

// Evaluate measures a model on a labelled table.
func Evaluate(ctx workflow.Context, request job.Request[job.Evaluate]) (predict.Evaluation, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return predict.Evaluation{}, err
	}
	return do(ctx, activities.EvaluateTable, "Compare the model with the labels", request.Job)
}
