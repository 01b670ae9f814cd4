package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/steps/label"
)

// Label asks people about the rows that the model is least sure of, and retrains, round after round.
// Finished rounds are kept in the project, so a new run carries on from wherever an earlier one ended.
func Label(ctx workflow.Context, request job.Request[job.Label]) (label.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return label.Result{}, err
	}
	loop := &labelLoop{request: request, job: request.Job}
	if err := loop.open(ctx); err != nil {
		return label.Result{}, err
	}
	for label.StopReason(loop.job, loop.rounds) == "" {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return label.Result{}, workflow.NewContinueAsNewError(ctx, Label, request)
		}
		asked, err := loop.ask(ctx)
		if err != nil {
			return label.Result{}, err
		}
		if asked == 0 {
			return loop.finish(ctx, "the pool has no distinct row left")
		}
		if err := loop.waitForPeople(ctx); err != nil {
			return label.Result{}, err
		}
		if err := loop.retrain(ctx, asked); err != nil {
			return label.Result{}, err
		}
	}
	return loop.finish(ctx, label.StopReason(loop.job, loop.rounds))
}

type labelLoop struct {
	request job.Request[job.Label]
	job     job.Label
	rounds  []labelling.Result // the finished ones, from the starting model on
	notes   []string
}

func (l *labelLoop) last() labelling.Result { return l.rounds[len(l.rounds)-1] }

// summary words a step of the round under way.
func (l *labelLoop) summary(step string) string {
	return fmt.Sprintf("Round %d: %s", len(l.rounds), step)
}

// open takes charge of the project, which it first makes if there is none.
func (l *labelLoop) open(ctx workflow.Context) (err error) {
	if l.rounds, err = do(ctx, activities.ResumeLabelling, "Look for earlier rounds", l.job); err != nil || len(l.rounds) > 0 {
		return err
	}
	baseline, err := l.train(ctx, label.Gathered{})
	if err != nil {
		return err
	}
	if l.notes, err = do(ctx, activities.CreateLabelling, "Read and anonymize the pool", label.CreateInput{Job: l.job, Baseline: baseline}); err != nil {
		return err
	}
	l.rounds, err = do(ctx, activities.ResumeLabelling, "Open the project", l.job)
	return err
}

func (l *labelLoop) ask(ctx workflow.Context) (int, error) {
	batch := labelling.Batch{Round: len(l.rounds), Size: l.job.Batch, Spread: label.Spread(l.job, l.last())}
	if l.job.Budget > 0 {
		batch.Size = min(batch.Size, l.job.Budget-l.last().Asked)
	}
	return do(ctx, activities.ChooseRows, l.summary("choose the rows"), label.ChooseInput{Name: l.job.Name, Model: l.last().Model, Batch: batch})
}

func (l *labelLoop) waitForPeople(ctx workflow.Context) error {
	_, err := do(ctx, activities.WaitForPeople, l.summary("wait for people (see sluice label invite, serve and status)"), l.job.Name)
	return err
}

func (l *labelLoop) retrain(ctx workflow.Context, asked int) error {
	gathered, err := do(ctx, activities.GatherLabels, l.summary("gather the reliable labels"), l.job)
	if err != nil {
		return err
	}
	result, err := l.train(ctx, gathered)
	if err != nil {
		return err
	}
	result.Asked = l.last().Asked + asked
	gain := fmt.Sprintf("%s is %.1f%% accurate (%+.1f points)", result.Model, 100*result.Accuracy, 100*(result.Accuracy-l.last().Accuracy))
	_, err = do(ctx, activities.RecordRound, l.summary(gain), label.RecordInput{Name: l.job.Name, Result: result})
	l.rounds = append(l.rounds, result)
	return err
}

// train runs the training job as a child. Chosen rows are no random sample, so they only fit, and never calibrate.
func (l *labelLoop) train(ctx workflow.Context, gathered label.Gathered) (labelling.Result, error) {
	request := job.Request[job.Train]{Job: l.job.Train, FilesQueue: l.request.FilesQueue, Schedule: l.request.Schedule}
	request.Job.FitOnly = slices.Concat(l.job.FitOnly, gathered.FitOnly)
	trained, err := startChild(ctx, Train, fmt.Sprint("round-", len(l.rounds)), l.summary("train"), request).wait(ctx)
	measured := cmp.Or(trained.Test, &trained.Metrics)
	return labelling.Result{
		Round: len(l.rounds), Model: trained.Model, Labels: gathered.Labels, Accuracy: measured.Accuracy, MacroF1: measured.MacroF1,
	}, err
}

func (l *labelLoop) finish(ctx workflow.Context, reason string) (label.Result, error) {
	if l.job.Test.Path == "" {
		l.notes = append(l.notes, "with no --test, rounds are measured on held-out rows of the labelled table, so small gains may be chance")
	}
	return do(ctx, activities.FinishLabelling, "Write the report", label.FinishInput{Name: l.job.Name, Reason: reason, Notes: l.notes})
}
