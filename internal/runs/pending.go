package runs

import (
	"context"
	"errors"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"github.com/sluiceml/sluice/activities"
)

// PendingStep is an activity of an open run that has not finished.
type PendingStep struct {
	Workflow  string               `json:"workflow"`
	Run       string               `json:"-"`
	Activity  string               `json:"-"`
	Started   bool                 `json:"started"`
	Attempt   int32                `json:"attempt"`
	Failure   string               `json:"last_failure,omitempty"`
	Heartbeat activities.Heartbeat `json:"progress"`

	queue string
}

// pendingSteps returns the unfinished activities of a workflow and of its children.
func (c *Client) pendingSteps(ctx context.Context, workflowID string) ([]PendingStep, error) {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if err != nil || described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, activities.IgnoreNotFound(err)
	}
	var pending []PendingStep
	for _, activity := range described.GetPendingActivities() {
		step := PendingStep{
			Workflow:  workflowID,
			Run:       described.GetWorkflowExecutionInfo().GetExecution().GetRunId(),
			Activity:  activity.GetActivityId(),
			Started:   activity.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED,
			Attempt:   activity.GetAttempt(),
			Failure:   activity.GetLastFailure().GetMessage(),
			Heartbeat: activities.Heartbeat{Step: activity.GetActivityType().GetName()},
			queue:     activity.GetActivityOptions().GetTaskQueue().GetName(),
		}
		if err := converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &step.Heartbeat); err != nil {
			return nil, err
		}
		pending = append(pending, step)
	}
	for _, child := range described.GetPendingChildren() {
		ofChild, err := c.pendingSteps(ctx, child.GetWorkflowId())
		if err != nil {
			return nil, err
		}
		pending = append(pending, ofChild...)
	}
	return pending, nil
}

// retryOrphanedSteps ends the attempts that a run's own command left behind, so that they are retried now and not when their
// heartbeats time out. The caller must know that the command is gone.
func (c *Client) retryOrphanedSteps(ctx context.Context, workflowID string) error {
	pending, err := c.pendingSteps(ctx, workflowID)
	for _, step := range pending {
		if step.Started && (c.isEmbedded() || strings.HasPrefix(step.queue, activities.OwnQueuePrefix)) {
			interruption := activities.InterruptedError()
			failed := c.Temporal.CompleteActivityByID(ctx, c.Namespace, step.Workflow, step.Run, step.Activity, nil, interruption)
			err = errors.Join(err, activities.IgnoreNotFound(failed))
		}
	}
	return err
}
