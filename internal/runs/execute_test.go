package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/workflows"
)

// To a suspended process, its calls' deadlines seem to have passed long ago. Here that befalls the first call of two kinds.
func TestARunOutlastsDeadlinesThatPassDuringASuspension(t *testing.T) {
	var seen sync.Map
	w := newWorld(t, func(
		ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		if _, again := seen.LoadOrStore(method, true); !again {
			switch path.Base(method) {
			case "GetWorkflowExecutionHistory": // the long poll for the result, which has 65 seconds
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, 0)
				defer cancel()
			case "DescribeNamespace":
				time.Sleep(2500 * time.Millisecond)
			}
		}
		return invoke(ctx, method, request, reply, conn, options...)
	})
	require.NoError(t, w.Ping(t.Context(), time.Second))
	result, err := w.train(t.Context())
	require.NoError(t, err)
	require.True(t, result.Promoted)
}

func TestLargeInputsAndResultsGoThroughTheStore(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must.Get(w.train(ctx))
	const classes = 10_000
	table := []string{"text,topic"}
	for i := range classes {
		table = append(table, fmt.Sprintf("where is parcel %d,%s %[1]d", i, strings.Repeat("long label ", 20)))
	}
	spec := &job.Evaluate{}
	spec.SetDefaults()
	spec.Model, spec.Data.Path = "topics", filepath.Join(t.TempDir(), "classes.csv")
	require.NoError(t, os.WriteFile(spec.Data.Path, []byte(strings.Join(table, "\n")), 0o600))
	result, err := Execute(ctx, w.Client, "evaluate", workflows.Evaluate, spec, noProgress{})
	require.NoError(t, err)
	require.Greater(t, len(must.Get(json.Marshal(result))), 2<<20)

	large := w.training()
	for i := range 40_000 {
		large.Anonymize.Allow = append(large.Anonymize.Allow, fmt.Sprint(strings.Repeat("product", 8), i))
	}
	require.Greater(t, len(must.Get(json.Marshal(large))), 2<<20)
	w.steps.after("Plan the trials", func() { // A clean-up in mid-run must leave the run its payloads.
		w.until(func() bool { return must.Get(w.List(ctx, 1))[0].ID == "large" })
		inUse := must.Get(activities.HeldByOpenRuns(ctx, w.Temporal, ""))
		must.Get(w.store.Clean(ctx, store.CleanUp{InUse: inUse, Before: time.Now()}))
	})
	trained, err := Execute(ctx, w.Client, "large", workflows.Train, large, noProgress{})
	require.NoError(t, err)
	require.Equal(t, "topics@2", trained.Model)
	require.Contains(t, must.Get(w.Show(ctx, must.Get(w.Find(ctx, "evaluate", "")))).Error, "sluice clean removes")
}

func TestADamagedModelIsMadeAgainAndIsNeverPromoted(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	damage := func(model string) {
		file := w.store.Locate(must.Get(w.store.Resolve(ctx, model)).Model)
		content := must.Get(os.ReadFile(file))
		content[len(content)/2] ^= 0xff
		must.Succeed(t, os.WriteFile(file, content, 0o600))
	}
	must.Get(w.train(ctx))
	damage("topics@1")
	require.True(t, must.Get(w.train(ctx)).Promoted)
	require.NoError(t, registry.Probe(ctx, w.store, must.Get(w.store.Resolve(ctx, "topics"))))

	w.writeTickets(2)
	w.steps.after("Register the version and write its report", func() { damage("topics@3") })
	_, err := w.train(ctx)
	require.ErrorContains(t, err, "cannot be opened")
	require.Equal(t, 2, w.current())

	damage("topics@2")
	w.schedule("nightly", Timetable{Every: time.Hour}, "")
	fired, err := w.AwaitScheduled(ctx, w.trigger("nightly"), noProgress{})
	require.NoError(t, err)
	require.Contains(t, string(fired.Result), "cannot be compared with topics@2")
}

func TestASweepsOwnPageTellsItsRunningTrialFromTheQueuedOnes(t *testing.T) {
	w := newWorld(t)
	spec := w.training()
	spec.Model, spec.Effort, spec.Epochs = "", "thorough", 1000
	spec.Search.Families = []family.Name{"cnn"}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		w.until(func() bool {
			var running, queued int
			run, err := w.Find(t.Context(), "sweep", "")
			if err != nil {
				return false
			}
			for _, step := range must.Get(w.Show(t.Context(), run)).Pending {
				if step.Workflow == "sweep" && step.Started && step.Heartbeat.Epoch > 0 && step.Heartbeat.Loss > 0 {
					running++
				} else if step.Workflow == "sweep" && !step.Started && strings.Contains(step.Heartbeat.Step, "cnn-") {
					queued++
				}
			}
			return running == 1 && queued > 0
		})
	}()
	_, err := Execute(ctx, w.Client, "sweep", workflows.Train, spec, noProgress{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestWaitingForLabellersHardlyHeartbeats(t *testing.T) {
	var beats atomic.Int32
	w := newWorld(t, func(
		ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		if path.Base(method) == "RecordActivityTaskHeartbeat" {
			beats.Add(1)
		}
		return invoke(ctx, method, request, reply, conn, options...)
	})
	spec := &job.Label{}
	spec.SetDefaults()
	spec.Train, spec.Pool.Path, spec.Batch, spec.Solo = *w.training(), filepath.Join(t.TempDir(), "pool.csv"), 5, true
	require.NoError(t, os.Rename(w.tickets, spec.Pool.Path))
	w.writeTickets(2)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		w.until(func() bool {
			pending := must.Get(w.pendingSteps(t.Context(), "label"))
			return len(pending) == 1 && pending[0].Heartbeat.Unit == "rows to go"
		})
		beats.Store(0)
		time.Sleep(7 * time.Second) // Any other step would beat twice.
	}()
	_, err := Execute(ctx, w.Client, "label", workflows.Label, spec, noProgress{})
	require.ErrorIs(t, err, context.Canceled)
	require.Zero(t, beats.Load())
}
