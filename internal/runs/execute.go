package runs

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/worker"
	"github.com/sluiceml/sluice/workflows"
)

// Progress is told how a run goes.
type Progress interface {
	activities.Watcher
	// Announce is called once the run is open.
	Announce(id string)
	// Close is called when the run has ended. Steps that were cut short may finish after it.
	Close()
}

// Execute runs a job's workflow to its end, or carries on with the open run that has the id.
// On the embedded server this process is its worker.
func Execute[S any, P job.SpecOf[S], R any](
	ctx context.Context, c *Client, id string, definition func(workflow.Context, job.Request[S]) (R, error), spec P, progress Progress,
) (result R, err error) {
	defer progress.Close()
	request := job.Request[S]{Job: *spec}
	queue := ownQueue(id)
	workerConfig := worker.ConfigFor(queue)
	if !c.isEmbedded() {
		if UsesLocalFiles(spec) {
			request.FilesQueue = queue + "-files"
		}
		queue, workerConfig = worker.SharedQueue, worker.Config{Compute: request.FilesQueue}
		if err := c.requireWorker(ctx); err != nil {
			return result, err
		}
	}
	if err := c.endIfCancelled(ctx, id); err != nil {
		return result, err
	}
	run, err := c.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       id,
		TaskQueue:                queue,
		StaticSummary:            spec.Kind() + " " + spec.Title(),
		WorkflowTaskTimeout:      workflows.TaskTimeout,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, definition, request)
	if err != nil {
		return result, fmt.Errorf("starting the run: %w", err)
	}
	err = c.await(ctx, run, &result, progress, func(ctx context.Context) error { return c.workOrFollow(ctx, id, workerConfig, progress) })
	return result, activities.Unwrap(err)
}

// ownQueue names the queue that only the command of one run polls.
func ownQueue(id string) string { return activities.OwnQueuePrefix + id }

// await waits for a run's result and decodes it into out. Meanwhile workOrFollow runs beside it.
func (c *Client) await(
	ctx context.Context, run client.WorkflowRun, out any, progress Progress, workOrFollow func(context.Context) error,
) error {
	progress.Announce(run.GetID())
	waiting, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var beside sync.WaitGroup
	defer beside.Wait()
	attending, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	tasks := []func(context.Context) error{workOrFollow}
	if !c.isEmbedded() {
		tasks = append(tasks, func(ctx context.Context) error { return c.watchWorkers(ctx, run.GetID()) })
	}
	for _, task := range tasks {
		beside.Go(func() {
			if err := task(attending); err != nil {
				abort(err)
			}
		})
	}
	err := c.result(waiting, run, out)
	if err != nil {
		progress.Close() // This comes before the worker stops, or the steps that it interrupts would be listed as done.
		if waiting.Err() != nil {
			return context.Cause(waiting)
		}
	}
	return err
}

// workOrFollow does this process's part in a run until ctx ends. If the same command was started several times, one process works and
// the others show its progress, ready to take over.
func (c *Client) workOrFollow(ctx context.Context, id string, workerConfig worker.Config, watcher activities.Watcher) error {
	folder, err := c.config.Home.Make("locks")
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(folder, store.Digest(id)))
	defer lock.Close()
	follower := &follower{client: c, id: id, watcher: watcher}
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			break
		}
		if !follower.poll(ctx) {
			return nil
		}
	}

	// Holding the lock proves that whoever began this command's steps is gone. If this fails they time out instead.
	_ = c.retryOrphanedSteps(ctx, id)
	if c.isEmbedded() {
		follower.forget()
	} else {
		watcher = nil // The follower shows this process's steps with all the others.
	}
	own, err := worker.Start(c.Temporal, c.config.NewRunner(watcher), workerConfig)
	if err != nil {
		return err
	}
	defer own.Stop()
	if !c.isEmbedded() {
		follower.follow(ctx)
	}
	<-ctx.Done()
	return nil
}
