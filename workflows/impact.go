package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/impact"
)

// Impact fits a mixed model to conversations, and reports how much time the treatments saved.
func Impact(ctx workflow.Context, request job.Request[job.Impact]) (impact.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return impact.Result{}, err
	}
	snapshot, err := do(ctx, activities.SnapshotConversations, "Read the rows", request.Job)
	if err != nil {
		return impact.Result{}, err
	}
	in := impact.Input{Job: request.Job, Artifact: snapshot}
	result, err := do(ctx, activities.AnalyzeImpact, "Fit the model and write the report", in)
	if err != nil || request.Job.Out == "" {
		return result, err
	}
	result.Tables, err = do(ctx, activities.ExportImpact, "Write the tables", impact.Input{Job: request.Job, Artifact: result.Artifact})
	return result, err
}
