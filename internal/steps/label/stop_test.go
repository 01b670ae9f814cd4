package label

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/metrics"
)

func defaultJob() (spec job.Label) {
	spec.SetDefaults()
	spec.Data.Path = "seed.csv"
	return spec
}

func TestALoopStopsOnlyOnEvidence(t *testing.T) {
	flat := new(pairedGain(3, 3, 2000))
	automates := func(share, rows float64, basis labelling.Basis) labelling.Automation {
		return labelling.Automation{CalibratedOn: basis, Coverage: share, CoverageInterval: metrics.IntervalOf(share, rows), Promise: 0.96}
	}
	short, rising := labelling.Automation{RowsNeeded: 200}, automates(0.3, 1000, labelling.OnSample)
	broken := automates(0.9, 1000, labelling.OnSample)
	broken.PromiseBroken = true
	for name, c := range map[string]struct {
		last labelling.Result
		want string
	}{
		"flat on many rows":          {labelling.Result{Labels: 9, RecentGain: flat}, "plateau"},
		"flat on four rows":          {labelling.Result{Labels: 9, RecentGain: new(pairedGain(0, 0, 4))}, ""},
		"never compared":             {labelling.Result{Labels: 9}, ""},
		"flat, as nobody answered":   {labelling.Result{RecentGain: flat}, ""},
		"flat, short of a promise":   {labelling.Result{Labels: 9, RecentGain: flat, Automation: short}, ""},
		"flat, but automating more":  {labelling.Result{Labels: 9, RecentGain: flat, Automation: rising}, ""},
		"past the goal":              {labelling.Result{Automation: automates(0.55, 1000, labelling.OnSample)}, "goal"},
		"past it, perhaps by chance": {labelling.Result{Automation: automates(0.55, 120, labelling.OnSample)}, ""},
		"past it on the seed":        {labelling.Result{Automation: automates(0.9, 1000, labelling.OnData)}, ""},
		"past it, but not precise":   {labelling.Result{Automation: broken}, ""},
	} {
		spec := defaultJob()
		spec.Goal, c.last.Round = 0.5, 2
		if got := StopReason(spec, []labelling.Result{{}, {}, c.last}); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestARisingModelSeldomPassesForAFlatOne(t *testing.T) {
	const trials, gain = 2000, 0.02
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{4, 40, 150, 400, 2000} {
		for _, loss := range []float64{0, 0.01, 0.1} {
			missed := 0
			for range trials {
				won, lost := 0, 0
				for range rows {
					if luck := random.Float64(); luck < loss {
						lost++
					} else if luck < 2*loss+gain {
						won++
					}
				}
				if pairedGain(won, lost, rows).High < gain {
					missed++
				}
			}
			if missed > trials*6/100 {
				t.Errorf("%d rows, of which %v are lost: the bound fell short in %d of %d trials", rows, loss, missed, trials)
			}
		}
	}
}

func TestOnlyTheSampleIsHeldOut(t *testing.T) {
	spec, sample, chosen := defaultJob(), datasets.Source{Path: "sample"}, datasets.Source{Path: "chosen"}
	spec.Time = "created"
	training := Gathered{Sample: sample, HasNone: true, FitOnly: []datasets.Source{chosen}}.Job(spec)
	if training.Data != sample || !slices.Equal(training.FitOnly, []datasets.Source{chosen, spec.Data}) || training.Time != "" ||
		!slices.Equal(training.AlwaysReview, []string{crowd.NoneOfTheAbove}) {
		t.Errorf("%+v", training)
	}
}
