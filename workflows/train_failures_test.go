package workflows

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/train"
)

func (h *harness) train(spec job.Train) (train.Result, error) {
	return execute[train.Result](h, Train, job.Request[job.Train]{Job: spec})
}

func TestInvalidSettingsAreRefusedBeforeAnyStep(t *testing.T) {
	h := newHarness(t)
	spec := h.trainJob(1)
	spec.Name = "no/slash"
	_, err := h.train(spec)
	requireBadInput(t, err, "no/slash")
	require.Empty(t, h.started)
}

func TestBadInputInAStepIsNotRetriedAndKeepsItsAdvice(t *testing.T) {
	h := newHarness(t)
	spec := h.trainJob(1)
	spec.Label = []string{"intent"}
	_, err := h.train(spec)
	require.Contains(t, requireBadInput(t, err, `"intent"`), "--label")
	require.Equal(t, []string{"SnapshotAndAnonymize"}, h.started)
}

func TestAFailedTrainingStepRegistersNoVersion(t *testing.T) {
	h := newHarness(t)
	spec := h.trainJob(1)
	for _, step := range []string{"SplitRows", "PlanSweep", "FitModel", "ChooseVote", "FitBaselines", "CalibrateModel", "EvaluateModel"} {
		h.replace(step, failing(step+" broke"))
		_, err := h.train(spec)
		requireFailure(t, err, step+" broke")
		require.Empty(t, must.Get(h.store.Versions(t.Context(), "topics")), step)
		h.replace(step, nil)
	}
	require.Equal(t, "topics@1", must.Get(h.train(spec)).Model, "the same job works once its steps do")
}

func TestAnInterruptedTrialIsRetried(t *testing.T) {
	h := newHarness(t)
	var interruptions atomic.Int32
	h.replace("FitModel", func(step func() (any, error)) (any, error) {
		if interruptions.Add(1) <= 3 {
			return nil, activities.InterruptedError()
		}
		return step()
	})
	require.True(t, must.Get(h.train(h.trainJob(1))).Promoted)
	require.Greater(t, h.attempts("FitModel"), 3)
}

func TestTrainingCancelledBeforeItsPromotionLeavesTheCurrentVersion(t *testing.T) {
	h := newHarness(t)
	must.Get(h.train(h.trainJob(1)))
	for _, step := range []string{"FitModel", "JudgeVersion"} {
		h.replace(step, h.cancelling)
		_, err := h.train(h.trainJob(2))
		require.True(t, temporal.IsCanceledError(err), "%s: %v", step, err)
		require.Zero(t, h.attempts("Promote"), step)
		require.Equal(t, 1, h.current(), step)
		h.replace(step, nil)
	}
}

func TestTrainingCancelledDuringItsPromotionCompletes(t *testing.T) {
	h := newHarness(t)
	h.replace("Promote", h.cancelling)
	require.True(t, must.Get(h.train(h.trainJob(1))).Promoted)
	require.Equal(t, 1, h.current())
}

func TestAFailedPromotionCheckPromotesNothing(t *testing.T) {
	h := newHarness(t)
	h.replace("JudgeVersion", failing("the store is away"))
	_, err := h.train(h.trainJob(1))
	requireFailure(t, err, "the store is away")
	require.Zero(t, h.current())
}

func TestAFailureToDeleteOldVersionsSaysThatTheNewOneIsCurrent(t *testing.T) {
	h := newHarness(t)
	h.replace("DeleteOldVersions", failing("the store is away"))
	spec := h.trainJob(1)
	spec.Keep = 1
	_, err := h.train(spec)
	requireFailure(t, err, "topics@1 is now current, but old versions could not be deleted: the store is away")
	require.Equal(t, 1, h.current())
}
