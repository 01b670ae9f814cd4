package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/novelty"
)

const baselinesVersion = 2

// Baseline is a simple model's figures on the calibration rows.
type Baseline struct {
	Name     string           `json:"name"`
	Accuracy float64          `json:"accuracy"`
	MacroF1  float64          `json:"macro_f1"`
	MicroF1  float64          `json:"micro_f1"`
	Interval metrics.Interval `json:"interval"` // of the accuracy
}

func newBaseline(name string, summary metrics.Summary) Baseline {
	return Baseline{
		Name: name, Accuracy: summary.Accuracy, MacroF1: summary.MacroF1, MicroF1: summary.MicroF1, Interval: summary.Intervals.Accuracy,
	}
}

// FitBaselines measures what the classifier has to beat: the most common label, and the simple model.
func FitBaselines(ctx context.Context, env steps.Env, split Split) ([]Baseline, error) {
	name := store.Name("baselines", baselinesVersion+catalog.Simple().Version(), split)
	return store.Once(ctx, env.Store, name, func() ([]Baseline, error) {
		about, err := split.loadAbout(ctx, env)
		if err != nil {
			return nil, err
		}
		const mostTokens = 3_000_000
		portion := Portion{Rows: min(split.Rows.Fit, sampleRows, int(mostTokens/max(split.Profile.MeanTokens, 1)))}
		examples, release, err := portion.load(ctx, env, split, about.Task)
		if err != nil {
			return nil, err
		}
		defer release()
		common, err := mostCommon(ctx, env, split, about.Task, examples)
		if err != nil {
			return nil, err
		}
		simple, err := trySimple(ctx, env, split, about.Task, examples)
		return []Baseline{newBaseline("most common label", common), newBaseline(catalog.SimpleName, simple)}, err
	})
}

func mostCommon(ctx context.Context, env steps.Env, split Split, task calibrate.Task, examples family.Examples) (metrics.Summary, error) {
	counts := make([]int, len(task.Classes))
	for i := range examples.Blocks() {
		block, err := examples.Block(i)
		if err != nil {
			return metrics.Summary{}, err
		}
		for _, example := range block {
			for _, class := range example.Labels {
				counts[class]++
			}
		}
	}
	calibration, err := loadHeldOut(ctx, env, split.calibration(), task)
	tally, commonest := metrics.NewTally(task.Classes), []int32{int32(slices.Index(counts, slices.Max(counts)))}
	for _, row := range calibration {
		tally.Add(metrics.Row{Truth: row.Labels, Predicted: commonest})
	}
	return tally.Summary(), err
}

func trySimple(ctx context.Context, env steps.Env, split Split, task calibrate.Task, examples family.Examples) (metrics.Summary, error) {
	tuning, err := loadHeldOut(ctx, env, split.tuning(), task)
	if err != nil {
		return metrics.Summary{}, err
	}
	fit, err := fitSimple(ctx, env, split, task, examples, tuning, withText)
	if err != nil {
		return metrics.Summary{}, err
	}
	model := &classifier.Classifier{Text: fit.Ensemble}
	if model.Lexicon, err = novelty.Learn(examples); err != nil {
		return metrics.Summary{}, err
	}
	if split.Folds > 0 {
		if err := addCrossFit(ctx, env, split, task, model, [][]float32{fit.scores}, nil); err != nil {
			return metrics.Summary{}, err
		}
	}
	// Tuning sets each tag's cut; no promise is made, so the target is of no account.
	if err := model.Tune(ctx, task, calibrate.Targets{Precision: 0.9}, tuning); err != nil {
		return metrics.Summary{}, err
	}
	result, err := measure(ctx, model, snapshots.Stored(ctx, env, split.calibration()), snapshots.HeldOut)
	return result.Summary, err
}
