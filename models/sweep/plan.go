package sweep

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/families"
)

// Resources says what the job gives trials to start from.
type Resources struct {
	Vectors bool              `json:"vectors,omitempty"`
	Corpus  bool              `json:"corpus,omitempty"`
	From    []families.Recipe `json:"from,omitempty"` // of an earlier model's members
}

// quota is how many trials of a family enter each rung of a table that is not large.
type quota struct {
	family families.Name
	trials []int
}

func (s Settings) quotas(profile Profile) []quota {
	if s.Model != "" {
		return []quota{{s.Model, []int{1}}}
	}
	const bilstm, lstm, cnn, linear = families.BiLSTM, families.LSTM, families.CNN, families.Linear
	// The costliest go first, so that cheap trials fill the cores at the end of a rung.
	quotas := map[Effort][]quota{
		Quick:    {{bilstm, []int{1}}, {lstm, []int{1}}, {cnn, []int{1}}, {linear, []int{1}}},
		Standard: {{bilstm, []int{4, 2}}, {lstm, []int{2, 1}}, {cnn, []int{6, 3}}, {linear, []int{5, 2}}},
		Thorough: {{bilstm, []int{10, 5, 3}}, {lstm, []int{4, 2, 1}}, {cnn, []int{14, 7, 4}}, {linear, []int{8, 4, 2}}},
	}[s.Effort]
	// On long texts and with many classes, a BiLSTM costs several CNNs and is the weaker of the two.
	if s.Effort == Standard && (profile.MeanTokens > longText || profile.Classes > 300) {
		quotas[slices.IndexFunc(quotas, func(q quota) bool { return q.family == bilstm })].trials = []int{1, 1}
	}
	if profile.CrossFitted {
		quotas = s.crossFitQuotas(profile)
	}
	if s.triesBayes(profile) {
		own := quotas[slices.IndexFunc(quotas, func(q quota) bool { return q.family == linear })]
		for rung := range own.trials {
			own.trials[rung]++
		}
	}
	names := s.Search.Families
	if len(names) == 0 {
		names = []families.Name{linear, cnn, bilstm}
	}
	return slices.DeleteFunc(quotas, func(q quota) bool { return !slices.Contains(names, q.family) })
}

// crossFitQuotas has few networks and one rung, since every trial is fitted several times, and judged on every row.
func (s Settings) crossFitQuotas(profile Profile) []quota {
	const mostRecurrentTokens = 40 // past which a BiLSTM would take most of the run's time
	trials := map[Effort][4]int{Quick: {1, 1, 1, 1}, Standard: {1, 1, 1, 5}, Thorough: {3, 2, 5, 8}}[s.Effort]
	if s.Effort != Thorough && profile.MeanTokens > mostRecurrentTokens && len(s.Search.Families) == 0 {
		trials[0] = 0
	}
	var quotas []quota
	for i, name := range []families.Name{families.BiLSTM, families.LSTM, families.CNN, families.Linear} {
		quotas = append(quotas, quota{name, []int{trials[i]}})
	}
	return quotas
}

// triesBayes reports whether the second linear trial is mostly naive Bayes. Alone, that is one of the weakest, so it is
// never dropped: it errs where the others do not, and often adds most to the vote.
func (s Settings) triesBayes(profile Profile) bool {
	return s.Model == "" && s.Effort != Quick && !profile.MultiLabel && !profile.IsLarge()
}

// IsOneFit reports whether the settings fix a single network and its number of passes.
func (s Settings) IsOneFit() bool { return s.Model != "" && s.Model != families.Linear && s.Epochs > 0 }

// Plan returns the sweep for a table. The settings must be valid.
func (s Settings) Plan(profile Profile, resources Resources) Plan {
	quotas := s.quotas(profile)
	plan := Plan{Rungs: rungs(quotas, profile), Refit: profile.CrossFitted || !profile.IsLarge() && (s.Model == "" || s.Epochs == 0)}
	for _, q := range quotas {
		random := rand.New(rand.NewPCG(s.Seed, uint64(slices.Index(families.Names(), q.family))))
		for number := range q.trials[0] {
			trial := s.trial(q.family, number, profile, resources, random)
			trial.Name, trial.Seed = fmt.Sprintf("%s-%d", q.family, number+1), random.Uint64()>>12
			if !slices.ContainsFunc(plan.Trials, trial.isSameLinear) {
				plan.Trials = append(plan.Trials, trial)
			}
		}
	}
	return plan
}

// isSameLinear reports whether two trials would give the same model whatever their seeds.
func (t Trial) isSameLinear(other Trial) bool {
	return t.Recipe.Linear != nil && other.Recipe.Linear != nil && *t.Recipe.Linear == *other.Recipe.Linear
}

// trial returns a family's trial: number 0 is its recipe, and the others vary that.
func (s Settings) trial(name families.Name, number int, profile Profile, resources Resources, random *rand.Rand) Trial {
	const varied = 0.35 // the share of a network's settings that a trial draws afresh
	trial := Trial{Recipe: s.recipe(name, profile), Keep: number == 0}
	fromUsersLists := random.IntN
	if number == 0 {
		fromUsersLists = func(int) int { return 0 }
	}
	sometimes := func(values int) int {
		if number == 0 || random.Float64() >= varied {
			return -1
		}
		return random.IntN(values)
	}
	if trial.Recipe.Neural == nil {
		variants := linearVariants()
		if s.triesBayes(profile) {
			variants, trial.Keep = slices.Insert(variants, 0, mostlyBayes), number <= 1
		}
		if trial.Recipe.Linear != nil && number > 0 {
			variants[(number-1)%len(variants)](trial.Recipe.Linear)
		}
		s.Search.apply(trial.Recipe, fromUsersLists)
		return trial
	}

	trial.Start = resources.start(number)
	take(&trial.Start, s.Search.Start, fromUsersLists)
	parent := slices.IndexFunc(resources.From, func(recipe families.Recipe) bool { return recipe.Family == name })
	around(trial.Recipe.Neural).apply(trial.Recipe, sometimes)
	s.Search.apply(trial.Recipe, fromUsersLists)
	if parent >= 0 && number != 2 { // One trial starts afresh, in case the earlier model is no help.
		network, earlier := trial.Recipe.Neural, resources.From[parent].Neural
		network.Embedding, network.Widths, network.Filters, network.Hidden = earlier.Embedding, earlier.Widths, earlier.Filters, earlier.Hidden
		network.Dense, network.Pooling, network.Subwords = earlier.Dense, earlier.Pooling, earlier.Subwords
		trial.Start = From
	}
	return trial
}

// start gives most trials the richest start there is, and every third from the second on the next best.
func (r Resources) start(number int) Start {
	starts := [2]Start{Random, Word2Vec}
	switch {
	case r.Vectors && r.Corpus:
		starts = [2]Start{Vectors, Word2Vec}
	case r.Vectors:
		starts = [2]Start{Vectors, Random}
	case r.Corpus:
		starts = [2]Start{Word2Vec, Random}
	}
	if number%3 == 2 {
		return starts[1]
	}
	return starts[0]
}

// A table is large past either of these. Its trials then compete on samples, and only the winners see every row.
const (
	largeRows   = 100_000
	largeTokens = 5_000_000
)

// IsLarge reports whether the table is too large to fit every trial on, or to hold in memory.
func (p Profile) IsLarge() bool {
	return p.Rows > largeRows || float64(p.Rows)*p.MeanTokens > largeTokens
}

func rungs(quotas []quota, profile Profile) []Rung {
	const shrink, fewestRows = 3, 1000
	entering := make([]map[families.Name]int, len(quotas[0].trials))
	for rung := range entering {
		entering[rung] = map[families.Name]int{}
		for _, q := range quotas {
			entering[rung][q.family] = q.trials[rung]
		}
	}
	rows := profile.Rows / shrink
	if profile.IsLarge() && len(entering) > 1 {
		rows = min(largeRows, int(largeTokens/max(profile.MeanTokens, 1))) / shrink
		entering = append(entering, map[families.Name]int{families.Linear: 1, families.CNN: 3, families.BiLSTM: 1, families.LSTM: 1})
	}
	rungs := []Rung{{Rows: profile.Rows}}
	for _, survivors := range slices.Backward(entering[1:]) {
		rungs = slices.Insert(rungs, 0, Rung{Rows: max(rows, min(fewestRows, profile.Rows)), Survivors: survivors})
		rows /= shrink
	}
	return rungs
}
