package runs

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/workflows"
)

func TestACancelledRunEitherLeavesCurrentOrSaysThatItPromoted(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.schedule("nightly", Timetable{Every: time.Hour}, "")
	fire := func(cancelAfter string) (result train.Result, err error) {
		run := w.trigger("nightly")
		w.steps.after(cancelAfter, func() { w.cancel(run.ID, run.ID+".job") })
		fired, err := w.AwaitScheduled(ctx, run, noProgress{})
		if err == nil {
			err = json.Unmarshal(fired.Result, &result)
		}
		return result, err
	}

	_, err := fire("Decide whether topics@1 becomes current")
	require.EqualError(t, err, "the run was cancelled")
	require.Zero(t, w.current())

	result, err := fire("Record the decision")
	require.NoError(t, err)
	require.Equal(t, registry.Promoted, result.Outcome, "the data is the same, but its version was never judged")
	require.Equal(t, 2, w.current())

	pinned := store.Move{Version: 2, Pinned: true}
	must.Get(w.store.MoveAlias(ctx, "topics", store.Current, must.Get(w.store.Alias(ctx, "topics", store.Current)), pinned))
	w.writeTickets(2)
	for _, want := range []registry.Outcome{registry.Kept, registry.Unchanged} {
		result, err = fire("no step")
		require.NoError(t, err)
		require.Equal(t, want, result.Outcome)
	}
}

func TestARunThatWroteItsOutputIsNotCalledCancelled(t *testing.T) {
	w := newWorld(t)
	spec := &job.Anonymize{}
	spec.SetDefaults()
	spec.Data.Path, spec.Text, spec.Out = w.tickets, []string{"text"}, filepath.Join(t.TempDir(), "out.csv")
	cancelled := false
	w.steps.after("Anonymize the table, or cut it into shards", func() {
		w.cancel("anonymize")
		cancelled = true
	})
	_, err := Execute(t.Context(), w.Client, "anonymize", workflows.Anonymize, spec, noProgress{})
	require.NoError(t, err)
	require.True(t, cancelled)
	require.NotEmpty(t, must.Get(os.ReadFile(spec.Out)))
}

func TestARunThatIsCancelledWhileItsCommandIsAwayEnds(t *testing.T) {
	w := newWorld(t)
	abandonAndCancel := func() Run {
		interrupted, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		w.steps.after("Read and anonymize the table", interrupt)
		_, err := w.train(interrupted)
		require.ErrorIs(t, err, context.Canceled)
		w.cancel(trainingID)
		return must.Get(w.Find(t.Context(), trainingID, ""))
	}
	status := func(run Run) string { return must.Get(w.Find(t.Context(), run.ID, run.RunID)).Status }

	run := abandonAndCancel()
	result, err := w.train(t.Context())
	require.NoError(t, err, "the same command should start afresh")
	require.Equal(t, "topics@1", result.Model)
	require.Equal(t, "canceled", status(run))

	run = abandonAndCancel()
	up, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		w.until(func() bool { return status(run) == "canceled" })
	}()
	w.ResumeAbandoned(up, func(_ string, err error) { t.Error(err) })
}
