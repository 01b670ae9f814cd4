package workflows

import (
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
)

func (h *harness) predictJob() job.Predict {
	var spec job.Predict
	spec.SetDefaults()
	spec.Model, spec.Data.Path, spec.Out = "topics", h.tickets(2), filepath.Join(h.t.TempDir(), "scored.csv")
	return spec
}

func (h *harness) predict(spec job.Predict) (predict.Result, error) {
	return execute[predict.Result](h, Predict, job.Request[job.Predict]{Job: spec})
}

// withShards stands in for a table of so many shards, which would take long to score.
func (h *harness) withShards(count int) {
	h.replace("CutIntoShards", returning(shards.Cut[predict.Result]{Shards: shards.Shards{Name: "artifacts/shards-test", Count: count}}))
	h.replace("ScoreShard", returning(predict.Counts{Rows: 1}))
	h.replace("JoinShards", returning(predict.Result{}))
}

func TestPredictRefusesAMissingModelOrColumnAndWritesNothing(t *testing.T) {
	h := newHarness(t)
	spec := h.predictJob()
	_, err := h.predict(spec)
	requireBadInput(t, err, "no model")

	must.Get(h.train(h.trainJob(1)))
	spec.ID = "ticket"
	_, err = h.predict(spec)
	requireBadInput(t, err, `"ticket"`)
	require.Equal(t, []string{"CutIntoShards"}, h.started)
	require.NoFileExists(t, spec.Out)

	spec.ID = "id"
	require.EqualValues(t, 150, must.Get(h.predict(spec)).Rows)
	require.FileExists(t, spec.Out)
}

func TestAFailedShardWritesNoOutputAndDiscardsTheShards(t *testing.T) {
	for name, count := range map[string]int{"as a step": 3, "in a child workflow": mostPerHistory + 1} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t)
			h.withShards(count)
			var scored atomic.Int32
			h.replace("ScoreShard", func(step func() (any, error)) (any, error) {
				if scored.Add(1) == 2 {
					return failing("the shard is damaged")(step)
				}
				return predict.Counts{Rows: 1}, nil
			})
			_, err := h.predict(h.predictJob())
			requireFailure(t, err, "the shard is damaged")
			require.Zero(t, h.attempts("JoinShards"))
			require.Equal(t, 1, h.attempts("DiscardShards"))
		})
	}
}

func TestAFailedJoinDiscardsTheShards(t *testing.T) {
	h := newHarness(t)
	h.withShards(3)
	h.replace("JoinShards", failing("the disk is full"))
	_, err := h.predict(h.predictJob())
	requireFailure(t, err, "the disk is full")
	require.Equal(t, 1, h.attempts("DiscardShards"))
}

func TestAFailureToDiscardTheShardsDoesNotFailTheRun(t *testing.T) {
	h := newHarness(t)
	h.withShards(3)
	h.replace("DiscardShards", failing("the store is away"))
	_, err := h.predict(h.predictJob())
	require.NoError(t, err)
	require.Equal(t, 3, h.attempts("ScoreShard"))
	require.Equal(t, 1, h.attempts("DiscardShards"))
}

func TestPredictCancelledAmongItsShardsStartsNoOtherStep(t *testing.T) {
	h := newHarness(t)
	h.withShards(1)
	h.replace("ScoreShard", func(func() (any, error)) (any, error) {
		return h.cancelling(func() (any, error) { return predict.Counts{Rows: 1}, nil })
	})
	_, err := h.predict(h.predictJob())
	require.True(t, temporal.IsCanceledError(err), "%v", err)
	require.Equal(t, []string{"CutIntoShards", "ScoreShard"}, h.started)
}
