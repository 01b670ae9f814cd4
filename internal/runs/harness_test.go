package runs

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/servicetest"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/workflows"
)

// world is a real Temporal server that is used as a home's own, with a store and a table of generated tickets.
type world struct {
	*Client
	t       *testing.T
	store   *store.Store
	tickets string
	steps   *hooks
}

func newWorld(t *testing.T, interceptors ...grpc.UnaryClientInterceptor) *world {
	t.Parallel()
	folder := home.Folder(t.TempDir())
	w := &world{t: t, store: store.InFolder(folder.Path("store")), tickets: filepath.Join(t.TempDir(), "tickets.csv"), steps: &hooks{}}
	w.writeTickets(1)
	config := Config{Store: w.store, Home: folder, Log: slog.New(slog.DiscardHandler)}
	config.NewRunner = func(activities.Watcher) *activities.Runner {
		return &activities.Runner{Store: w.store, Home: folder, Threads: 1, Watcher: w.steps}
	}
	options := client.Options{HostPort: servicetest.Temporal(t, "ml"), Namespace: "ml"}
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(interceptors...)}
	w.Client = must.Get(Embedded(config, options))
	return w
}

func (w *world) writeTickets(seed uint64) {
	var table strings.Builder
	require.NoError(w.t, generate.WriteTickets(&table, generate.Desk{Rows: 150, Seed: seed}.Tickets()))
	require.NoError(w.t, os.WriteFile(w.tickets, []byte(table.String()), 0o600))
}

func (w *world) training() *job.Train {
	spec := &job.Train{}
	spec.SetDefaults()
	spec.Name, spec.Data.Path, spec.Text, spec.Label, spec.Model = "topics", w.tickets, []string{"text"}, []string{"topic"}, "linear"
	spec.Encoder = job.NoEncoder
	return spec
}

const trainingID = "train-topics"

func (w *world) train(ctx context.Context) (train.Result, error) {
	return Execute(ctx, w.Client, trainingID, workflows.Train, w.training(), noProgress{})
}

func (w *world) current() int {
	return must.Get(w.store.Alias(w.t.Context(), "topics", store.Current)).Version
}

// schedule creates a paused schedule of the training.
func (w *world) schedule(id string, timetable Timetable, webhook string) Schedule {
	spec := w.training()
	plan := schedule.Plan{ID: id, Workflow: "Train", Job: must.Get(json.Marshal(spec)), Timeout: time.Hour}
	paused := NewSchedule{Spec: spec, Plan: plan, Timetable: timetable, Webhook: webhook, Paused: true}
	require.NoError(w.t, w.CreateSchedule(w.t.Context(), paused))
	return must.Get(w.FindSchedule(w.t.Context(), id))
}

// trigger starts a schedule's run, which has no worker until it is awaited.
func (w *world) trigger(id string) Run {
	return must.Get(w.Trigger(w.t.Context(), must.Get(w.FindSchedule(w.t.Context(), id))))
}

// cancel does what Temporal's UI does, and waits until the server has the request for each of the runs.
func (w *world) cancel(ids ...string) {
	if err := w.Temporal.CancelWorkflow(w.t.Context(), ids[0], ""); err != nil {
		w.t.Error(err)
	}
	for _, id := range ids {
		w.until(func() bool { return must.Get(w.Find(w.t.Context(), id, "")).cancelRequested })
	}
}

func (w *world) until(happened func() bool) {
	w.t.Helper()
	assert.Eventually(w.t, happened, time.Minute, 20*time.Millisecond)
}

// hooks acts at the moment when a step has done its work, and has not yet told the server.
type hooks struct {
	summaries, actions sync.Map
}

// after acts once, after the next step that has the summary.
func (h *hooks) after(summary string, act func()) { h.actions.Store(summary, act) }

func (h *hooks) Update(id string, beat activities.Heartbeat) { h.summaries.Store(id, beat.Step) }

func (h *hooks) Finish(id string) {
	summary, _ := h.summaries.Load(id)
	if act, found := h.actions.LoadAndDelete(summary); found {
		act.(func())()
	}
}
