package sweep

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/fitting"
)

// These tests hold every family, and so a new one, to what the sweep and the classifier rely on.

var tiny = encodertest.Open(encodertest.BERT)

func TestEveryFamilyHasTrialsThatCanBeStored(t *testing.T) {
	for _, name := range catalog.Names() {
		for _, effort := range []family.Effort{family.Quick, family.Standard, family.Thorough} {
			settings := DefaultSettings()
			settings.Effort, settings.Search.Families = effort, []family.Name{name}
			must.Succeed(t, settings.Validate())
			withTiny := Resources{Resources: family.Resources{Encoder: tiny.Settings}}
			plan := must.Get(settings.Plan(family.Profile{Rows: 8000, Classes: 2}, withTiny))
			var stored Plan
			must.Succeed(t, json.Unmarshal(must.Get(json.Marshal(plan)), &stored))
			if diff := cmp.Diff(plan, stored); diff != "" || len(plan.Trials) == 0 {
				t.Errorf("%s has %d trials at the effort %s, and storing them changes this: %s", name, len(plan.Trials), effort, diff)
			}
			for _, trial := range plan.Trials {
				if recipe := trial.Recipe; recipe.Family != name || recipe.String() == "" || recipe.TokenLimit() < 0 {
					t.Errorf("%s has the recipe %#v", trial.Name, recipe)
				}
			}
		}
	}
}

func TestEveryFamilyLearnsAndScoresAlikeWhenLoaded(t *testing.T) {
	rows := []family.Row{{Text: "my parcel is late"}, {Text: "refund the second charge"}, {}}
	training := family.Training{
		Task: family.Task{Classes: []string{"delivery", "billing"}}, Seed: 1, Encoder: tiny,
		Examples: slices.Repeat(family.InMemory{{Row: rows[0], Labels: []int32{0}}, {Row: rows[1], Labels: []int32{1}}}, 32),
	}
	for _, name := range catalog.Names() {
		t.Run(string(name), func(t *testing.T) {
			settings := DefaultSettings()
			settings.Model = name
			profile := family.Profile{Rows: training.Examples.Len(), Classes: 2}
			recipe := must.Get(settings.Plan(profile, Resources{Resources: family.Resources{Encoder: tiny.Settings}})).Trials[0].Recipe
			training.Host = fitting.Cores(1)
			together := make([]float32, 2*len(rows))
			must.Succeed(t, must.Get(recipe.Fit(t.Context(), training)).NewScorer().Score(t.Context(), rows, together))
			if together[0] <= together[1] || together[2] >= together[3] {
				t.Errorf("it has not learned its own rows: %v", together)
			}

			training.Host = fitting.Cores(2)
			model := reloaded(t, name, must.Get(recipe.Fit(t.Context(), training)))
			var group sync.WaitGroup
			for range 4 {
				group.Go(func() { scoreRowByRow(t, model.NewScorer(), rows, together) })
			}
			group.Wait()
		})
	}
}

func scoreRowByRow(t *testing.T, scorer family.Scorer, rows []family.Row, want []float32) {
	got := make([]float32, len(want))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := scorer.Score(ended, rows, got); !errors.Is(err, context.Canceled) {
		t.Errorf("with a context that has ended, the error is %v", err)
	}
	var err error
	for i := range rows {
		err = errors.Join(err, scorer.Score(t.Context(), rows[i:i+1], got[2*i:][:2]))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("fitted on two threads, loaded and asked row by row, it scores %v in place of %v (error: %v)", got, want, err)
	}
}

func reloaded(t *testing.T, name family.Name, model family.Model) family.Model {
	var file bytes.Buffer
	saved := bundle.New()
	must.Succeed(t, model.Save(saved))
	must.Succeed(t, saved.Write(&file))
	return must.Get(catalog.Load(name, must.Get(bundle.Read(bytes.NewReader(file.Bytes()), int64(file.Len())))))
}
