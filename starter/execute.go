package starter

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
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

// launched describes a run that a command starts, or finds open.
type launched struct {
	id, summary string
	filesQueue  string // on a cluster, where this command takes the steps that touch its files; may be empty
}

// ownQueuePrefix starts the name of each queue that only one command polls.
const ownQueuePrefix = activities.OwnQueuePrefix

// execute runs a workflow to its end, showing its progress. On the embedded server this process is its worker.
func execute[In, Out any](ctx context.Context, a *app, run launched, definition func(workflow.Context, In) (Out, error), in In) (out Out, err error) {
	temporal, err := a.connect(ctx)
	if err != nil {
		return out, err
	}
	queue, duties := worker.SharedQueue, worker.Duties{Compute: run.filesQueue}
	if temporal.member != nil {
		queue = ownQueuePrefix + run.id
		duties = worker.AllDuties(queue)
	} else if err := a.requireWorker(ctx, temporal); err != nil {
		return out, err
	}
	handle, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                       run.id,
		TaskQueue:                queue,
		StaticSummary:            run.summary,
		WorkflowTaskTimeout:      workflows.TaskTimeout,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, definition, in)
	if err != nil {
		return out, fmt.Errorf("starting the run: %w", err)
	}
	a.announce(temporal, handle)
	err = a.await(ctx, handle, &out, func(ctx context.Context, display *display) error {
		return a.attend(ctx, temporal, run.id, duties, display)
	})
	return out, activities.Unwrap(err)
}

// await decodes a run's result into out. Until there is one, attend runs beside it.
func (a *app) await(ctx context.Context, run client.WorkflowRun, out any, attend func(context.Context, *display) error) error {
	display := newDisplay(a.stderr, a.brief)
	defer display.close()
	var beside sync.WaitGroup
	defer beside.Wait()
	attending, leave := context.WithCancel(context.WithoutCancel(ctx))
	defer leave()
	beside.Go(func() {
		if err := attend(attending, display); err != nil && attending.Err() == nil {
			a.abort(err)
		}
	})
	if a.connection.member == nil {
		beside.Go(func() { a.watchFleet(attending, a.connection, run.GetID()) })
	}
	err := run.Get(ctx, out)
	if err != nil {
		display.close() // Before the worker stops, or the steps that it cuts short would be listed as done.
	}
	return err
}

func (a *app) announce(temporal *connection, run client.WorkflowRun) {
	where := ""
	if temporal.member != nil {
		if addresses, err := temporal.member.Addresses(); err == nil {
			where = "; watch it at " + addresses.Link("/namespaces/"+temporal.namespace+"/workflows/"+run.GetID())
		}
	}
	fmt.Fprintf(a.stderr, "Run %s%s\n", run.GetID(), where)
}

// attend does this command's part in a run until ctx ends. Of several commands that are the same, one works and the
// others follow, ready to take over.
func (a *app) attend(ctx context.Context, temporal *connection, id string, duties worker.Duties, display *display) error {
	folder, err := a.home.Make("locks")
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(folder, store.Digest(id)))
	defer lock.Close()
	follower := &follower{temporal: temporal, id: id, display: display}
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			break
		}
		if !follower.look(ctx) {
			return nil
		}
	}

	var watcher activities.Watcher
	if temporal.member != nil {
		follower.forget()
		watcher = display
		// Holding the lock proves that whoever began the run's started steps is gone. If this fails they time out instead.
		_ = worker.Revive(ctx, temporal, temporal.namespace, id)
	}
	own, err := worker.Start(temporal.Client, a.runner(watcher), duties)
	if err != nil {
		return err
	}
	defer own.Stop()
	if temporal.member == nil {
		follower.follow(ctx)
	}
	<-ctx.Done()
	return nil
}

// filesQueue returns the queue on which a cluster's run reaches this machine's files, or "" if it has no need to.
func (a *app) filesQueue(id string, spec job.Spec) string {
	paths := spec.Paths()
	isLocal := func(location *string) bool { return *location == "-" || job.IsFile(*location) }
	locations := slices.Concat(paths.Files, paths.Outputs)
	for _, table := range paths.Tables {
		locations = append(locations, &table.Path)
	}
	usesModelFile := slices.ContainsFunc(paths.Models, func(model *string) bool { return job.IsModelFile(*model) })
	if a.temporalAddress == "" || !usesModelFile && len(paths.EncoderFolders()) == 0 && !slices.ContainsFunc(locations, isLocal) {
		return ""
	}
	return ownQueuePrefix + id + "-files"
}
