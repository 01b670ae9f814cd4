package runs

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/sluiceml/sluice/worker"
)

// Polled reports whether a worker has lately asked for work on the shared queue.
func (c *Client) Polled(ctx context.Context) (bool, error) {
	const lately = 2 * time.Minute // A live worker renews its poll every minute, and the server remembers it for five.
	queue, err := c.Temporal.DescribeTaskQueue(ctx, worker.SharedQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			return true, nil
		}
	}
	return false, err
}

// isUnattended reports whether an open run is waiting, at this moment, for a worker that is not there.
// A run that waits for busy workers is attended.
func (c *Client) isUnattended(ctx context.Context, workflowID string) (bool, error) {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, workflowID, "")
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
	polled, err := c.Polled(ctx)
	return !polled && err == nil, err
}

// NoWorker says that nothing polls the shared queue, and what to start.
func (c *Client) NoWorker() string {
	if c.isEmbedded() {
		return "no worker is polling for schedules\nNext: keep sluice up running"
	}
	return fmt.Sprintf("no worker is polling the queue %q in the namespace %s at %s\n"+
		"Next: start one, with the same --store: sluice worker --temporal %[3]s", worker.SharedQueue, c.Namespace, c.cluster)
}

// requireWorker gives workers that are starting a moment to arrive, and then refuses to start a run that would hang.
func (c *Client) requireWorker(ctx context.Context) error {
	const interval, patience = 250 * time.Millisecond, 8 * time.Second
	for range patience / interval {
		if polled, err := c.Polled(ctx); polled || err != nil {
			return err
		}
		if !pause(ctx, interval) {
			return ctx.Err()
		}
	}
	return fmt.Errorf("the run was not started: %s", c.NoWorker())
}

// watchFleet fails if a run's workers have all gone, and do not come back as after a restart.
func (c *Client) watchFleet(ctx context.Context, id string) error {
	const interval, patience = 2 * time.Second, 30 * time.Second
	for alone := time.Duration(0); pause(ctx, interval); {
		// A failed look is no proof: waiting for the result reports real faults.
		if unattended, _ := c.isUnattended(ctx, id); !unattended {
			alone = 0
		} else if alone += interval; alone > patience {
			return fmt.Errorf("the run %s stays open, but %s", id, c.NoWorker())
		}
	}
	return nil
}
