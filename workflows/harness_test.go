package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/internal/webhook"
)

// harness runs workflows in Temporal's test environment, with the real steps and one store. A test replaces only the
// steps whose failure it is about.
type harness struct {
	interceptor.WorkerInterceptorBase
	t        *testing.T
	home     home.Folder
	store    *store.Store
	env      *testsuite.TestWorkflowEnvironment // of the next or latest run
	replaced map[string]replacement             // by the step's name

	mutex   sync.Mutex
	started []string // the steps of the latest run, one for each attempt
}

// replacement runs in place of a step. It may call the real one.
type replacement func(step func() (any, error)) (any, error)

func newHarness(t *testing.T) *harness {
	t.Setenv(webhook.Variable, "")
	folder := home.Folder(t.TempDir())
	return &harness{t: t, home: folder, store: store.InFolder(folder.Path("store")), replaced: map[string]replacement{}}
}

// execute runs a workflow to its end.
func execute[Out any](h *harness, definition, input any) (out Out, err error) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	h.mutex.Lock()
	h.env, h.started = suite.NewTestWorkflowEnvironment(), nil
	h.mutex.Unlock()
	h.env.SetTestTimeout(time.Minute)
	h.env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{h}, DeadlockDetectionTimeout: time.Minute})
	Register(h.env)
	h.env.RegisterWorkflow(timesOut)
	runner := &activities.Runner{Store: h.store, Home: h.home, Threads: 1}
	runner.Register(h.env)
	h.env.ExecuteWorkflow(definition, input)
	require.Eventually(h.t, runner.Idle, time.Minute, time.Millisecond) // A run that fails does not wait for its other steps.
	err = h.env.GetWorkflowResult(&out)
	return out, err
}

func (h *harness) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &intercepted{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, harness: h}
}

type intercepted struct {
	interceptor.ActivityInboundInterceptorBase
	harness *harness
}

func (i *intercepted) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	h, name := i.harness, activity.GetInfo(ctx).ActivityType.Name
	h.mutex.Lock()
	h.started = append(h.started, name)
	replace := h.replaced[name]
	h.mutex.Unlock()
	step := func() (any, error) { return i.Next.ExecuteActivity(ctx, in) }
	if replace != nil {
		return replace(step)
	}
	return step()
}

// replace sets what runs in place of a step. With nil, the real step runs again.
func (h *harness) replace(step string, with replacement) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.replaced[step] = with
}

// attempts counts how often the latest run started a step.
func (h *harness) attempts(step string) int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(h.started), func(name string) bool { return name != step }))
}

func returning[Out any](out Out) replacement {
	return func(func() (any, error)) (any, error) { return out, nil }
}

// failing is a step that has used up its retries.
func failing(message string) replacement {
	return func(func() (any, error)) (any, error) {
		return nil, temporal.NewNonRetryableApplicationError(message, activities.Failed, nil)
	}
}

// cancelling cancels the run once the real step has done its work, and before it has reported.
func (h *harness) cancelling(step func() (any, error)) (any, error) {
	out, err := step()
	h.env.CancelWorkflow()
	return out, err
}

// tickets writes a labelled table, and returns its path.
func (h *harness) tickets(seed uint64) string {
	var table strings.Builder
	require.NoError(h.t, generate.WriteTickets(&table, generate.Desk{Rows: 150, Seed: seed}.Tickets()))
	path := filepath.Join(h.t.TempDir(), "tickets.csv")
	require.NoError(h.t, os.WriteFile(path, []byte(table.String()), 0o600))
	return path
}

func (h *harness) trainJob(seed uint64) job.Train {
	var spec job.Train
	spec.SetDefaults()
	spec.Name, spec.Data.Path, spec.Text, spec.Label = "topics", h.tickets(seed), []string{"text"}, []string{"topic"}
	spec.Model, spec.Encoder = "linear", job.NoEncoder
	return spec
}

// current returns the number of the current version of the model that trainJob makes, or 0.
func (h *harness) current() int {
	return must.Get(h.store.Alias(h.t.Context(), "topics", store.Current)).Version
}

// listen starts the worker's webhook, which answers with a status, and returns the events that it gets.
func (h *harness) listen(status int) <-chan schedule.Event {
	events := make(chan schedule.Event, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event schedule.Event
		assert.NoError(h.t, json.NewDecoder(r.Body).Decode(&event))
		events <- event
		w.WriteHeader(status)
	}))
	h.t.Cleanup(server.Close)
	h.t.Setenv(webhook.Variable, server.URL)
	return events
}

// requireBadInput checks that a run failed with an error that the user can mend, and returns its advice.
func requireBadInput(t *testing.T, err error, words string) (next string) {
	t.Helper()
	problem, found := errors.AsType[*usererr.Error](activities.Unwrap(err))
	require.True(t, found, "not bad input: %v", err)
	require.Contains(t, problem.Problem, words)
	return problem.Next
}

// requireFailure checks the message that a user sees of a run that failed for another reason.
func requireFailure(t *testing.T, err error, message string) {
	t.Helper()
	require.EqualError(t, activities.Unwrap(err), message)
	require.False(t, usererr.Is(activities.Unwrap(err)))
}
