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
	const patience = 10 * time.Second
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
	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	_ = c.seeOut(waiting, run) // However it ended, or did not, the status tells.
	return c.Find(ctx, id, run.RunID)
}

// endIfCancelled sees out a run that was cancelled while its command was away, so that the id is free for a new one.
func (c *Client) endIfCancelled(ctx context.Context, id string) error {
	run, err := c.Find(ctx, id, "")
	if usererr.Is(err) || err == nil && !run.isStopping() {
		return nil
	} else if err != nil {
		return err
	}
	return c.seeOut(ctx, run)
}

// seeOut waits for a cancelled run to end. A workflow cancels itself, and nobody else may be polling for this one.
func (c *Client) seeOut(ctx context.Context, run Run) error {
	return c.workToEnd(ctx, run, worker.Duties{Workflows: run.queue})
}

// workToEnd takes the place of a run's own command, if it has one that is gone. How the run ends is no error.
func (c *Client) workToEnd(ctx context.Context, run Run, duties worker.Duties) error {
	err := c.await(ctx, c.Temporal.GetWorkflow(ctx, run.ID, run.RunID), nil, unseen{}, func(ctx context.Context) error {
		if !strings.HasPrefix(run.queue, activities.OwnQueuePrefix) {
			return nil
		}
		return c.attend(ctx, run.ID, duties, unseen{})
	})
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended {
		return nil
	}
	return err
}

// AttendAbandoned works, until ctx ends, on the runs that should not wait for their own commands to come back:
// labelling loops, and runs that have been cancelled.
func (c *Client) AttendAbandoned(ctx context.Context, failed func(id string, err error)) {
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
			return nil //nolint:nilerr // The next look tries again.
		}
		duties := worker.AllDuties(run.queue)
		if run.isStopping() {
			duties.Compute = ""
		}
		attended.Store(run.RunID, true)
		group.Go(func() {
			defer attended.Delete(run.RunID)
			if err := c.workToEnd(ctx, run, duties); err != nil && ctx.Err() == nil {
				failed(run.ID, err)
			}
		})
		return nil
	}
	for wait := time.Duration(0); pause(ctx, wait); wait = interval {
		_ = activities.EachRun(ctx, c.Temporal, query, consider) // A failed look is skipped: the server may be changing hands.
	}
}

// unseen is the progress of a run that nobody watches.
type unseen struct{}

func (unseen) Update(string, activities.Beat) {}
func (unseen) Finish(string)                  {}
func (unseen) Announce(string)                {}
func (unseen) Close()                         {}
