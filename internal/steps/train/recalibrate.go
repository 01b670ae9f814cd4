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
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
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
	Group    string            `json:"group,omitempty"`
	Dates    string            `json:"dated_by,omitempty"`
}

// Recalibrated is a classifier with new thresholds.
type Recalibrated struct {
	EvaluateInput
	Rows    int    `json:"rows"`
	Trained int    `json:"trained,omitempty"` // rows that were left out, because the classifier learned from them or their like
	Period  Period `json:"period,omitzero"`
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
		table, err := result.sample(ctx, env, in.Snapshot, model)
		if err != nil {
			return Recalibrated{}, err
		}
		fresh, err := loadHeldOut(ctx, env, result.Calibration, model.Task())
		if err != nil {
			return Recalibrated{}, err
		}
		if err := model.Recalibrate(ctx, targets, fresh, table); err != nil {
			return Recalibrated{}, err
		}
		model.Group, model.RestsOn = in.Group, restsOnRecalibrated(in.Dates, model.Text.Promise)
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
		AlwaysReview:   slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.AlwaysReview, wanted.AlwaysReview)))),
	}
}

// sample stores a random sample of the snapshot's rows that can speak for the classifier, and describes the table.
func (r *Recalibrated) sample(
	ctx context.Context, env steps.Env, snapshot store.Ref, model *classifier.Classifier,
) (table calibrate.Table, err error) {
	rows := snapshots.Stored(ctx, env, snapshot)
	u, err := snapshots.FindUnits(rows)
	if err != nil {
		return table, err
	}
	memorized, err := u.MemorizedBy(model, rows, func(example *datasets.Example) bool { return example.FitOnly })
	if err != nil {
		return table, err
	}
	type ordered struct {
		datasets.Example
		order uint64
	}
	var sample []ordered
	limit := heldOutCap(Calibration, len(model.Task().Classes))
	trim := func() {
		slices.SortFunc(sample, func(a, b ordered) int { return cmp.Compare(a.order, b.order) })
		sample = sample[:min(len(sample), limit)]
	}
	index, repeats := classifier.NewIndex(model.Task()), snapshots.NewRepeats(u)
	err = u.Each(rows, func(number int, row *snapshots.UnitRow, example *datasets.Example) error {
		if repeats.Wants(row) {
			repeats.Add(row, index.Classes(example.Labels))
		}
		if memorized(number, example) {
			r.Trained++
			return nil
		}
		example.Unit = row.Unit
		if sample = append(sample, ordered{snapshots.Detached(*example), row.Order}); len(sample) >= 2*limit {
			trim()
		}
		return nil
	})
	if trim(); err != nil {
		return table, err
	}
	if r.Rows = len(sample); r.Rows == 0 {
		return table, usererr.New("the model learned from every one of these rows, or from their near-duplicates or groups, " +
			"so they cannot show how precise it is").
			Then("calibrate on rows that it has not seen")
	}
	r.Period.Share = float64(r.Rows) / float64(len(u.Rows))
	return repeats.Table(len(u.Rows)), snapshots.PutExamples(ctx, env, r.Calibration, func(write func([]datasets.Example) error) error {
		return write(steps.Pluck(sample, func(row ordered) datasets.Example { return row.Example }))
	})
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
		result.Notes = []string{fmt.Sprintf("%d rows were left out, because the model learned from them, "+
			"or from their near-duplicates or groups.", trained)}
	}
	page := report.Training{Facts: report.Facts{{Name: "Data", Value: in.Job.Data.String()}, {Name: "Model", Value: in.Parent}}}
	return in.publish(ctx, env, &in.Job, result, page)
}
