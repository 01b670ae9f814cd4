package workflows

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
)

// timesOut ends as a job does whose schedule's timeout has passed. The test environment enforces no such timeout.
func timesOut(workflow.Context, job.Request[json.RawMessage]) error {
	return temporal.NewTimeoutError(enums.TIMEOUT_TYPE_START_TO_CLOSE, nil)
}

// nightly returns a plan that has a window of time.
func nightly(spec job.Train) schedule.Plan {
	return schedule.Plan{ID: "nightly", Workflow: "Train", Job: must.Get(json.Marshal(spec)), Timeout: time.Hour, Queries: "digest"}
}

func (h *harness) fire(plan schedule.Plan) (ScheduledResult, error) {
	return execute[ScheduledResult](h, Scheduled, plan)
}

func onlyEvent(t *testing.T, events <-chan schedule.Event) schedule.Event {
	t.Helper()
	require.Len(t, events, 1)
	return <-events
}

func TestAFailedScheduledJobIsReportedAndItsWindowIsCaughtUp(t *testing.T) {
	h := newHarness(t)
	events, plan := h.listen(http.StatusOK), nightly(h.trainJob(1))
	plan.Since = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	h.replace("FitModel", failing("out of memory"))
	_, err := h.fire(plan)
	requireFailure(t, err, "out of memory")
	event := onlyEvent(t, events)
	require.Equal(t, schedule.Failed, event.Event)
	require.Equal(t, "Sluice schedule nightly: the run failed: out of memory", event.Text)

	h.replace("FitModel", nil)
	caughtUp := must.Get(h.fire(plan))
	require.Equal(t, plan.Since, caughtUp.Window.Start)
	require.Equal(t, caughtUp.Window.End, must.Get(h.fire(plan)).Window.Start)
	require.Empty(t, events, "a run that succeeds notifies nobody")
}

func TestAScheduledJobThatTimesOutIsReportedWithItsTimeout(t *testing.T) {
	h := newHarness(t)
	events, plan := h.listen(http.StatusOK), nightly(h.trainJob(1))
	plan.Workflow = "timesOut"
	_, err := h.fire(plan)
	requireFailure(t, err, "the run timed out after 1h0m0s")
	require.Equal(t, schedule.TimedOut, onlyEvent(t, events).Event)
	require.Zero(t, h.attempts("CloseWindow"))
}

func TestAWindowThatCannotBeOpenedIsReportedAndRunsNoJob(t *testing.T) {
	h := newHarness(t)
	events := h.listen(http.StatusOK)
	h.replace("OpenWindow", failing("the store is away"))
	_, err := h.fire(nightly(h.trainJob(1)))
	requireFailure(t, err, "the store is away")
	require.Equal(t, []string{"the store is away"}, onlyEvent(t, events).Reasons)
	require.Equal(t, []string{"OpenWindow", "NotifyWebhook"}, h.started)
}

func TestAWebhookThatIsDownDoesNotHideWhyTheJobFailed(t *testing.T) {
	h := newHarness(t)
	events, spec := h.listen(http.StatusNotFound), h.trainJob(1)
	spec.Label = []string{"intent"}
	_, err := h.fire(nightly(spec))
	requireBadInput(t, err, `"intent"`)
	require.Equal(t, schedule.Failed, onlyEvent(t, events).Event)
}

func TestAModelThatIsNotPromotedIsReportedAndTheRunSucceeds(t *testing.T) {
	h := newHarness(t)
	events := h.listen(http.StatusNotFound)
	h.replace("Promote", returning(registry.Promotion{Outcome: registry.Kept, Previous: "topics@7", Reasons: []string{"it is worse"}}))
	result := must.Get(h.fire(nightly(h.trainJob(1))))
	require.Contains(t, result.WebhookError, "status 404")
	event := onlyEvent(t, events)
	require.Equal(t, schedule.Kept, event.Event)
	require.Equal(t, []string{"topics@1", "topics@7", "it is worse"}, append([]string{event.Model, event.Current}, event.Reasons...))
}

func TestACancelledScheduledRunNotifiesNobody(t *testing.T) {
	h := newHarness(t)
	events := h.listen(http.StatusOK)
	h.replace("SplitRows", h.cancelling)
	_, err := h.fire(nightly(h.trainJob(1)))
	require.True(t, temporal.IsCanceledError(err), "%v", err)
	require.Empty(t, events)
	require.Zero(t, h.attempts("CloseWindow"))
}
