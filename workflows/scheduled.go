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

// ScheduledResult is the result of one run of a schedule that did not fail.
type ScheduledResult struct {
	Window *datasets.Window `json:"window,omitempty"`
	Result json.RawMessage  `json:"result"` // the job's own
	// WebhookError says why the webhook could not be told that the current model was kept.
	WebhookError string `json:"webhook_error,omitempty"`
}

// Scheduled is one run of a schedule. The job is its child, so that it is still there to report the job's timeout.
func Scheduled(ctx workflow.Context, plan schedule.Plan) (ScheduledResult, error) {
	outcome, err := runOverWindow(ctx, plan)
	event, notify := eventOf(plan, outcome, err)
	if !notify {
		return outcome, err
	}
	event.Schedule, event.Run = plan.ID, workflow.GetInfo(ctx).WorkflowExecution.ID
	event.Text = fmt.Sprintf("Sluice schedule %s: %s", plan.ID, event.Text)
	if _, undelivered := do(ctx, activities.NotifyWebhook, "Tell the webhook", event); undelivered != nil {
		outcome.WebhookError = activities.Unwrap(undelivered).Error()
	}
	if event.Event == schedule.TimedOut {
		err = temporal.NewNonRetryableApplicationError(event.Reasons[0], activities.Failed, nil)
	}
	return outcome, err
}

func runOverWindow(ctx workflow.Context, plan schedule.Plan) (outcome ScheduledResult, err error) {
	in := schedule.WindowInput{Cursor: plan.Cursor(), End: workflow.Now(ctx).Add(-plan.Lag)}
	if plan.Queries != "" {
		if outcome.Window, err = openWindow(ctx, in); err != nil {
			return outcome, err
		}
	}
	workflow.SetCurrentDetails(ctx, "Run the job")
	err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:               workflow.GetInfo(ctx).WorkflowExecution.ID + ".job",
		WorkflowExecutionTimeout: plan.Timeout,
		WorkflowTaskTimeout:      TaskTimeout,
		WorkflowIDReusePolicy:    enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
		WaitForCancellation:      true,
	}), plan.Workflow, job.Request[json.RawMessage]{Job: plan.Job, Schedule: plan.ID, Window: outcome.Window}).Get(ctx, &outcome.Result)
	if err == nil && outcome.Window != nil {
		in.End = outcome.Window.End
		_, err = do(uncancellable(ctx), activities.CloseWindow, "Record the window's end", in)
	}
	return outcome, err
}

func openWindow(ctx workflow.Context, in schedule.WindowInput) (*datasets.Window, error) {
	window, err := do(ctx, activities.OpenWindow, "Find where the last window ended", in)
	return &window, err
}

// eventOf returns the event to send to the webhook, if there is one. A cancelled run has none, since a person cancelled it.
func eventOf(plan schedule.Plan, outcome ScheduledResult, err error) (schedule.Event, bool) {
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
	case json.Unmarshal(outcome.Result, &made) == nil && made.Outcome == registry.Kept:
		return schedule.Event{
			Event: schedule.Kept, Text: made.Describe(made.Model), Model: made.Model, Current: made.Previous, Reasons: made.Reasons,
		}, true
	}
	return schedule.Event{}, false
}
