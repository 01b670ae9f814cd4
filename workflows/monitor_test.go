package workflows

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/monitor"
)

// monitorWithAlert returns a function that runs a monitor which always finds the same alert, of a kind that retrains.
func (h *harness) monitorWithAlert() func() (monitor.Result, error) {
	var spec job.Monitor
	spec.SetDefaults()
	spec.Data.Path, spec.Retrain = "predictions.csv", "nightly"
	noon := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	alert := monitor.Alert{Kind: spec.RetrainOn[0], From: noon, To: noon.Add(time.Hour), Text: "the labels have drifted"}
	h.replace("WatchPredictions", returning(monitor.Result{Name: "topics", Folder: "monitors/topics", Alerts: []monitor.Alert{alert}}))
	h.replace("TriggerSchedule", returning(struct{}{}))
	return func() (monitor.Result, error) {
		return execute[monitor.Result](h, Monitor, job.Request[job.Monitor]{Job: spec})
	}
}

func TestAWebhookThatIsDownDoesNotHoldRetrainingBack(t *testing.T) {
	h := newHarness(t)
	run := h.monitorWithAlert()
	h.listen(http.StatusNotFound)
	_, err := run()
	requireBadInput(t, err, "status 404")
	require.Equal(t, 1, h.attempts("TriggerSchedule"))

	h.listen(http.StatusOK)
	require.Equal(t, 1, must.Get(run()).Posted, "the alert is still to be posted")
	require.Zero(t, h.attempts("TriggerSchedule"), "it has already led to retraining")
}

func TestRetrainingThatCouldNotBeTriggeredIsTriedInTheNextRun(t *testing.T) {
	h := newHarness(t)
	run := h.monitorWithAlert()
	events := h.listen(http.StatusOK)
	h.replace("TriggerSchedule", failing("Temporal is away"))
	_, err := run()
	requireFailure(t, err, "Temporal is away")

	h.replace("TriggerSchedule", returning(struct{}{}))
	require.Equal(t, "nightly", must.Get(run()).Triggered)
	require.Len(t, events, 1, "the alert is posted once")
}
