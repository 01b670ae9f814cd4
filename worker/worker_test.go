package worker

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/servicetest"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/workflows"
)

// fixture is one test's queue and store on a real Temporal server.
type fixture struct {
	*testing.T
	temporal client.Client
	queue    string
	home     home.Folder
	store    *store.Store
}

func TestWorker(t *testing.T) {
	options := client.Options{HostPort: servicetest.Temporal(t, "ml"), Namespace: "ml"}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	for name, test := range map[string]func(fixture){
		"counts its steps by outcome":          countsSteps,
		"polls only its own queues":            pollsOnlyItsQueues,
		"drain lets a step finish":             drainLetsAStepFinish,
		"drain hands over a step after grace":  func(f fixture) { handsOver(f, func(w *Worker) { w.Drain(0) }) },
		"stop hands over the step that it ran": func(f fixture) { handsOver(f, (*Worker).Stop) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connection := must.Get(client.Dial(options))
			t.Cleanup(connection.Close)
			folder := home.Folder(t.TempDir())
			test(fixture{T: t, temporal: connection, queue: t.Name(), home: folder, store: store.InFolder(folder.Path("store"))})
		})
	}
}

func (f fixture) startWorker(config Config) *Worker {
	w := must.Get(Start(f.temporal, &activities.Runner{Store: f.store, Home: f.home, Threads: 1}, config))
	f.Cleanup(w.Stop)
	return w
}

func (f fixture) startRun(workflow, input any) client.WorkflowRun {
	options := client.StartWorkflowOptions{TaskQueue: f.queue, WorkflowTaskTimeout: workflows.TaskTimeout}
	return must.Get(f.temporal.ExecuteWorkflow(f.Context(), options, workflow, input))
}

// anonymize starts a job of one step on the compute queue, and returns where its output goes.
func (f fixture) anonymize(column string) (run client.WorkflowRun, out string) {
	var spec job.Anonymize
	spec.SetDefaults()
	folder := f.TempDir()
	spec.Data.Path, spec.Text, spec.Out = filepath.Join(folder, "in.csv"), []string{column}, filepath.Join(folder, "out.csv")
	require.NoError(f, os.WriteFile(spec.Data.Path, []byte("text\nmail anna@example.com\n"), 0o600))
	return f.startRun(workflows.Anonymize, job.Request[job.Anonymize]{Job: spec}), spec.Out
}

// startHeldStep starts a run whose last step posts to a webhook. The webhook reports each attempt on posted, and keeps
// it waiting until release is closed.
func (f fixture) startHeldStep() (run client.WorkflowRun, posted <-chan struct{}, release chan<- struct{}) {
	arrived, released := make(chan struct{}, 8), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		arrived <- struct{}{}
		select {
		case <-released:
		case <-r.Context().Done():
		}
	}))
	f.Cleanup(server.Close)
	require.NoError(f, steps.ScheduleWebhook(f.store, "nightly").Save(f.Context(), server.URL))
	invalidJob := schedule.Plan{ID: "nightly", Workflow: "Anonymize", Job: json.RawMessage("{}"), Timeout: time.Hour}
	return f.startRun(workflows.Scheduled, invalidJob), arrived, released
}

func scrape(registry *prometheus.Registry) string {
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

// startMeasuredWorker starts a worker on both queues, with metrics.
func (f fixture) startMeasuredWorker() (*Worker, *prometheus.Registry) {
	config, registry := ConfigFor(f.queue), prometheus.NewRegistry()
	config.Metrics = NewMetrics(registry)
	return f.startWorker(config), registry
}

func countsSteps(f fixture) {
	_, registry := f.startMeasuredWorker()
	good, out := f.anonymize("text")
	bad, _ := f.anonymize("body")
	require.NoError(f, good.Get(f.Context(), nil))
	require.Equal(f, "text\nmail <EMAIL>\n", string(must.Get(os.ReadFile(out))))
	require.True(f, usererr.Is(activities.Unwrap(bad.Get(f.Context(), nil))))
	for _, line := range []string{
		`sluice_steps_total{outcome="done",step="CutForAnonymizing"} 1`,
		`sluice_steps_total{outcome="bad_input",step="CutForAnonymizing"} 1`,
		`sluice_steps_running{step="CutForAnonymizing"} 0`,
		`sluice_step_seconds_count{step="CutForAnonymizing"} 2`,
		`sluice_step_wait_seconds_count{step="CutForAnonymizing"} 2`,
	} {
		require.Contains(f, scrape(registry), line+"\n")
	}
}

func pollsOnlyItsQueues(f fixture) {
	f.startWorker(Config{Workflows: f.queue})
	run, out := f.anonymize("text")
	isQueued := func() bool {
		pending := must.Get(f.temporal.DescribeWorkflowExecution(f.Context(), run.GetID(), "")).GetPendingActivities()
		return len(pending) == 1 && pending[0].GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED
	}
	require.Eventually(f, isQueued, time.Minute, 20*time.Millisecond)
	compute := workflows.ComputeQueue(f.queue)
	require.Empty(f, must.Get(f.temporal.DescribeTaskQueue(f.Context(), compute, enums.TASK_QUEUE_TYPE_ACTIVITY)).GetPollers())

	f.startWorker(Config{Compute: compute})
	require.NoError(f, run.Get(f.Context(), nil))
	require.FileExists(f, out)
	require.Empty(f, must.Get(f.temporal.DescribeTaskQueue(f.Context(), compute, enums.TASK_QUEUE_TYPE_WORKFLOW)).GetPollers())
}

func drainLetsAStepFinish(f fixture) {
	w, registry := f.startMeasuredWorker()
	_, posted, release := f.startHeldStep()
	<-posted
	time.AfterFunc(200*time.Millisecond, func() { close(release) }) // The step is still running when the drain begins.
	w.Drain(time.Hour)
	require.Contains(f, scrape(registry), `sluice_steps_total{outcome="done",step="NotifyWebhook"} 1`)
}

func handsOver(f fixture, stop func(*Worker)) {
	first, registry := f.startMeasuredWorker()
	run, posted, release := f.startHeldStep()
	<-posted
	stop(first)
	require.Eventually(f, first.runner.Idle, time.Minute, 10*time.Millisecond)
	close(release)

	_, next := f.startMeasuredWorker()
	require.True(f, usererr.Is(activities.Unwrap(run.Get(f.Context(), nil))), "the run ends with its job's own error")
	require.Contains(f, scrape(registry), `sluice_steps_total{outcome="interrupted",step="NotifyWebhook"}`)
	require.Contains(f, scrape(next), `sluice_steps_total{outcome="done",step="NotifyWebhook"} 1`)
	require.NotContains(f, scrape(next), `sluice_step_wait_seconds_count{step="NotifyWebhook"}`, "only a first attempt's wait counts")
}

func TestOutcomeOfAnAttempt(t *testing.T) {
	for _, c := range []struct {
		err  error
		want string
	}{
		{nil, "done"},
		{activities.InterruptedError(), "interrupted"},
		{errors.New("context canceled"), "interrupted"}, // how the step of a cancelled run ends
		{activities.BadInputError(usererr.New("no such column")), "bad_input"},
		{temporal.NewApplicationError("ClickHouse is away", activities.Failed), "failed"},
	} {
		require.Equal(t, c.want, outcomeOf(c.err), "%v", c.err)
	}
}
