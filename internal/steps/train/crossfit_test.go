package train

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/neural"
	"github.com/sluiceml/sluice/models/sweep"
)

var errKilled = errors.New("killed")

// killer ends the work at each checkpoint that it stores, which is at every so many calls.
type killer struct {
	fitting.Cores
	every, calls int
	stored       bytes.Buffer
}

func (k *killer) CheckpointDue() bool {
	k.calls++
	return k.calls%k.every == 0
}

func (k *killer) Checkpoint(state *bundle.Bundle) error {
	k.stored.Reset()
	return errors.Join(state.Write(&k.stored), errKilled)
}

func (k *killer) Restore() *bundle.Bundle {
	if k.stored.Len() == 0 {
		return nil
	}
	return must.Get(bundle.Read(bytes.NewReader(slices.Clone(k.stored.Bytes())), int64(k.stored.Len())))
}

func TestAnInterruptedCrossFitEndsWhereAnUnbrokenOneDoes(t *testing.T) {
	env, spec := newEnv(t), newJob(writeTable(t, "text,label", plainRows(200)))
	spec.Model, spec.Epochs = neural.CNN, 2
	d := must.Get(dealIn(t, env, spec, ""))
	folds := must.Get(d.loadFolds(t.Context(), env, d.about.Task))
	recipe := must.Get(spec.Plan(d.Profile, sweep.Resources{})).Trials[0].Recipe
	learn := func(rows family.Examples, host fitting.Host) (family.Model, error) {
		return recipe.Fit(t.Context(), family.Training{Task: familyTask(d.about.Task, d.Split), Examples: rows, Host: host})
	}
	want := must.Get(crossFit(t.Context(), folds, 200, 3, fitting.Cores(1), learn))
	host := &killer{every: 17}
	for kills := 0; kills < 100; kills++ {
		if got, err := crossFit(t.Context(), folds, 200, 3, host, learn); !errors.Is(err, errKilled) {
			if err != nil || kills < 3 || !slices.Equal(got.scores, want.scores) {
				t.Errorf("after %d kills the scores differ, or %v", kills, err)
			}
			return
		}
	}
	t.Error("it does not resume")
}
