package workflows

import (
	"cmp"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/steps/train"
)

// Label asks people about random rows and those that the model is least sure of, and retrains, round after round.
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
	for {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return label.Result{}, workflow.NewContinueAsNewError(ctx, Label, request)
		}
		reason, err := loop.ask(ctx)
		if err != nil {
			return label.Result{}, err
		}
		if reason != "" {
			if result, err := loop.finish(ctx, reason); err != nil || !result.Outdated {
				return result, err
			}
			loop.reopenLastRound()
		}
		if err := loop.waitForPeople(ctx); err != nil {
			return label.Result{}, err
		}
		if err := loop.retrain(ctx); err != nil {
			return label.Result{}, err
		}
	}
}

type labelLoop struct {
	request  job.Request[job.Label]
	job      job.Label
	rounds   []labelling.Result // the finished ones, from the starting model on
	asked    int                // rows, with those of the round under way
	reopened bool
	notes    []string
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
	in := label.CreateInput{Job: l.job, Baseline: baseline}
	if l.notes, err = do(ctx, activities.CreateLabelling, "Read and anonymize the pool", in); err != nil {
		return err
	}
	l.rounds, err = do(ctx, activities.ResumeLabelling, "Open the project", l.job)
	return err
}

// ask opens the next round, or returns the reason why there is none.
func (l *labelLoop) ask(ctx workflow.Context) (reason string, err error) {
	if reason := label.StopReason(l.job, l.rounds); reason != "" {
		return reason, nil
	}
	in := label.ChooseInput{Name: l.job.Name, Model: l.last().Model, Batch: label.NextBatch(l.job, l.last())}
	asked, err := do(ctx, activities.ChooseRows, l.summary("choose the rows"), in)
	if l.asked = l.last().Asked + asked; asked == 0 {
		reason = "the pool has no distinct row left"
	}
	return reason, err
}

// reopenLastRound has it trained again. A run does so only once, or people who go on answering would never let it end.
func (l *labelLoop) reopenLastRound() {
	l.asked, l.rounds, l.reopened = l.last().Asked, l.rounds[:len(l.rounds)-1], true
}

func (l *labelLoop) waitForPeople(ctx workflow.Context) error {
	_, err := do(ctx, activities.WaitForPeople, l.summary("wait for people (see sluice label invite, serve and status)"), l.job.Name)
	return err
}

func (l *labelLoop) retrain(ctx workflow.Context) error {
	gathered, err := do(ctx, activities.GatherLabels, l.summary("gather the labels"), l.job)
	if err != nil {
		return err
	}
	result, err := l.train(ctx, gathered)
	if err != nil {
		return err
	}
	// A run that began before labels had a digest has no comparison in its history.
	if before := result.Round - l.job.Plateau.Rounds; gathered.Digest != "" && result.Rows > 0 && before >= 0 && before < result.Round {
		in := label.CompareInput{Job: gathered.Job(l.job), Later: result.Model, Earlier: l.rounds[before].Model}
		if result.RecentGain, err = do(ctx, activities.CompareRounds, l.summary("compare with "+in.Earlier), in); err != nil {
			return err
		}
	}
	_, err = do(ctx, activities.RecordRound, l.summary(label.Describe(result)), label.RecordInput{Name: l.job.Name, Result: result})
	l.rounds = append(l.rounds, result)
	return err
}

// train runs the round's training job as a child.
func (l *labelLoop) train(ctx workflow.Context, gathered label.Gathered) (labelling.Result, error) {
	request := job.Request[job.Train]{Job: gathered.Job(l.job), FilesQueue: l.request.FilesQueue, Schedule: l.request.Schedule}
	trained, err := startChild(ctx, Train, fmt.Sprint("round-", len(l.rounds)), l.summary("train"), request).wait(ctx)
	result := roundResult(gathered, trained)
	result.Round, result.Asked = len(l.rounds), l.asked
	return result, err
}

func (l *labelLoop) finish(ctx workflow.Context, reason string) (label.Result, error) {
	in := label.FinishInput{Name: l.job.Name, Reason: reason, Notes: l.notes, UnlessOutdated: !l.reopened}
	if l.job.LacksGold() {
		in.Notes = append(in.Notes, "with no labelled table and no --gold, labellers were checked only by one another's votes")
	}
	if l.last().CalibratedOn == labelling.OnData {
		in.Notes = append(in.Notes, "with too few random rows to calibrate on, the promise is for rows like the labelled table's")
	}
	return do(ctx, activities.FinishLabelling, "Write the report", in)
}

// roundResult returns the figures of the model that was trained on a round's labels.
func roundResult(g label.Gathered, trained train.Result) labelling.Result {
	basis := labelling.OnData
	if trained.Metrics.Rows == 0 {
		basis = labelling.OnNothing
	} else if g.Sample.Path != "" {
		basis = labelling.OnSample
	}
	measured := cmp.Or(trained.Test, &trained.Metrics)
	result := labelling.Result{
		Model: trained.Model, Labels: g.Labels, Digest: g.Digest,
		MeasuredOn: basis, Rows: measured.Rows, Accuracy: measured.Accuracy, MacroF1: measured.MacroF1,
		Automation: labelling.Automation{
			CalibratedOn: basis, Coverage: trained.Metrics.Coverage, CoverageInterval: trained.Metrics.Intervals.Coverage,
			Promise: trained.Promise, PromiseBroken: trained.PromiseBroken,
			RowsNeeded: trained.RowsNeeded, WithinReach: trained.WithinReach,
		},
	}
	if trained.Test != nil {
		result.MeasuredOn = labelling.OnTest
	}
	return result
}
