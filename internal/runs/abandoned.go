package runs

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
)

// Cancel asks an open run to stop, and waits a little for that. A run that can no longer be stopped completes.
func (c *Client) Cancel(ctx context.Context, id string) (Run, error) {
	const timeLimit = 10 * time.Second
	run, err := c.Find(ctx, id, "")
	if err != nil {
		return run, err
	}
	if !run.IsOpen() {
		return run, usererr.New("%s is not open: it is %s", id, run.Status)
	}
	if err := c.Temporal.CancelWorkflow(ctx, id, run.RunID); err != nil {
		return run, err
	}
	waiting, stopWaiting := context.WithTimeout(ctx, timeLimit)
	defer stopWaiting()
	_ = c.awaitCancelled(waiting, run) // However it ended, or did not, the status tells.
	return c.Find(ctx, id, run.RunID)
}

// endIfCancelled finishes a run that was cancelled while its command was not running, so that the id is free for a new one.
func (c *Client) endIfCancelled(ctx context.Context, id string) error {
	run, err := c.Find(ctx, id, "")
	if usererr.Is(err) || err == nil && !run.isStopping() {
		return nil
	} else if err != nil {
		return err
	}
	return c.awaitCancelled(ctx, run)
}

// awaitCancelled waits for a cancelled run to end. A workflow needs a worker to act on its cancellation, so this process works on it.
func (c *Client) awaitCancelled(ctx context.Context, run Run) error {
	return c.workToEnd(ctx, run, worker.Config{Workflows: run.queue})
}

// workToEnd works on a run until it ends, if the command that started it is gone. It returns no error for a run that fails.
func (c *Client) workToEnd(ctx context.Context, run Run, workerConfig worker.Config) error {
	err := c.await(ctx, c.Temporal.GetWorkflow(ctx, run.ID, run.RunID), nil, noProgress{}, func(ctx context.Context) error {
		if !strings.HasPrefix(run.queue, activities.OwnQueuePrefix) {
			return nil
		}
		return c.workOrFollow(ctx, run.ID, workerConfig, noProgress{})
	})
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended {
		return nil
	}
	return err
}

// ResumeAbandoned works, until ctx ends, on the runs whose commands are gone and that should not wait for them to be run again:
// labelling loops, and cancelled runs.
func (c *Client) ResumeAbandoned(ctx context.Context, failed func(id string, err error)) {
	const interval = 2 * time.Second
	var group sync.WaitGroup
	defer group.Wait()
	var attended sync.Map // of run ids
	const query = "ExecutionStatus = 'Running' AND ParentWorkflowId IS NULL AND TaskQueue STARTS_WITH '" + activities.OwnQueuePrefix + "'"
	consider := func(info *workflowpb.WorkflowExecutionInfo) error {
		run := newRun(info)
		if _, already := attended.Load(run.RunID); already {
			return nil
		}
		run, err := c.Find(ctx, run.ID, run.RunID)
		if err != nil || !run.IsOpen() || !run.isStopping() && run.Workflow != "Label" {
			return nil //nolint:nilerr // The next poll tries again.
		}
		workerConfig := worker.ConfigFor(run.queue)
		if run.isStopping() {
			workerConfig.Compute = ""
		}
		attended.Store(run.RunID, true)
		group.Go(func() {
			defer attended.Delete(run.RunID)
			if err := c.workToEnd(ctx, run, workerConfig); err != nil && ctx.Err() == nil {
				failed(run.ID, err)
			}
		})
		return nil
	}
	for wait := time.Duration(0); pause(ctx, wait); wait = interval {
		// A failed poll is skipped, since another process may be taking over the server.
		_ = activities.EachRun(ctx, c.Temporal, query, consider)
	}
}

// noProgress is the progress of a run that nobody watches.
type noProgress struct{}

func (noProgress) Update(string, activities.Heartbeat) {}
func (noProgress) Finish(string)                       {}
func (noProgress) Announce(string)                     {}
func (noProgress) Close()                              {}
