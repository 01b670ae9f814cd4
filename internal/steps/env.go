// Package steps holds what the steps of all jobs share. Each job's own steps are plain functions in a package
// below it, of the form func(ctx, steps.Env, Input) (Output, error); none of them knows Temporal.
package steps

import (
	"context"

	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
)

// Env is what a step may use beside its input.
type Env struct {
	Store *store.Store
	Home  home.Folder
	Host  fitting.Host // threads, progress and checkpoints
	Run   string       // unique to this run of the job, and the same in every attempt of its steps
	// ScheduledModel asks Temporal for the name under which a schedule makes versions. It is "" if there is no such schedule.
	ScheduledModel func(ctx context.Context, schedule string) (string, error)
}

// Func is a step. It may run more than once, and even twice at a time: it must end the same way.
// Its input and output travel through Temporal, so they are small, and hold no row's text and no secret.
type Func[In, Out any] func(ctx context.Context, env Env, in In) (Out, error)

// Scratch returns a new private folder for temporary files, and the function that removes it. Raw text never goes there.
func (e Env) Scratch() (path string, remove func(), err error) { return e.Home.Scratch() }
