package workflows

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
)

// Fired is how one run of a schedule ended, if it did not fail.
type Fired struct {
	Window *datasets.Window `json:"window,omitempty"`
	Result json.RawMessage  `json:"result"` // the job's own
	// WebhookError says why the news of a kept model could not be delivered.
	WebhookError string `json:"webhook_error,omitempty"`
}

// Scheduled is one run of a schedule. The job is its child, so that it is still there to report the job's timeout.
func Scheduled(ctx workflow.Context, plan schedule.Plan) (Fired, error) {
	fired, err := runOverWindow(ctx, plan)
	event, troubled := troubleOf(plan, fired, err)
	if !troubled {
		return fired, err
	}
	event.Schedule, event.Run = plan.ID, workflow.GetInfo(ctx).WorkflowExecution.ID
	event.Text = fmt.Sprintf("Sluice schedule %s: %s", plan.ID, event.Text)
	if _, undelivered := do(ctx, activities.NotifyWebhook, "Tell the webhook", event); undelivered != nil {
		fired.WebhookError = activities.Unwrap(undelivered).Error()
	}
	if event.Event == schedule.TimedOut {
		err = temporal.NewNonRetryableApplicationError(event.Reasons[0], activities.Failed, nil)
	}
	return fired, err
}

func runOverWindow(ctx workflow.Context, plan schedule.Plan) (fired Fired, err error) {
	in := schedule.WindowInput{Cursor: plan.Cursor(), End: workflow.Now(ctx).Add(-plan.Lag)}
	if plan.Queries != "" {
		if fired.Window, err = openWindow(ctx, in); err != nil {
			return fired, err
		}
	}
	workflow.SetCurrentDetails(ctx, "Run the job")
	err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:               workflow.GetInfo(ctx).WorkflowExecution.ID + ".job",
		WorkflowExecutionTimeout: plan.Timeout,
		WorkflowTaskTimeout:      TaskTimeout,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
		WaitForCancellation:      true,
	}), plan.Workflow, job.Request[json.RawMessage]{Job: plan.Job, Schedule: plan.ID, Window: fired.Window}).Get(ctx, &fired.Result)
	if err == nil && fired.Window != nil {
		in.End = fired.Window.End
		_, err = do(uncancellable(ctx), activities.CloseWindow, "Record the window's end", in)
	}
	return fired, err
}

func openWindow(ctx workflow.Context, in schedule.WindowInput) (*datasets.Window, error) {
	window, err := do(ctx, activities.OpenWindow, "Find where the last window ended", in)
	return &window, err
}

// troubleOf returns the event for a run that people should hear of. Whoever cancels a run knows of it already.
func troubleOf(plan schedule.Plan, fired Fired, err error) (schedule.Event, bool) {
	var made struct {
		Model string `json:"model"`
		registry.Promotion
	}
	_, refused := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case temporal.IsCanceledError(err):
		return schedule.Event{}, false
	case temporal.IsTimeoutError(err) && !refused:
		reason := fmt.Sprintf("the run timed out after %s", plan.Timeout)
		return schedule.Event{Event: schedule.TimedOut, Text: reason, Reasons: []string{reason}}, true
	case err != nil:
		reason := activities.Unwrap(err).Error()
		return schedule.Event{Event: schedule.Failed, Text: "the run failed: " + reason, Reasons: []string{reason}}, true
	case json.Unmarshal(fired.Result, &made) == nil && made.Outcome == registry.Kept:
		return schedule.Event{
			Event: schedule.Kept, Text: made.Describe(made.Model), Model: made.Model, Current: made.Previous, Reasons: made.Reasons,
		}, true
	}
	return schedule.Event{}, false
}
