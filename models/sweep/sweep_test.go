package sweep

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/neural"
)

func TestEveryPlanIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := DefaultSettings()
		settings.Seed = rapid.Uint64().Draw(t, "seed")
		settings.Effort = rapid.SampledFrom([]family.Effort{family.Quick, family.Standard, family.Thorough}).Draw(t, "effort")
		profile := family.Profile{
			Rows: rapid.IntRange(1, 10_000_000).Draw(t, "rows"), Classes: rapid.IntRange(2, 5000).Draw(t, "classes"),
			MeanTokens: rapid.Float64Range(0, 5000).Draw(t, "tokens"), MultiLabel: rapid.Bool().Draw(t, "multi"),
		}
		var resources Resources
		resources.Vectors, resources.Corpus = rapid.Bool().Draw(t, "vectors"), rapid.Bool().Draw(t, "corpus")
		plan := must.Get(settings.Plan(profile, resources))
		if diff := cmp.Diff(plan, must.Get(settings.Plan(profile, resources))); diff != "" {
			t.Fatalf("the plan is not repeatable: %s", diff)
		}
		for _, trial := range plan.Trials {
			if err := trial.Recipe.Validate(); err != nil || trial.Start == family.Vectors && !resources.Vectors {
				t.Fatalf("%+v: %v", trial, err)
			}
		}
		growing := slices.IsSortedFunc(plan.Rungs, func(a, b Rung) int { return a.Rows - b.Rows })
		if !growing || plan.Rungs[len(plan.Rungs)-1].Rows != profile.Rows {
			t.Fatalf("the rungs do not rise to all %d rows: %+v", profile.Rows, plan.Rungs)
		}
		if settings.Effort == family.Thorough && len(plan.Trials) < 30 {
			t.Fatalf("a thorough sweep has %d trials", len(plan.Trials))
		}
	})
}

func TestTheJobSetsTheSpace(t *testing.T) {
	settings := DefaultSettings()
	settings.Epochs = 3
	settings.Search = family.Space{
		Families: []family.Name{neural.LSTM}, Dropout: []float64{0.11, 0.22}, Start: []family.Start{family.Word2Vec},
	}
	plan := must.Get(settings.Plan(family.Profile{Rows: 5000, Classes: 3, MeanTokens: 10}, Resources{}))
	for i, trial := range plan.Trials {
		network := trial.Recipe.Config.(neural.Config)
		if trial.Recipe.Family != neural.LSTM || network.Epochs != 3 || trial.Start != family.Word2Vec ||
			network.Dropout != 0.11 && (i == 0 || network.Dropout != 0.22) {
			t.Errorf("trial %d is outside the space: %+v %+v", i, trial, network)
		}
	}
	settings.Search.Dropout = []float64{0.1, 7}
	if settings.Validate() == nil {
		t.Error("a dropout of 7 is accepted")
	}
}

func TestNaiveBayesReachesTheVoteHoweverItDoesAlone(t *testing.T) {
	for profile, want := range map[family.Profile]int{{Rows: 8000, Classes: 5}: 1, {Rows: 8000, Classes: 5, MultiLabel: true}: 0} {
		plan := must.Get(DefaultSettings().Plan(profile, Resources{}))
		var standings []Standing
		for _, trial := range plan.Trials {
			if config, isLinear := trial.Recipe.Config.(linear.Config); isLinear {
				standings = append(standings, Standing{Trial: trial, Loss: config.Bayes})
			}
		}
		survivors := plan.Rungs[0].Halve(standings)
		littleBayes := func(trial Trial) bool { return trial.Recipe.Config.(linear.Config).Bayes < 2 }
		bayesian := slices.DeleteFunc(slices.Clone(survivors), littleBayes)
		if len(bayesian) != want || len(survivors) != 2+want {
			t.Errorf("%+v: of %d linear survivors, %d are mostly naive Bayes", profile, len(survivors), len(bayesian))
		}
	}
}

func TestOneModelWithEpochsIsFittedOnce(t *testing.T) {
	settings := DefaultSettings()
	settings.Model, settings.Epochs = neural.CNN, 4
	plan := must.Get(settings.Plan(family.Profile{Rows: 5000, Classes: 3}, Resources{}))
	if len(plan.Trials) != 1 || len(plan.Rungs) != 1 || plan.Refit {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestHalvingIsWithinFamiliesAndSparesTheRecipe(t *testing.T) {
	standing := func(name string, of family.Name, loss float64) Standing {
		trial := Trial{Name: name, Recipe: catalog.Recipe{Family: of}, Keep: name == "recipe"}
		return Standing{Trial: trial, Loss: loss, Diverged: name == "diverged"}
	}
	rung := Rung{Survivors: map[family.Name]int{neural.CNN: 2, linear.Name: 1}}
	var names []string
	for _, trial := range rung.Halve([]Standing{
		standing("recipe", neural.CNN, 9), standing("second", neural.CNN, 2), standing("diverged", neural.CNN, 0),
		standing("best", neural.CNN, 1), standing("first of a tie", linear.Name, 5), standing("tie", linear.Name, 5),
	}) {
		names = append(names, trial.Name)
	}
	if want := []string{"recipe", "best", "first of a tie"}; !slices.Equal(names, want) {
		t.Errorf("%q go on, want %q", names, want)
	}
}

func TestAFamilyWithFewerRungsKeepsItsTrials(t *testing.T) {
	short := entry{Family: family.Family{Name: "short"}, quota: []int{2}}
	long := entry{Family: family.Family{Name: "long"}, quota: []int{9, 3, 1}}
	want := []Rung{{1000, map[family.Name]int{"short": 2, "long": 3}}, {3000, map[family.Name]int{"short": 2, "long": 1}}, {Rows: 9000}}
	if diff := cmp.Diff(want, rungs([]entry{short, long}, family.Profile{Rows: 9000})); diff != "" {
		t.Error(diff)
	}
}
