package sweep

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
)

// Resources says what the job gives trials to start from.
type Resources struct {
	family.Resources
	From []catalog.Recipe `json:"from,omitempty"` // of an earlier model's members, the highest weight first
}

// entry is a family's part in a sweep.
type entry struct {
	family.Family
	planning family.Planning
	quota    []int  // how many of its trials enter each rung of a table that is not large
	stream   uint64 // of random numbers
}

// Plan returns the sweep for a table. The settings must be valid.
func (s Settings) Plan(profile family.Profile, resources Resources) (Plan, error) {
	entries := s.entries(profile, resources)
	if len(entries) == 0 {
		return Plan{}, usererr.New("none of the model families that the job names can be fitted with what it gives them").
			Then("leave out --model and search.families")
	}
	plan := Plan{Rungs: rungs(entries, profile), Refit: profile.CrossFitted || !profile.IsLarge() && (s.Model == "" || s.Epochs == 0)}
	for _, e := range entries {
		plan.Trials = append(plan.Trials, e.trials()...)
	}
	if plan.Trials[0].UsesEncoder() { // It is the costliest.
		plan.Trials = s.withEncoder(plan.Trials, entries, profile)
	}
	return plan, nil
}

// withEncoder adds the trials that the encoder teaches. If no rows can judge the trials, it keeps only the likeliest.
func (s Settings) withEncoder(trials []Trial, entries []entry, profile family.Profile) []Trial {
	own := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return !t.UsesEncoder() })
	teacher := own[0].Recipe
	var students []Trial
	for _, e := range entries {
		if unlabelled := e.planning.Resources.Unlabelled; e.Student && unlabelled > 0 && !profile.MultiLabel {
			e.planning.Profile.Rows, e.planning.Earlier, e.quota = profile.Rows+unlabelled, nil, []int{1}
			student := e.trials()[0]
			student.Name, student.Teacher = string(e.Name)+"-taught", &teacher
			students = append(students, student)
		}
	}
	switch {
	case profile.Unjudged && s.Speed == 0:
		return own
	case profile.Unjudged && students != nil:
		return append(own, students...)
	}
	return slices.Insert(trials, len(own), students...)
}

// entries returns the families that take part, the costliest first.
func (s Settings) entries(profile family.Profile, resources Resources) (entries []entry) {
	named := s.named()
	for place, f := range catalog.All() {
		p := family.Planning{Settings: family.Settings(s), Profile: profile, Resources: resources.Resources}
		if at := slices.IndexFunc(resources.From, func(recipe catalog.Recipe) bool { return recipe.Family == f.Name }); at >= 0 {
			p.Earlier = resources.From[at].Config
		}
		wanted := slices.Contains(named, f.Name) || len(named) == 0 && f.ByDefault(p)
		if quota := f.Quota(p); wanted && len(quota) > 0 {
			if s.Model != "" {
				quota = []int{1}
			}
			entries = append(entries, entry{f, p, quota, uint64(place)})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return b.FitCost - a.FitCost })
	return entries
}

// trials returns those of the first rung. The first of them takes the first value of each of the user's lists.
func (e entry) trials() (trials []Trial) {
	random := rand.New(rand.NewPCG(e.planning.Seed, e.stream))
	for number := range e.quota[0] {
		pick := random.IntN
		if number == 0 {
			pick = func(int) int { return 0 }
		}
		proposed := e.Trial(e.planning, number, pick, random)
		trial := Trial{
			Name: fmt.Sprintf("%s-%d", e.Name, number+1), Recipe: catalog.Recipe{Family: e.Name, Config: proposed.Config},
			Start: proposed.Start, Seed: random.Uint64() >> 12, Keep: proposed.Keep || number == 0,
		}
		if !e.Seedless || !slices.ContainsFunc(trials, trial.differsOnlyInSeed) {
			trials = append(trials, trial)
		}
	}
	return trials
}

func (t Trial) differsOnlyInSeed(other Trial) bool {
	return t.Start == other.Start && reflect.DeepEqual(t.Recipe, other.Recipe)
}

func rungs(entries []entry, profile family.Profile) []Rung {
	const shrink, minRows = 3, 1000
	deepest := slices.MaxFunc(entries, func(a, b entry) int { return len(a.quota) - len(b.quota) })
	survivors := make([]map[family.Name]int, len(deepest.quota)-1) // of each rung but the last
	for rung := range survivors {
		survivors[rung] = map[family.Name]int{}
		for _, e := range entries {
			survivors[rung][e.Name] = e.quota[min(rung+1, len(e.quota)-1)]
		}
	}
	rows := profile.Rows / shrink
	if profile.IsLarge() && len(survivors) > 0 {
		rows = min(family.LargeRows, int(family.LargeTokens/max(profile.MeanTokens, 1))) / shrink
		finalists := map[family.Name]int{}
		for _, f := range catalog.All() {
			finalists[f.Name] = f.Finalists
		}
		survivors = append(survivors, finalists)
	}
	rungs := []Rung{{Rows: profile.Rows}}
	for _, own := range slices.Backward(survivors) {
		rungs = slices.Insert(rungs, 0, Rung{Rows: max(rows, min(minRows, profile.Rows)), Survivors: own})
		rows /= shrink
	}
	return rungs
}
