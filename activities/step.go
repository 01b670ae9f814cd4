// Package activities turns the steps of internal/steps into Temporal activities. It adds heartbeats, checkpoints
// and Temporal's error types, the same way for all of them; each job's file only lists its steps.
package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/sluiceml/sluice/internal/steps"
)

// Place says which task queue a step runs on.
type Place int

const (
	// Anywhere is for steps that take a moment, and need only the store.
	Anywhere Place = iota
	// Compute is for steps that keep cores busy. Its queue has as many slots as the worker has cores.
	Compute
	// AtFiles is Compute on a machine that has the job's local files.
	AtFiles
	// Waiting is AtFiles for a step that waits for days and uses no core. It heartbeats seldom, as Temporal Cloud bills each beat.
	Waiting
)

// Step is an activity with the types of its input and output.
type Step[In, Out any] struct {
	Name  string
	Place Place
}

var registrations []func(worker.ActivityRegistry, *Runner)

// define makes a step into an activity. The name is shown in the UI and recorded in histories, so it never changes.
func define[In, Out any](name string, place Place, run steps.Func[In, Out]) Step[In, Out] {
	registrations = append(registrations, func(registry worker.ActivityRegistry, runner *Runner) {
		registry.RegisterActivityWithOptions(func(ctx context.Context, summary string, in In) (out Out, err error) {
			err = runner.attempt(ctx, summary, place, func(ctx context.Context, env steps.Env) error {
				if out, err = run(ctx, env, in); err != nil {
					return err
				}
				return payloadStore{runner.Store}.prepare(context.WithoutCancel(ctx), out)
			})
			return out, err
		}, activity.RegisterOptions{Name: name})
	})
	return Step[In, Out]{Name: name, Place: place}
}

// Register adds every activity to a worker.
func (r *Runner) Register(registry worker.ActivityRegistry) {
	for _, register := range registrations {
		register(registry, r)
	}
}
