package runs

import (
	"context"
	"fmt"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sluiceml/sluice/activities"
)

// Trim deletes the histories of the runs that ended before a time, and returns how many there were, not counting
// children. It leaves a cluster alone, whose namespace has a retention of its own and may hold other people's workflows.
func (c *Client) Trim(ctx context.Context, before time.Time, dryRun bool) (trimmed int, err error) {
	if !c.isEmbedded() {
		return 0, nil
	}
	ended := fmt.Sprintf("CloseTime < '%s'", before.UTC().Format(time.RFC3339Nano))
	// Each schedule is a workflow too, which leaves a history behind from time to time. Only a query that names them lists those.
	queries := []string{ended, ended + " AND TemporalNamespaceDivision = 'TemporalScheduler'"}
	var old []*commonpb.WorkflowExecution
	for i, query := range queries {
		err := activities.EachRun(ctx, c.Temporal, query, func(info *workflowpb.WorkflowExecutionInfo) error {
			if old = append(old, info.GetExecution()); i == 0 && info.GetParentExecution() == nil {
				trimmed++
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	if dryRun || len(old) == 0 {
		return trimmed, nil
	}
	for _, run := range old {
		request := &workflowservice.DeleteWorkflowExecutionRequest{Namespace: c.Namespace, WorkflowExecution: run}
		if _, err := c.Temporal.WorkflowService().DeleteWorkflowExecution(ctx, request); activities.IgnoreNotFound(err) != nil {
			return 0, err
		}
	}
	return trimmed, c.awaitNone(ctx, ended)
}

// awaitNone waits while the runs that match a query grow fewer. The server deletes in the background, and may stop with this
// process. What is left then is deleted once it runs again.
func (c *Client) awaitNone(ctx context.Context, query string) error {
	const interval, mostIdleLooks = 200 * time.Millisecond, 50
	for last, idle := int64(-1), 0; idle < mostIdleLooks && pause(ctx, interval); idle++ {
		left, err := c.Temporal.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		if err != nil || left.GetCount() == 0 {
			return err
		}
		if left.GetCount() != last {
			last, idle = left.GetCount(), 0
		}
	}
	return ctx.Err()
}
