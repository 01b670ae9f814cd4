package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
)

func (a *app) runsCommand() *cobra.Command {
	return group("runs", "List, inspect and cancel runs", a.runsListCommand(), a.runsShowCommand(), a.runsCancelCommand())
}

type listedRun struct {
	ID       string    `json:"id"`
	RunID    string    `json:"run_id"`
	Workflow string    `json:"workflow"`
	Status   string    `json:"status"`
	Started  time.Time `json:"started"`
	Ended    time.Time `json:"ended,omitzero"`
	queue    string
}

type runList struct {
	Runs []listedRun `json:"runs"`
}

const statusRunning = "running"

func newListedRun(info *workflowpb.WorkflowExecutionInfo) listedRun {
	run := listedRun{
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

func (a *app) runsListCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:     "list",
		Short:   "List runs: open ones first, then the latest",
		Long:    "List runs: open ones first, then the latest. An interrupted run stays open until its command is run again, or it is cancelled.",
		Example: "  sluice runs list --limit 5",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			temporal, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			runs, err := temporal.listRuns(command.Context(), limit)
			if err != nil {
				return err
			}
			return show(a, runList{Runs: runs}, printRuns)
		},
	}
	command.Flags().IntVar(&limit, "limit", 50, "the most runs to list")
	return command
}

func (c *connection) listRuns(ctx context.Context, limit int) ([]listedRun, error) {
	runs := []listedRun{}
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "ParentWorkflowId IS NULL"}
	for {
		page, err := c.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			if len(runs) >= limit {
				return runs, nil
			}
			run := newListedRun(info)
			// The list lags a moment behind, and a server that was stopped as a run ended has yet to catch up.
			if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				if run, err = c.findRun(ctx, run.ID, run.RunID); err != nil {
					return nil, err
				}
			}
			runs = append(runs, run)
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

// findRun describes a run; with no runID, the latest that has the id.
func (c *connection) findRun(ctx context.Context, id, runID string) (listedRun, error) {
	described, err := c.DescribeWorkflowExecution(ctx, id, runID)
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		return listedRun{}, usererr.New("there is no run %q", id).Then("see the ids with: sluice runs list")
	}
	return newListedRun(described.GetWorkflowExecutionInfo()), err
}

func printRuns(w io.Writer, list runList) {
	if len(list.Runs) == 0 {
		fmt.Fprintln(w, "No runs yet.")
		return
	}
	var rows [][]string
	for _, run := range list.Runs {
		took := ""
		if !run.Ended.IsZero() {
			took = run.Ended.Sub(run.Started).Round(100 * time.Millisecond).String()
		}
		rows = append(rows, []string{run.ID, run.Status, localTime(run.Started), took})
	}
	printTable(w, []string{"ID", "STATUS", "STARTED", "TOOK"}, rows)
}

func (a *app) runsCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Cancel an open run",
		Long:    "Cancel an open run. What its finished steps made is kept, and a later run of the same job reuses it.",
		Example: "  sluice runs cancel train-routing-3fa2c1d94b",
		Args:    takes("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			temporal, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			run, err := temporal.cancelRun(command.Context(), args[0])
			if err != nil {
				return err
			}
			return show(a, run, func(w io.Writer, run listedRun) {
				if run.Status == statusRunning {
					fmt.Fprintf(w, "%s will stop as soon as a worker sees the request.\n", run.ID)
				} else {
					fmt.Fprintf(w, "%s is %s.\n", run.ID, run.Status)
				}
			})
		},
	}
}

func (c *connection) cancelRun(ctx context.Context, id string) (listedRun, error) {
	const patience = 10 * time.Second
	run, err := c.findRun(ctx, id, "")
	if err != nil {
		return run, err
	}
	if run.Status != statusRunning {
		return run, usererr.New("%s is not open: it is %s", id, run.Status)
	}
	if err := c.CancelWorkflow(ctx, id, run.RunID); err != nil {
		return run, err
	}
	// A workflow cancels itself, and nobody may be polling for one that was interrupted.
	if strings.HasPrefix(run.queue, ownQueuePrefix) {
		undertaker, err := worker.Start(c.Client, nil, worker.Duties{Workflows: run.queue})
		if err != nil {
			return run, err
		}
		defer undertaker.Stop()
	}
	waiting, stopWaiting := context.WithTimeout(ctx, patience)
	defer stopWaiting()
	_ = c.GetWorkflow(waiting, id, run.RunID).Get(waiting, nil) // However it ended, or did not, the status tells.
	return c.findRun(ctx, id, run.RunID)
}
