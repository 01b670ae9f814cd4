package calibrate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const calibrations = 200

// simulation certifies one tuned policy over and over, and holds each promise against a large population.
// The guarantee is conditional on the tuning rows, so they are drawn afresh only now and then.
type simulation struct {
	world
	targets     Targets
	calibration func(random *rand.Rand) []Judged
}

type kept struct{ precision, recall, coverage float64 }

func (s simulation) run(t *testing.T) []kept {
	const retunings = 4
	var results []kept
	for round := range retunings {
		random := seeded(round)
		policy, _ := certified(t, s.task, s.targets, s.rows(random, 600), nil)
		population := policy.judge(s.rows(random, 40_000))
		for range calibrations / retunings {
			policy.Certify(s.calibration(random), Table{})
			results = append(results, truthOf(policy, population))
		}
	}
	return results
}

func truthOf(policy *Policy, population []verdict) kept {
	var auto, urgent outcomes
	for i := range population {
		row := &population[i]
		automatic := policy.isAuto(row.assessed)
		if automatic {
			auto.add(row.wrong)
		}
		if slices.Contains(row.truth, 0) {
			urgent.add(automatic && !slices.Contains(row.labels, 0))
		}
	}
	return kept{1 - auto.failure(), 1 - urgent.failure(), float64(auto.rows) / float64(len(population))}
}

func TestPromisesAreBrokenOneTimeInTwenty(t *testing.T) {
	tagged := world{task: taggedTask, separation: 3.8, sharpness: 1.5}
	draw := func(w world, n int) func(*rand.Rand) []Judged {
		return func(random *rand.Rand) []Judged { return w.rows(random, n) }
	}
	duplicated := func(random *rand.Rand) []Judged { return slices.Repeat(ordinary.rows(random, 1000), 3) }
	precision := Targets{Precision: 0.96}
	recall := Targets{Precision: 0.93, Recall: map[string]float64{"urgent": 0.98}}
	for name, s := range map[string]simulation{
		"precision":  {ordinary, precision, draw(ordinary, 1000)},
		"duplicates": {ordinary, precision, duplicated},
		"recall":     {ordinary, recall, draw(ordinary, 1600)},
		"tag sets":   {tagged, Targets{Precision: 0.96, Recall: recall.Recall}, draw(tagged, 1000)},
	} {
		t.Run(name, func(t *testing.T) {
			var imprecise, missed, coverage float64
			for _, result := range s.run(t) {
				imprecise += indicator(result.precision < s.targets.Precision) / calibrations
				missed += indicator(result.recall < s.targets.Recall["urgent"]) / calibrations
				coverage += result.coverage / calibrations
			}
			t.Logf("broken: precision %.3f, recall %.3f; coverage %.3f", imprecise, missed, coverage)
			allowed := 1 - Level + 2*math.Sqrt(Level*(1-Level)/calibrations)
			if imprecise > allowed || missed > allowed {
				t.Errorf("promises were broken more often than %.3f", allowed)
			}
			if coverage < 0.5 {
				t.Error("the promise was kept by sending most rows to review")
			}
		})
	}
}

func TestUnderDriftTheNewestRowsCalibrateBetter(t *testing.T) {
	const runs, months, perMonth = 20, 10, 1000
	inMonth := func(month int) world { // the classifier knows ever less, and is as sure as ever
		separation := 3.2 - 0.12*float64(month)
		return world{task: flatTask, separation: separation, sharpness: 3.2 / separation}
	}
	future := inMonth(months-1).rows(seeded(-1), 10_000)
	var randomBroken, newestBroken int
	for run := range runs {
		random := seeded(run)
		var sample []Judged
		for i := range 2 * perMonth {
			sample = append(sample, inMonth(i%months).row(random))
		}
		broken := func(tuning, calibration []Judged) int {
			policy, _ := certified(t, flatTask, Targets{Precision: 0.96}, tuning, calibration)
			summary := outcome(policy, future).Summary()
			return int(indicator(summary.Coverage == 0 || summary.AutoPrecision < 0.96))
		}
		randomBroken += broken(sample[:perMonth], sample[perMonth:])
		newestBroken += broken(inMonth(months-2).rows(random, perMonth), inMonth(months-1).rows(random, perMonth))
	}
	t.Logf("broken in %d runs: random split %d, newest rows %d", runs, randomBroken, newestBroken)
	if randomBroken < runs*3/4 || newestBroken > runs/5 {
		t.Error("a random split should break the promise nearly always, and the newest rows seldom")
	}
}
