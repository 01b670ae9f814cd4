package runs

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Run is one execution of a workflow.
type Run struct {
	ID       string    `json:"id"`
	RunID    string    `json:"run_id"`
	Workflow string    `json:"workflow"`
	Status   string    `json:"status"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`

	queue           string
	cancelRequested bool // Only Find sets it.
}

// IsOpen reports whether the run has yet to end.
func (r Run) IsOpen() bool { return r.Status == "running" }

func (r Run) isStopping() bool { return r.IsOpen() && r.cancelRequested }

func newRun(info *workflowpb.WorkflowExecutionInfo) Run {
	run := Run{
		ID:       info.GetExecution().GetWorkflowId(),
		RunID:    info.GetExecution().GetRunId(),
		Workflow: info.GetType().GetName(),
		Status:   strings.ToLower(info.GetStatus().String()),
		Started:  info.GetStartTime().AsTime(),
		queue:    info.GetTaskQueue(),
	}
	if info.GetCloseTime() != nil {
		run.Ended = info.GetCloseTime().AsTime()
	}
	return run
}

// List returns up to limit runs that are no other's child: the open ones first, and then the latest.
func (c *Client) List(ctx context.Context, limit int) ([]Run, error) {
	runs, enough := []Run{}, errors.New("enough")
	err := activities.EachRun(ctx, c.Temporal, "ParentWorkflowId IS NULL", func(info *workflowpb.WorkflowExecutionInfo) (err error) {
		if len(runs) >= limit {
			return enough
		}
		run := newRun(info)
		// The list lags a moment behind, and a server that was stopped as a run ended has yet to catch up.
		if run.IsOpen() {
			run, err = c.Find(ctx, run.ID, run.RunID)
		}
		runs = append(runs, run)
		return err
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return runs, err
}

// Find describes a run; with no runID, the latest that has the id. If there is none, its error is a usererr.Error.
func (c *Client) Find(ctx context.Context, id, runID string) (Run, error) {
	described, err := c.Temporal.DescribeWorkflowExecution(ctx, id, runID)
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		return Run{}, usererr.New("there is no run %q", id).Then("see the ids with: sluice runs list")
	}
	run := newRun(described.GetWorkflowExecutionInfo())
	run.cancelRequested = described.GetWorkflowExtendedInfo().GetCancelRequested()
	return run, err
}
