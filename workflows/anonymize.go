package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/anonymize"
)

// Anonymize copies a table without its personal data.
func Anonymize(ctx workflow.Context, request job.Request[job.Anonymize]) (anonymize.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return anonymize.Result{}, err
	}
	if predatesSharedShards(ctx) {
		return do(ctx, activities.AnonymizeTable, "Replace personal data", request.Job)
	}
	return newSharded(activities.Anonymizing, "Anonymize", nil).run(ctx, request.Job)
}
