package train

import (
	"context"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

const evaluationVersion = 4

// EvaluateInput names a classifier and the rows to measure it on.
type EvaluateInput struct {
	Model       store.Ref `json:"model"`
	Calibration store.Ref `json:"calibration"`
	Test        store.Ref `json:"test,omitempty"`
	Encoded     store.Ref `json:"encoded,omitempty"`
}

// NewEvaluateInput returns the input that measures a classifier on its split's calibration rows, and on test if there is one.
func NewEvaluateInput(model store.Ref, split Split, test store.Ref) EvaluateInput {
	return EvaluateInput{Model: model, Calibration: split.calibration(), Test: test}
}

// Rows returns the stored rows that the classifier is measured on.
func (in EvaluateInput) Rows() []store.Ref {
	return slices.DeleteFunc([]store.Ref{in.Calibration, in.Test}, func(ref store.Ref) bool { return ref == "" })
}

// evaluation is all that is measured of a classifier.
type evaluation struct {
	Calibration   metrics.Result    `json:"calibration"`
	Examples      [][]string        `json:"examples"` // anonymized, for each of Calibration.Confusions
	Test          *metrics.Result   `json:"test,omitempty"`
	UnseenOptions int               `json:"unseen_options,omitempty"` // test rows that go to review for an option's value
	Blank         blankRows         `json:"blank,omitzero"`           // among the calibration rows
	MultiLabel    bool              `json:"multi_label,omitempty"`
	Promised      float64           `json:"promised"`
	Promise       calibrate.Promise `json:"promise"`
	RestsOn       string            `json:"rests_on"`
}

// blankRows counts the rows with no text.
type blankRows struct {
	Rows int `json:"rows"`
	Auto int `json:"auto"`
}

// EvaluateModel measures a classifier, and returns the name under which the figures are stored.
func EvaluateModel(ctx context.Context, env steps.Env, in EvaluateInput) (store.Ref, error) {
	ref := store.Name("evaluation", evaluationVersion, in)
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		ctx, err := offerVectors(ctx, env, in.Encoded)
		if err != nil {
			return "", err
		}
		model, err := store.Load(ctx, env.Store, in.Model, classifier.Load)
		if err != nil {
			return "", err
		}
		e := evaluation{
			MultiLabel: model.Task().MultiLabel, Promised: model.Promised(), Promise: model.Text.Promise, RestsOn: model.RestsOn,
		}
		if model.Blank != nil && model.Blank.Promise.LowerBound > 0 {
			e.Promise.Shortfalls = e.Promise.ShortfallsOfText()
		}
		certifying := func(visit func(*datasets.Example) error) error {
			return snapshots.EachExample(ctx, env, in.Calibration, func(example *datasets.Example) error {
				if !(Period{Since: e.Promise.Since}).holds(example.Time) {
					return nil
				}
				return visit(example)
			})
		}
		calibration, err := measure(ctx, model, certifying, snapshots.HeldOut)
		if err != nil {
			return "", err
		}
		e.Calibration, e.Blank = calibration.Result, calibration.blank
		for _, confusion := range e.Calibration.Confusions {
			e.Examples = append(e.Examples, confusion.Examples)
		}
		if in.Test != "" {
			test, err := measure(ctx, model, snapshots.Stored(ctx, env, in.Test), snapshots.Live)
			if err != nil {
				return "", err
			}
			e.Test, e.UnseenOptions = &test.Result, test.unseenOptions
		}
		return ref, store.PutJSON(ctx, env.Store, ref, e)
	})
}

type measured struct {
	metrics.Result
	unseenOptions int
	blank         blankRows
}

// measure tallies a classifier's decisions.
func measure(
	ctx context.Context, model *classifier.Classifier, rows snapshots.Scan, mode snapshots.VerdictMode,
) (result measured, err error) {
	tally, units, blanks := columns.NewTally(model, model.Inputs.Options), map[uint64]bool{}, 0
	err = snapshots.EachVerdict(ctx, model, rows, mode, func(example *datasets.Example, verdict classifier.Verdict) {
		row := columns.Decided(verdict)
		tally.Count(row, example.Labels, example.Options)
		if row.Blank {
			result.blank = blankRows{result.blank.Rows + 1, result.blank.Auto + int(metrics.Indicator(row.Auto))}
		}
		result.unseenOptions += int(metrics.Indicator(verdict.UnseenColumn != ""))
		if example.Unit == 0 {
			blanks++
		} else {
			units[example.Unit] = true
		}
	})
	result.Result = tally.Result()
	result.Summary = result.Summary.OfUnits(len(units) + blanks)
	keepCategories(result.By)
	return result, err
}

// keepCategories leaves out the segments that nobody asked for and that might single out a person: those of a few rows,
// and all of a column such as customer.
func keepCategories(by metrics.Segments) {
	const mostValues, fewestRows = 100, 10
	for column, segments := range by {
		values := len(segments)
		maps.DeleteFunc(segments, func(_ string, segment metrics.Segment) bool { return segment.Rows < fewestRows })
		if values > mostValues || len(segments) == 0 {
			delete(by, column)
		}
	}
}
