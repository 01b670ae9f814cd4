package activities

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
)

// Runner holds what the activities of one process share.
type Runner struct {
	Store   *store.Store
	Home    home.Folder
	Threads int     // cores, shared evenly between the compute steps that are running
	Watcher Watcher // may be nil
	// InputsUnchanged, if set, is asked before and after each step that touches the job's files.
	InputsUnchanged func() error

	running atomic.Int32
	busy    atomic.Int32
}

// Heartbeat is what a running step reports to Temporal, and what the UI shows of it.
type Heartbeat struct {
	Step string `json:"step"`
	fitting.Status
	// Failures counts the attempts that failed by themselves, as opposed to those whose process was stopped.
	Failures int `json:"failures,omitempty"`
}

// Watcher follows running steps. Its methods are called from several goroutines.
type Watcher interface {
	Update(id string, beat Heartbeat)
	Finish(id string)
}

// beatInterval paces the watcher; the SDK sends heartbeats to the server less often.
const beatInterval = 200 * time.Millisecond

// Idle reports whether no step is running.
func (r *Runner) Idle() bool { return r.running.Load() == 0 }

// attempt runs one attempt of a step.
func (r *Runner) attempt(ctx context.Context, summary string, place Place, step func(context.Context, steps.Env) error) error {
	r.running.Add(1)
	defer r.running.Add(-1)
	if place == Compute || place == AtFiles {
		r.busy.Add(1)
		defer r.busy.Add(-1)
	}
	info := activity.GetInfo(ctx)
	run, id := identify(info.WorkflowExecution.ID, info.WorkflowExecution.RunID, info.ActivityID)
	var earlier Heartbeat
	if activity.HasHeartbeatDetails(ctx) {
		_ = activity.GetHeartbeatDetails(ctx, &earlier) // Without it, only the count of failures starts again.
	}
	host := newHost(ctx, r, r.Store.Checkpoint(id), Heartbeat{Step: summary, Failures: earlier.Failures})

	stopHeartbeats := r.startHeartbeats(ctx, id, host)
	err := cmp.Or(r.checkInputs(place), host.restore(info.Attempt))
	if err == nil {
		err = steps.WithoutPanic(func() error {
			scheduledModel := func(ctx context.Context, id string) (string, error) {
				return ScheduledModel(ctx, activity.GetClient(ctx), id)
			}
			return step(ctx, steps.Env{Store: r.Store, Home: r.Home, Host: host, Run: run, ScheduledModel: scheduledModel})
		})
	}
	if bug, panicked := errors.AsType[*steps.Bug](err); panicked {
		activity.GetLogger(ctx).Error("step panicked", "cause", bug.Cause, "stack", bug.Stack)
	}
	err = cmp.Or(r.checkInputs(place), disk.Explain(err, string(r.Home)))
	host.finish(err == nil)
	stopHeartbeats()
	return forTemporal(ctx, err, host.beat())
}

// identify returns the names of a run and of one of its steps, which all attempts share.
func identify(workflowID, runID, activityID string) (run, step string) {
	run = workflowID + "/" + runID
	return run, run + "/" + activityID
}

// startHeartbeats heartbeats from a goroutine of its own, so that a step that is busy or waiting is not taken for dead.
// With nothing new to tell, it beats five times in the step's heartbeat timeout.
func (r *Runner) startHeartbeats(ctx context.Context, id string, host *host) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(beatInterval)
		defer ticker.Stop()
		var sent Heartbeat
		var due time.Time
		for {
			r.watch(id, host.beat())
			select {
			case now := <-ticker.C:
				if beat := host.beat(); beat != sent || now.After(due) {
					activity.RecordHeartbeat(ctx, beat)
					sent, due = beat, now.Add(activity.GetInfo(ctx).HeartbeatTimeout/5)
				}
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		if r.watch(id, host.beat()); r.Watcher != nil {
			r.Watcher.Finish(id)
		}
	}
}

func (r *Runner) watch(id string, beat Heartbeat) {
	if r.Watcher != nil {
		r.Watcher.Update(id, beat)
	}
}

// checkInputs fails if the job's files have changed. A run's id stands for their content, so a later command on the original
// files would otherwise resume a run that had read other data.
func (r *Runner) checkInputs(place Place) error {
	if place != AtFiles || r.InputsUnchanged == nil {
		return nil
	}
	return r.InputsUnchanged()
}
