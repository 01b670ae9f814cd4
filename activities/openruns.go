package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/sluiceml/sluice/internal/store"
)

// The task queues that Sluice's workflows run on.
const (
	SharedQueue    = "sluice" // where `sluice up` and `sluice worker` take their work from
	OwnQueuePrefix = "run-"   // starts the name of each queue that only one command polls
)

// HeldByOpenRuns returns what the open runs, but for the one with the id except, may still need.
// Only references go through Temporal, so their histories name all of it.
func HeldByOpenRuns(ctx context.Context, temporal client.Client, except string) (inUse store.InUse, err error) {
	query := fmt.Sprintf("ExecutionStatus = 'Running' AND (TaskQueue = '%s' OR TaskQueue STARTS_WITH '%s')", SharedQueue, OwnQueuePrefix)
	err = EachRun(ctx, temporal, query, func(info *workflowpb.WorkflowExecutionInfo) error {
		if run := info.GetExecution(); run.GetWorkflowId() != except {
			return IgnoreNotFound(holdRun(ctx, temporal, run, &inUse))
		}
		return nil
	})
	return inUse, err
}

// EachRun visits the runs that match a query of Temporal's list, until visit fails.
func EachRun(ctx context.Context, temporal client.Client, query string, visit func(*workflowpb.WorkflowExecutionInfo) error) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := temporal.ListWorkflow(ctx, request)
		if err != nil {
			return fmt.Errorf("listing the runs: %w", err)
		}
		for _, info := range page.GetExecutions() {
			if err := visit(info); err != nil {
				return err
			}
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

func holdRun(ctx context.Context, temporal client.Client, run *commonpb.WorkflowExecution, inUse *store.InUse) error {
	described, err := temporal.DescribeWorkflowExecution(ctx, run.GetWorkflowId(), run.GetRunId())
	if err != nil || described.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return err // The list lags a moment behind.
	}
	for _, step := range described.GetPendingActivities() {
		_, id := identify(run.GetWorkflowId(), run.GetRunId(), step.GetActivityId())
		inUse.HoldCheckpoint(id)
	}
	events := temporal.GetWorkflowHistory(ctx, run.GetWorkflowId(), run.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			return err
		}
		for _, payload := range slices.Concat(
			event.GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads(),
			event.GetActivityTaskScheduledEventAttributes().GetInput().GetPayloads(),
			event.GetActivityTaskCompletedEventAttributes().GetResult().GetPayloads(),
			event.GetChildWorkflowExecutionCompletedEventAttributes().GetResult().GetPayloads(),
		) {
			inUse.Scan(payload.GetData())
		}
	}
	return nil
}

// IgnoreNotFound drops Temporal's error about a run or step that is gone.
func IgnoreNotFound(err error) error {
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		return nil
	}
	return err
}
