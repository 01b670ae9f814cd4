package snapshots

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Check finds a missing file, column, model or key, and labels that nothing can be learned from.
// It reads only the first rows, and on until it has seen two classes.
func Check(ctx context.Context, env steps.Env, spec job.Train) error {
	reading := ReadingOf(spec)
	if _, err := reading.Inputs.NewPreparer(steps.PseudonymKey()); err != nil {
		return err
	}
	if spec.Data.Path != "" {
		if err := usererr.First(checkMeasurements(ctx, reading, spec), checkLabels(ctx, reading, spec)); err != nil {
			return err
		}
	}
	errs := []error{reading.ForTest().checkColumns(ctx, spec.Test, false), reading.ForCorpus().checkColumns(ctx, spec.Corpus, false)}
	errs = append(errs, reading.checkFeedback(ctx, spec))
	for _, source := range spec.FitOnly {
		errs = append(errs, reading.checkColumns(ctx, source, true))
	}
	if spec.Codebook.Path != "" {
		_, err := readCodebook(ctx, CodebookInput{Codebook: spec.Codebook, Reading: reading})
		errs = append(errs, err)
	}
	if spec.Vectors != "" {
		_, err := steps.ReadVectors(spec.Vectors, 10)
		errs = append(errs, err)
	}
	if spec.From != "" {
		_, err := scoring.Open(ctx, env, spec.From)
		errs = append(errs, err)
	}
	return usererr.First(errs...)
}

func (r Reading) checkColumns(ctx context.Context, source datasets.Source, fitOnly bool) error {
	if source.Path == "" {
		return nil
	}
	t, err := r.open(ctx, source, fitOnly)
	if err != nil {
		return err
	}
	return t.Close()
}

func checkLabels(ctx context.Context, reading Reading, spec job.Train) error {
	t, err := reading.open(ctx, spec.Data, false)
	if err != nil {
		return err
	}
	defer t.Close()
	if spec.HasOtherRows() { // They may bring the other classes.
		return nil
	}
	labelCounts := NewLabelCounts(reading.Labels)
	err = t.Each(func(batch *datasets.Batch) error {
		if _, err := t.times(batch); err != nil {
			return err
		}
		for _, answer := range t.answers.Read(batch) {
			if answer.Unusable == "" {
				if err := labelCounts.Add(answer.Labels); err != nil {
					return err
				}
			}
		}
		if labelCounts.Check() == nil {
			return ErrEnough
		}
		return nil
	})
	if err == nil {
		return labelCounts.Check()
	}
	return ignoreEnough(err)
}
