package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/monitor"
)

// Monitor looks for changes in stored predictions, tells people of each once, and can have the model retrained.
func Monitor(ctx workflow.Context, request job.Request[job.Monitor]) (monitor.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return monitor.Result{}, err
	}
	result, err := do(ctx, activities.WatchPredictions, "Look for changes", request.Job)
	if err != nil || len(result.Alerts) == 0 {
		return result, err
	}
	notification := monitor.Notification{Name: result.Name, Folder: result.Folder, Schedule: request.Schedule, Alerts: result.Alerts}
	var postErr error // A webhook that is down must not hold retraining back.
	result.Posted, postErr = do(ctx, activities.PostAlerts, "Post the new alerts", notification)
	if causes := notification.Only(request.Job.RetrainOn); request.Job.Retrain != "" && len(causes.Alerts) > 0 {
		result.Triggered, err = retrainOnce(ctx, request.Job.Retrain, causes)
	}
	return result, cmp.Or(postErr, err)
}

// retrainOnce triggers a schedule, unless the same alerts have done so before. It returns its id if it did.
func retrainOnce(ctx workflow.Context, schedule string, causes monitor.Notification) (triggered string, err error) {
	needed, err := do(ctx, activities.NeedsRetraining, "See whether retraining is due", causes)
	if err == nil && needed {
		triggered = schedule
		_, err = do(ctx, activities.TriggerSchedule, "Trigger "+schedule, schedule)
	}
	if err == nil {
		_, err = do(ctx, activities.RecordRetraining, "Record the alerts", causes)
	}
	return triggered, err
}
