package train

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
)

// RecalibrateInput names a classifier, and the rows that set its new thresholds.
type RecalibrateInput struct {
	Model    store.Ref         `json:"model"`
	Snapshot store.Ref         `json:"snapshot"`
	Targets  calibrate.Targets `json:"targets"` // those left empty stay as they are
}

// Recalibrated is a classifier with new thresholds.
type Recalibrated struct {
	EvaluateInput
	Rows    int `json:"rows"`
	Trained int `json:"trained,omitempty"` // rows that were left out, because the classifier learned from them
}

// Recalibrate sets new thresholds from the rows of a snapshot that the classifier has not learned from.
func Recalibrate(ctx context.Context, env steps.Env, in RecalibrateInput) (Recalibrated, error) {
	ref := store.Name("classifier", classifierVersion, in)
	return store.Once(ctx, env.Store, ref, func() (Recalibrated, error) {
		model, err := store.Load(ctx, env.Store, in.Model, classifier.Load)
		if err != nil {
			return Recalibrated{}, err
		}
		targets := mergeTargets(model.Text.Policy.Targets, in.Targets)
		if err := targets.Check(model.Task()); err != nil {
			return Recalibrated{}, err
		}
		result := Recalibrated{EvaluateInput: EvaluateInput{Model: ref, Calibration: ref.With(".calibration")}}
		if err := result.sample(ctx, env, in.Snapshot, model); err != nil {
			return Recalibrated{}, err
		}
		fresh, err := loadHeldOut(ctx, env, result.Calibration, model.Task())
		if err != nil {
			return Recalibrated{}, err
		}
		if err := model.Recalibrate(targets, fresh); err != nil {
			return Recalibrated{}, err
		}
		model.RestsOn = "The promise holds for rows like those that it was last calibrated on."
		return result, env.Store.Save(ctx, ref, model.Save)
	})
}

func mergeTargets(old, wanted calibrate.Targets) calibrate.Targets {
	merge := func(old, wanted map[string]float64) map[string]float64 {
		merged := map[string]float64{}
		maps.Copy(merged, old)
		maps.Copy(merged, wanted)
		return merged
	}
	return calibrate.Targets{
		Precision:      cmp.Or(wanted.Precision, old.Precision),
		ClassPrecision: merge(old.ClassPrecision, wanted.ClassPrecision),
		Recall:         merge(old.Recall, wanted.Recall),
	}
}

// sample stores a random sample of the snapshot's rows that are new to the classifier.
func (r *Recalibrated) sample(ctx context.Context, env steps.Env, snapshot store.Ref, model *classifier.Classifier) error {
	limit := heldOutCap(Calibration, len(model.Task().Classes))
	var sample []datasets.Example
	trim := func() {
		slices.SortFunc(sample, func(a, b datasets.Example) int { return cmp.Compare(a.Time, b.Time) })
		sample = sample[:min(len(sample), limit)]
	}
	var hashes []uint64
	err := EachExample(ctx, env, snapshot, func(example *datasets.Example) error {
		hashes = append(hashes, contentHash(example))
		return nil
	})
	if err != nil {
		return err
	}
	places := newPlacer(hashes)
	err = EachExample(ctx, env, snapshot, func(example *datasets.Example) error {
		if model.Learned.Has(TextHash(example)) {
			r.Trained++
			return nil
		}
		example.Time = int64(places.place(example).order)
		if sample = append(sample, detached(*example)); len(sample) >= 2*limit {
			trim()
		}
		return nil
	})
	if trim(); err != nil {
		return err
	}
	if r.Rows = len(sample); r.Rows == 0 {
		return usererr.New("the model learned from every one of these rows, so they cannot show how precise it is").Then("calibrate on rows that it has not seen")
	}
	return putExamples(ctx, env, r.Calibration, func(write func([]datasets.Example) error) error { return write(sample) })
}

// RepublishInput is the record of a calibration run.
type RepublishInput struct {
	Made
	Job          job.Calibrate `json:"job"`
	Recalibrated Recalibrated  `json:"recalibrated"`
}

// Republish registers a recalibrated classifier as a new version, with its report.
func Republish(ctx context.Context, env steps.Env, in RepublishInput) (Result, error) {
	result := Result{Rows: Rows{Calibration: in.Recalibrated.Rows}}
	if trained := in.Recalibrated.Trained; trained > 0 {
		result.Notes = []string{fmt.Sprintf("%d rows were left out, because the model learned from them.", trained)}
	}
	page := report.Training{Facts: report.Facts{{Name: "Data", Value: in.Job.Data.String()}, {Name: "Model", Value: in.Parent}}}
	return in.publish(ctx, env, &in.Job, result, page)
}
