// Package sweep plans which models to try on a table, and drops the weak ones early.
//
// It is random search (Bergstra and Bengio 2012) with successive halving (Jamieson and Talwalkar 2016), in which a
// rung's budget is a number of rows. We depart from it in three ways. Draws stay near a recipe that is known to work,
// and the recipe itself always runs to the end, since a few hundred tuning rows cannot overrule it. Trials compete only
// within their family, because the vote gains most from members that differ. And the plan follows from sizes and the
// seed alone, never from a clock.
package sweep

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
)

// Trial is one model to try.
type Trial struct {
	Name   string         `json:"name"`
	Recipe catalog.Recipe `json:"recipe"`
	Start  family.Start   `json:"start,omitempty"`
	Seed   uint64         `json:"seed"`
	Keep   bool           `json:"keep,omitempty"` // it is never dropped for its score
	// Teacher, if set, is fitted first, and the trial also learns from its answers on the corpus.
	Teacher *catalog.Recipe `json:"teacher,omitempty"`
}

// Rung is one round of fits. Every trial that is left is fitted afresh on the first Rows rows.
type Rung struct {
	Rows int `json:"rows"`
	// Survivors is how many trials of each family go on. The last rung has none: all of its trials may join the vote.
	Survivors map[family.Name]int `json:"survivors,omitempty"`
}

// Plan is a whole sweep.
type Plan struct {
	Trials []Trial `json:"trials"`
	Rungs  []Rung  `json:"rungs"`
	// Refit says that the winners are fitted again on fit and tuning rows, as the table is small enough for that to pay.
	Refit bool `json:"refit"`
}

// Uses reports whether any trial has the given start.
func (p Plan) Uses(start family.Start) bool {
	return slices.ContainsFunc(p.Trials, func(trial Trial) bool { return trial.Start == start })
}

// UsesEncoder reports whether the trial reads the job's encoder.
func (t Trial) UsesEncoder() bool {
	return t.Teacher != nil || catalog.Named(t.Recipe.Family).UsesEncoder
}

// Standing is how a trial did in a rung.
type Standing struct {
	Trial    Trial
	Loss     float64
	Diverged bool
}

// Halve returns the trials that go on from the rung, in their given order.
func (r Rung) Halve(standings []Standing) []Trial {
	rank := func(s Standing) float64 {
		if s.Trial.Keep {
			return -1 // below any loss
		}
		return s.Loss
	}
	var survivors []Trial
	for i, standing := range standings {
		ahead := 0
		for j, rival := range standings {
			isAhead := cmp.Or(cmp.Compare(rank(rival), rank(standing)), cmp.Compare(j, i)) < 0
			if isAhead && !rival.Diverged && rival.Trial.Recipe.Family == standing.Trial.Recipe.Family {
				ahead++
			}
		}
		if !standing.Diverged && (standing.Trial.Keep || ahead < r.Survivors[standing.Trial.Recipe.Family]) {
			survivors = append(survivors, standing.Trial)
		}
	}
	return survivors
}
