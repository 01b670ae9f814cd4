package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/sweep"
)

// Trial fits one of a sweep's models, in the open runs of releases that made each a child workflow.
func Trial(ctx workflow.Context, in train.FitInput) (train.Fitted, error) {
	return do(ctx, activities.FitModel, describeFit(in), in)
}

func describeFit(in train.FitInput) string {
	switch {
	case in.Split.Folds > 0 && in.Portion.WithTuning:
		return fmt.Sprintf("Fit %s on all %d rows", in.Trial.Name, in.Portion.Rows)
	case in.Split.Folds > 0:
		return fmt.Sprintf("Cross-fit %s in %d folds", in.Trial.Name, in.Split.Folds)
	case in.Portion.WithTuning:
		return fmt.Sprintf("Refit %s on fit and tuning rows", in.Trial.Name)
	}
	return fmt.Sprintf("Fit %s on %d rows", in.Trial.Name, in.Portion.Rows)
}

// sweep fits the trials rung by rung. A rung waits for all of its trials, so that no clock decides who goes on.
func (t *training) sweep(ctx workflow.Context) (err error) {
	left := t.plan.Trials
	for number, rung := range t.plan.Rungs {
		details := fmt.Sprintf("Rung %d of %d: %d trials on %d rows", number+1, len(t.plan.Rungs), len(left), rung.Rows)
		workflow.SetCurrentDetails(ctx, details)
		if t.finalists, err = t.fitAll(ctx, left, train.Portion{Rows: rung.Rows}, fmt.Sprintf("rung%d", number+1)); err != nil {
			return err
		}
		standings := make([]sweep.Standing, len(left))
		for i, fitted := range t.finalists {
			standings[i] = sweep.Standing{Trial: fitted.Trial, Loss: fitted.Quality.Loss, Diverged: fitted.Diverged}
			t.trials = slices.DeleteFunc(t.trials, func(earlier train.Fitted) bool { return earlier.Trial.Name == fitted.Trial.Name })
		}
		t.trials = append(slices.Clone(t.finalists), t.trials...)
		left = rung.Halve(standings)
	}
	return nil
}

// vote seats the best models, and on a small table fits them again on the rows that chose them.
func (t *training) vote(ctx workflow.Context) (err error) {
	t.selection, err = do(ctx, activities.ChooseVote, "Choose the members and their weights",
		train.VoteInput{Split: t.split, Finalists: t.finalists, Size: t.job.Members, Rule: t.job.Vote, Speed: t.job.Speed})
	if err != nil || !t.plan.Refit || t.split.Rows.Tuning == 0 {
		return err
	}
	var winners []sweep.Trial
	for _, member := range slices.Backward(t.selection.Members) { // the costliest first
		winners = append(winners, member.Trial)
	}
	workflow.SetCurrentDetails(ctx, "Refit the members on fit and tuning rows")
	t.refits, err = t.fitAll(ctx, winners, train.Portion{Rows: t.split.Rows.Fit, WithTuning: true}, "refit")
	slices.Reverse(t.refits)
	return err
}

func (t *training) fitAll(ctx workflow.Context, trials []sweep.Trial, portion train.Portion, round string) ([]train.Fitted, error) {
	if t.drifted { // A child's id must differ from those of the first attempt.
		round = "by-time." + round
	}
	// As steps, trials show on the run's own page: the queued ones as scheduled, and the others with their epoch and loss.
	asSteps := len(t.plan.Trials) == 1 || workflow.GetVersion(ctx, "trials-as-steps", workflow.DefaultVersion, 1) != workflow.DefaultVersion
	fits := make([]pending[train.Fitted], len(trials))
	for i, trial := range trials {
		in := train.FitInput{Split: t.split, Trial: trial, Portion: portion, Start: t.starts[trial.Start]}
		if trial.UsesEncoder() {
			in.Encoded = t.encoded
		}
		if asSteps {
			fits[i] = start(ctx, activities.FitModel, describeFit(in), in)
		} else {
			fits[i] = startChild(ctx, Trial, round+"."+trial.Name, describeFit(in), in)
		}
	}
	return waitAll(ctx, fits)
}
