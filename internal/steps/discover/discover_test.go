package discover

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/topics"
)

func TestTheSampleDependsOnNeitherOrderNorRepeats(t *testing.T) {
	var spec job.Discover
	spec.SetDefaults()
	spec.Data.Path, spec.Text = filepath.Join(t.TempDir(), "in.csv"), []string{"text"}
	env := steps.Env{Store: store.InFolder(t.TempDir()), Host: fitting.Cores(2)}
	draw := func(lines []string) Sample {
		must.Succeed(t, os.WriteFile(spec.Data.Path, []byte("text\n"+strings.Join(lines, "\n")), 0o600))
		return must.Get(Draw(t.Context(), env, spec))
	}
	rapid.Check(t, func(t *rapid.T) {
		spec.Sample = rapid.IntRange(1, 30).Draw(t, "sample")
		distinct := rapid.IntRange(1, 40).Draw(t, "distinct")
		var lines []string
		for i := range distinct {
			lines = append(lines, fmt.Sprintf("case %d", i), fmt.Sprintf("Case %d!", i), "?")
		}
		sample := draw(lines)
		require.Equal(t, min(distinct, spec.Sample), sample.Texts)
		require.Equal(t, sample.Ref, draw(rapid.Permutation(slices.Repeat(lines, 2)).Draw(t, "shuffled")).Ref)
	})
}

// stopping is a host that fails at its first checkpoint, and then restores it.
type stopping struct {
	fitting.Cores
	state *bundle.Bundle
	first int64 // the progress that it was first told of
}

func (s *stopping) CheckpointDue() bool     { return s.state == nil }
func (s *stopping) Restore() *bundle.Bundle { return s.state }
func (s *stopping) Report(status fitting.Status) {
	if s.first == 0 {
		s.first = status.Done
	}
}

func (s *stopping) Checkpoint(state *bundle.Bundle) error {
	s.state, s.first = state, 0
	return os.ErrClosed
}

func TestEncodingCarriesOnFromItsCheckpoint(t *testing.T) {
	b, _, err := encoder.Import(encodertest.Files(encodertest.BERT))
	must.Succeed(t, err)
	e, host := must.Get(encoder.Load(b)), &stopping{Cores: 1}
	texts := slices.Repeat([]string{"a refund", "my parcel", "log in"}, 60)
	_, err = embed(t.Context(), host, e, texts)
	require.ErrorIs(t, err, os.ErrClosed)
	require.Equal(t, must.Get(embed(t.Context(), fitting.Cores(2), e, texts)), must.Get(embed(t.Context(), host, e, texts)))
	require.EqualValues(t, 128, host.first)
}

func TestANewTopicIsUnfamiliarAndHasAWordInCommon(t *testing.T) {
	odd, hard := row{Label: "a", Unfamiliar: true}, row{Label: "b", Confidence: 0.8}
	sharing := func(share float32) topics.Description {
		return topics.Description{Keywords: map[string]float32{"voucher": share}}
	}
	require.Equal(t, Verdict{Label: "a", Share: 0.75, Confidence: 0.2, Unfamiliar: 0.75, New: true},
		verdictOn([]row{odd, hard, odd, odd}, sharing(0.8)))
	require.False(t, verdictOn([]row{odd, odd}, sharing(0.1)).New)
	require.False(t, verdictOn([]row{odd, hard, hard}, sharing(0.8)).New)
}
