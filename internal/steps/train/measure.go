package train

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/metrics"
)

const evaluationVersion = 1

// EvaluateInput names a classifier and the rows to measure it on.
type EvaluateInput struct {
	Model       store.Ref `json:"model"`
	Calibration store.Ref `json:"calibration"`
	Test        store.Ref `json:"test,omitempty"`
}

// NewEvaluateInput returns the input that measures a classifier on its split's calibration rows, and on test if there is one.
func NewEvaluateInput(model store.Ref, split Split, test store.Ref) EvaluateInput {
	return EvaluateInput{Model: model, Calibration: split.calibration(), Test: test}
}

// evaluation is all that is measured of a classifier.
type evaluation struct {
	Calibration metrics.Result    `json:"calibration"`
	Examples    [][]string        `json:"examples"` // anonymized, for each of Calibration.Confusions
	Test        *metrics.Result   `json:"test,omitempty"`
	MultiLabel  bool              `json:"multi_label,omitempty"`
	Promised    float64           `json:"promised"`
	Promise     calibrate.Promise `json:"promise"`
	RestsOn     string            `json:"rests_on"`
}

// EvaluateModel measures a classifier, and returns the name under which the figures are stored.
func EvaluateModel(ctx context.Context, env steps.Env, in EvaluateInput) (store.Ref, error) {
	ref := store.Name("evaluation", evaluationVersion, in)
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		model, err := store.Load(ctx, env.Store, in.Model, classifier.Load)
		if err != nil {
			return "", err
		}
		e := evaluation{MultiLabel: model.Task().MultiLabel, Promised: model.Promised(), Promise: model.Text.Promise, RestsOn: model.RestsOn}
		if e.Calibration, err = measure(ctx, env, model, in.Calibration); err != nil {
			return "", err
		}
		for _, confusion := range e.Calibration.Confusions {
			e.Examples = append(e.Examples, confusion.Examples)
		}
		if in.Test != "" {
			test, err := measure(ctx, env, model, in.Test)
			if err != nil {
				return "", err
			}
			e.Test = &test
		}
		return ref, store.PutJSON(ctx, env.Store, ref, e)
	})
}

// measure tallies a classifier's decisions on stored examples.
func measure(ctx context.Context, env steps.Env, model *classifier.Classifier, examples store.Ref) (metrics.Result, error) {
	tally := columns.NewTally(model.Task())
	err := EachVerdict(ctx, env, model, examples, func(example *datasets.Example, verdict classifier.Verdict) {
		tally.Count(columns.Decided(verdict), example.Labels)
	})
	return tally.Result(), err
}

// EachVerdict visits a classifier's verdict on each of some stored examples, in order.
func EachVerdict(ctx context.Context, env steps.Env, model *classifier.Classifier, examples store.Ref, visit func(*datasets.Example, classifier.Verdict)) error {
	const rowsAtATime = 4096
	decider := model.NewDecider()
	var waiting []*datasets.Example
	decide := func() {
		rows := make([]family.Row, len(waiting))
		for i, example := range waiting {
			rows[i] = asRow(example)
		}
		decider.Decide(rows, job.DefaultTop, func(i int, verdict classifier.Verdict) { visit(waiting[i], verdict) })
		waiting = waiting[:0]
	}
	err := EachExample(ctx, env, examples, func(example *datasets.Example) error {
		if waiting = append(waiting, example); len(waiting) == rowsAtATime {
			decide()
		}
		return nil
	})
	decide()
	return err
}
