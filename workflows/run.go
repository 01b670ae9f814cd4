// Package workflows holds one Temporal workflow per job. Each reads as the business process: it does no I/O and no
// mathematics, and passes references to artifacts, never rows or weights.
package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
)

const (
	// heartbeatTimeout is how long a lost worker goes unnoticed. A command that resumes its own run does not wait for it.
	heartbeatTimeout = 15 * time.Second
	// waitingTimeout takes its place for a step that only waits.
	waitingTimeout = 5 * time.Minute
	// longestStep is only a last resort: heartbeats tell a slow step from a dead one.
	longestStep = 7 * 24 * time.Hour
	// TaskTimeout is how long a run stands still if its process is killed while it decides on the next step.
	TaskTimeout = 3 * time.Second
)

// ComputeQueue names the queue for heavy steps that goes with a workflow's own queue.
func ComputeQueue(queue string) string { return queue + "-compute" }

type (
	filesQueueKey struct{}
	scheduleKey   struct{}
)

// begin validates a job, and returns the context in which its steps run.
func begin[S any, P job.SpecOf[S]](ctx workflow.Context, request *job.Request[S]) (workflow.Context, error) {
	if err := P(&request.Job).Validate(); err != nil { //workflowcheck:ignore Validation reads only the job.
		return nil, activities.BadInputError(err)
	}
	if request.Window != nil {
		job.SetWindow(P(&request.Job), request.Window)
	}
	ctx = workflow.WithValue(ctx, scheduleKey{}, request.Schedule)
	return workflow.WithValue(ctx, filesQueueKey{}, request.FilesQueue), nil
}

// uncancellable returns the context for steps that must follow what a run has already done.
func uncancellable(ctx workflow.Context) workflow.Context {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return ctx
}

// pending is the result of a step or child workflow that has been started.
type pending[Out any] struct{ future workflow.Future }

func (p pending[Out]) wait(ctx workflow.Context) (Out, error) {
	var out Out
	err := p.future.Get(ctx, &out)
	if err != nil && ctx.Err() != nil { // A step of a cancelled run is not retried, so its interruption arrives as a failure.
		return out, ctx.Err()
	}
	return out, err
}

// waitAll returns the results in the order given, whichever finishes first.
func waitAll[Out any](ctx workflow.Context, started []pending[Out]) ([]Out, error) {
	results := make([]Out, len(started))
	for i, one := range started {
		var err error
		if results[i], err = one.wait(ctx); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// do runs a step and waits for it. The summary is what people see of it, in the UI and in the terminal.
func do[In, Out any](ctx workflow.Context, step activities.Step[In, Out], summary string, in In) (Out, error) {
	workflow.SetCurrentDetails(ctx, summary)
	return start(ctx, step, summary, in).wait(ctx)
}

// start runs a step without waiting for it.
func start[In, Out any](ctx workflow.Context, step activities.Step[In, Out], summary string, in In) pending[Out] {
	timeout := heartbeatTimeout
	if step.Place == activities.Waiting {
		timeout = waitingTimeout
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queueFor(ctx, step.Place),
		Summary:             summary,
		StartToCloseTimeout: longestStep,
		HeartbeatTimeout:    timeout,
		// These steps write outputs and tell people, so a run is not cancelled until they have stopped. If its last one
		// finishes instead, the run completes.
		WaitForCancellation: step.Place == activities.Anywhere || step.Place == activities.AtFiles,
		// An interrupted step goes on at once, however often. A failing one sets its own delay, and gives up.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 50 * time.Millisecond, BackoffCoefficient: 1, MaximumInterval: time.Minute},
	})
	return pending[Out]{workflow.ExecuteActivity(ctx, step.Name, summary, in)}
}

// startChild runs a workflow as a child, whose id is the parent's followed by name.
func startChild[In, Out any](
	ctx workflow.Context, child func(workflow.Context, In) (Out, error), name, summary string, in In,
) pending[Out] {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          workflow.GetInfo(ctx).WorkflowExecution.ID + "." + name,
		StaticSummary:       summary,
		WorkflowTaskTimeout: TaskTimeout,
	})
	return pending[Out]{workflow.ExecuteChildWorkflow(ctx, child, in)}
}

func queueFor(ctx workflow.Context, place activities.Place) string {
	queue := workflow.GetInfo(ctx).TaskQueueName
	filesQueue, _ := ctx.Value(filesQueueKey{}).(string)
	switch {
	case place == activities.Anywhere:
		return queue
	case place != activities.Compute && filesQueue != "":
		return filesQueue
	default:
		return ComputeQueue(queue)
	}
}
