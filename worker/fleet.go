package worker

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

// Polled reports whether a worker has lately asked for work on the shared queue.
func Polled(ctx context.Context, temporal client.Client) (bool, error) {
	const lately = 2 * time.Minute // A live worker renews its poll every minute, and the server remembers it for five.
	queue, err := temporal.DescribeTaskQueue(ctx, SharedQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			return true, nil
		}
	}
	return false, err
}

// Unattended reports whether an open run is waiting, at this moment, for a worker that is not there.
// A run that waits for busy workers is attended.
func Unattended(ctx context.Context, temporal client.Client, workflowID string) (bool, error) {
	described, err := temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if err != nil {
		return false, err
	}
	if described.GetPendingWorkflowTask().GetState() == enums.PENDING_WORKFLOW_TASK_STATE_SCHEDULED {
		return true, nil
	}
	for _, step := range described.GetPendingActivities() {
		if step.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			return false, nil
		}
	}
	polled, err := Polled(ctx, temporal)
	return !polled && err == nil, err
}
