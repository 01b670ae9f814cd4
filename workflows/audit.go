package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/audit"
)

// Audit finds the labels of a table that look wrong, and fills in missing ones.
func Audit(ctx workflow.Context, request job.Request[job.Audit]) (audit.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return audit.Result{}, err
	}
	return do(ctx, activities.AuditTable, "Audit the labels", request.Job)
}
