package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/label"
)

// Aggregate turns a crowd's answers into one label a task.
func Aggregate(ctx workflow.Context, request job.Request[job.Aggregate]) (label.Aggregated, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return label.Aggregated{}, err
	}
	return do(ctx, activities.AggregateAnswers, "Aggregate the answers", request.Job)
}
