package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sluiceml/sluice/models/metrics"
)

// world draws rows from a classifier of known quality.
type world struct {
	task       Task
	separation float64 // how far a true label's score stands out
	sharpness  float64 // above 1, the probabilities are overconfident
	mislabels  float64 // the share of rows whose truth is drawn afresh
}

var (
	flatTask    = Task{Classes: []string{"urgent", "refund", "invoice", "login"}}
	taggedTask  = Task{Classes: flatTask.Classes, MultiLabel: true, AllowEmpty: true}
	cascadeTask = Task{
		Classes: flatTask.Classes, Stages: []string{"team", "topic"},
		Paths: [][]string{{"urgent"}, {"money", "refund"}, {"money", "invoice"}, {"account", "login"}},
	}
	ordinary = world{task: flatTask, separation: 2.4, sharpness: 1.5, mislabels: 0.01}
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 4)) }

func (w world) rows(random *rand.Rand, n int) []Judged {
	rows := make([]Judged, n)
	for i := range rows {
		rows[i] = w.row(random)
	}
	return rows
}

func (w world) row(random *rand.Rand) Judged {
	classes := len(w.task.Classes)
	row := Judged{Unit: random.Uint64()}
	row.Probabilities, row.Signals = make([]float32, classes), []float32{float32(random.NormFloat64())}
	truth := random.IntN(classes)
	var total float32
	for class := range classes {
		on := class == truth && !w.task.MultiLabel || w.task.MultiLabel && random.IntN(4) == 0
		if on {
			row.Truth = append(row.Truth, int32(class))
		}
		score := w.sharpness * w.separation * (random.NormFloat64() + w.separation*(indicator(on)-0.5))
		row.Probabilities[class] = float32(math.Exp(score))
		total += row.Probabilities[class]
	}
	for class, weight := range row.Probabilities {
		if w.task.MultiLabel {
			total = 3 + weight
		}
		row.Probabilities[class] = weight / total
	}
	if random.Float64() < w.mislabels {
		row.Truth = []int32{random.Int32N(int32(classes))}
	}
	return row
}

func certified(t testing.TB, task Task, targets Targets, tuning, calibration []Judged) (*Policy, Promise) {
	t.Helper()
	policy, err := Tune(task, targets, []float64{1}, tuning)
	if err != nil {
		t.Fatal(err)
	}
	return policy, policy.Certify(calibration, Table{})
}

func outcome(policy *Policy, rows []Judged) *metrics.Tally {
	tally := metrics.NewTally(policy.Task.Classes)
	var decision Decision
	for _, row := range rows {
		policy.Decide(row.Evidence, 0, &decision)
		tally.Add(metrics.Row{Truth: row.Truth, Predicted: decision.Labels, Confidence: decision.Confidence, Auto: decision.Auto})
	}
	return tally
}
