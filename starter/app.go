package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
)

// app is what every command shares: its streams, the global flags, and what they open.
type app struct {
	stdout, stderr io.Writer
	abort          context.CancelCauseFunc // ends the command with an error, from any goroutine

	homePath, storeURL, temporalAddress, namespace string
	json                                           bool
	threads                                        int

	brief bool // progress leaves out the steps that end at once

	home       home.Folder
	store      *store.Store
	log        *slog.Logger // nil for the one in the home
	connection *connection  // nil until a command needs Temporal

	inputsUnchanged func() error // nil unless the command is running a job on files that must stand still
}

// prepare applies the global flags.
func (a *app) prepare() (err error) {
	if a.threads < 1 {
		return usererr.New("--threads is %d; it must be 1 or more", a.threads)
	}
	if a.namespace != "" && a.temporalAddress == "" {
		return usererr.New("--namespace is for a cluster, and none is named").Then("give its address with --temporal")
	}
	if a.home, err = home.Find(a.homePath); err != nil {
		return err
	}
	a.store, err = store.At(cmp.Or(a.storeURL, a.home.Path("store")), a.home.Path("scratch"))
	return err
}

// env returns the Env of a step that runs in this process, outside any workflow, and shows no progress.
func (a *app) env() steps.Env {
	return steps.Env{
		Store: a.store, Home: a.home, Host: fitting.Cores(a.threads), Run: "direct/" + rand.Text(), ScheduledModel: a.scheduledModel,
	}
}

// scheduledModel is the one thing for which a command with no server may connect to one.
func (a *app) scheduledModel(ctx context.Context, id string) (string, error) {
	temporal, err := a.connect(ctx)
	if err != nil {
		return "", err
	}
	return activities.ScheduledModel(ctx, temporal.Temporal, id)
}

// runner runs this process's activities.
func (a *app) runner(watcher activities.Watcher) *activities.Runner {
	return &activities.Runner{Store: a.store, Home: a.home, Threads: a.threads, Watcher: watcher, InputsUnchanged: a.inputsUnchanged}
}
