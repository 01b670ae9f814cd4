package runs

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/sluiceml/sluice/worker"
)

// HasWorker reports whether a worker has lately asked for work on the shared queue.
func (c *Client) HasWorker(ctx context.Context) (bool, error) {
	const lately = 2 * time.Minute // A live worker renews its poll every minute, and the server remembers it for five.
	queue, err := c.Temporal.DescribeTaskQueue(ctx, worker.SharedQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			return true, nil
		}
	}
	return false, err
}

// lacksWorker reports whether an open run is waiting for a queue that no worker polls. A run that waits for busy workers is not.
func (c *Client) lacksWorker(ctx context.Context, workflowID string) (bool, error) {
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
	found, err := c.HasWorker(ctx)
	return !found && err == nil, err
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
	const interval, timeLimit = 250 * time.Millisecond, 8 * time.Second
	for range timeLimit / interval {
		if found, err := c.HasWorker(ctx); found || err != nil {
			return err
		}
		if !pause(ctx, interval) {
			return ctx.Err()
		}
	}
	return fmt.Errorf("the run was not started: %s", c.NoWorker())
}

// watchWorkers fails if a run's workers have all gone, and do not come back as after a restart.
func (c *Client) watchWorkers(ctx context.Context, id string) error {
	const interval, timeLimit = 2 * time.Second, 30 * time.Second
	for alone := time.Duration(0); pause(ctx, interval); {
		// A failed poll proves nothing. Real faults are reported by the wait for the result.
		if unattended, _ := c.lacksWorker(ctx, id); !unattended {
			alone = 0
		} else if alone += interval; alone > timeLimit {
			return fmt.Errorf("the run %s stays open, but %s", id, c.NoWorker())
		}
	}
	return nil
}
