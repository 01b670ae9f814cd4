package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/sweep"
)

// Train makes a classifier from a labelled table, and registers it as a new version.
func Train(ctx workflow.Context, request job.Request[job.Train]) (train.Result, error) {
	ctx, err := begin(ctx, &request)
	if err != nil {
		return train.Result{}, err
	}
	run := &training{job: request.Job, reading: snapshots.ReadingOf(request.Job), starts: map[family.Start]store.Ref{}}
	if err := run.snapshot(ctx); err != nil {
		return train.Result{}, err
	}
	run.made.Inputs = inputsOf(run.job, run.made.Snapshot.Examples, run.test, run.corpus, run.codebook)
	if same, err := findUnchanged(ctx, run.job.Name, run.made.Inputs); err != nil || same != "" {
		return train.Result{Model: same, Promotion: registry.Promotion{Outcome: registry.Unchanged}}, err
	}
	if err := run.fit(ctx); err != nil {
		return train.Result{}, err
	}
	if err := run.refitIfDrifted(ctx); err != nil {
		return train.Result{}, err
	}
	if err := run.evaluate(ctx); err != nil {
		return train.Result{}, err
	}
	return run.publish(ctx)
}

// training is what one run has made so far.
type training struct {
	job     job.Train
	reading snapshots.Reading

	made                   train.Made
	test, corpus, codebook store.Ref
	parent                 train.Parent
	split                  train.Split
	encoder                train.Encoder
	encoded                store.Ref
	plan                   sweep.Plan
	starts                 map[family.Start]store.Ref
	trials                 []train.Fitted // each trial's last fit
	finalists              []train.Fitted
	selection              train.Selection
	refits                 []train.Fitted
	baselines              []train.Baseline
	drifted                bool // the rows are split by their dates, though the job names no time column
}

// fit goes from the snapshot to a calibrated classifier.
func (t *training) fit(ctx workflow.Context) error {
	t.trials, t.refits = nil, nil
	stages := []func(workflow.Context) error{t.splitRows, t.chooseEncoder, t.planSweep, t.pretrain, t.sweep, t.vote, t.calibrate}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// refitIfDrifted starts again as if the job had named its dates, if the newest calibration rows are clearly worse.
// A random split holds out too few of them to set thresholds on. A cross-fit has judged them all already.
func (t *training) refitIfDrifted(ctx workflow.Context) (err error) {
	if t.made.Snapshot.Dates == "" || t.split.Folds > 0 {
		return nil
	}
	if t.drifted, err = do(ctx, activities.HasDrifted, "See whether the newest rows are harder", t.made.Model); err != nil || !t.drifted {
		return err
	}
	return t.fit(ctx)
}

// snapshot reads every source once, so that later steps and retries all see the same rows.
func (t *training) snapshot(ctx workflow.Context) (err error) {
	if t.job.Data.Path == "" && len(t.job.FeedbackTables) == 0 {
		t.made.Snapshot.Rewriting = t.reading.Inputs.Rewriting()
	} else {
		t.made.Snapshot, err = do(ctx, activities.SnapshotAndAnonymize, "Read and anonymize the table", snapshots.Input{
			Data: t.job.Data, FitOnly: t.job.FitOnly, Feedback: t.job.Feedback,
			Reading: t.reading, Unlabelled: isChecked(ctx, t.job.Release),
		})
	}
	if err == nil && t.job.Test.Path != "" {
		t.test, err = t.snapshotExtra(ctx, "the test set", snapshots.Input{Data: t.job.Test, Reading: t.reading.ForTest()})
	}
	if err == nil && t.job.Corpus.Path != "" {
		t.corpus, err = t.snapshotExtra(ctx, "the corpus", snapshots.Input{Data: t.job.Corpus, Reading: t.reading.ForCorpus()})
	}
	if err == nil && t.job.Codebook.Path != "" {
		in := snapshots.CodebookInput{Codebook: t.job.Codebook, Reading: t.reading}
		t.codebook, err = do(ctx, activities.ReadCodebook, "Read the codebook", in)
	}
	if err == nil && t.job.From != "" {
		t.parent, err = do(ctx, activities.FindParent, "Find the model to start from", t.job.From)
		t.starts[family.From], t.made.Parent = t.parent.Model, t.parent.ID
	}
	return err
}

func (t *training) snapshotExtra(ctx workflow.Context, what string, in snapshots.Input) (store.Ref, error) {
	snapshot, err := do(ctx, activities.SnapshotAndAnonymize, "Read and anonymize "+what, in)
	for _, note := range snapshot.Notes {
		if !slices.Contains(t.made.Snapshot.Notes, note) {
			t.made.Snapshot.Notes = append(t.made.Snapshot.Notes, note)
		}
	}
	return snapshot.Examples, err
}

func (t *training) splitRows(ctx workflow.Context) (err error) {
	t.split, err = do(ctx, activities.SplitRows, "Split into fit, tuning and calibration rows", train.SplitInput{
		Snapshot: t.made.Snapshot.Examples, Codebook: t.codebook, Parent: t.parent.Model,
		Labels: t.reading.Labels, Options: len(t.reading.Inputs.BesideText()), Numbers: len(t.job.Number),
		ByTime: t.job.Time != "" || t.drifted, OneFit: t.job.IsOneFit(), CalibrationRows: t.job.CalibrationRows,
	})
	return err
}

func (t *training) chooseEncoder(ctx workflow.Context) (err error) {
	// A run that began before there were encoders goes on without one.
	if t.job.WantsEncoder() && !t.drifted && workflow.GetVersion(ctx, "encoder", workflow.DefaultVersion, 1) == 1 {
		t.encoder, err = do(ctx, activities.ChooseEncoder, "Fetch the encoder",
			train.EncoderInput{Split: t.split, Corpus: t.corpus, Named: t.job.Encoder, Settings: t.job.Settings})
	}
	return err
}

func (t *training) planSweep(ctx workflow.Context) (err error) {
	resources := family.Resources{
		Vectors: t.job.Vectors != "", Corpus: t.corpus != "", Encoder: t.encoder.Settings, Unlabelled: t.encoder.Unlabelled,
	}
	t.plan, err = do(ctx, activities.PlanSweep, "Plan the trials", train.PlanInput{
		Split: t.split, Settings: t.job.Settings, Targets: t.job.Targets,
		Resources: sweep.Resources{Resources: resources, From: t.parent.Recipes},
	})
	return err
}

// pretrain readies the vectors that trials start from.
func (t *training) pretrain(ctx workflow.Context) (err error) {
	if t.plan.Uses(family.Vectors) {
		t.starts[family.Vectors], err = do(ctx, activities.ImportVectors, "Read the word vectors",
			train.VectorsInput{Path: t.job.Vectors, Split: t.split})
	}
	if err == nil && t.plan.Uses(family.Word2Vec) {
		t.starts[family.Word2Vec], err = do(ctx, activities.PretrainWord2Vec, "Pretrain word2vec",
			train.Word2VecInput{Split: t.split, Corpus: t.corpus, Seed: t.job.Seed})
	}
	if err == nil && t.encoder.Ref != "" {
		t.encoded, err = do(ctx, activities.EncodeRows, "Encode the texts",
			train.EncodeInput{
				Split: t.split, Corpus: t.corpus, Encoder: t.encoder.Ref,
				MaxTokens: t.encoder.Settings.MaxTokens, Unlabelled: t.encoder.Unlabelled,
			})
	}
	return err
}

func (t *training) calibrate(ctx workflow.Context) (err error) {
	baselines := start(ctx, activities.FitBaselines, "Fit the baselines", t.split)
	t.made.Model, err = do(ctx, activities.CalibrateModel, "Calibrate the thresholds", train.CalibrateInput{
		Split: t.split, Reading: t.reading, Selection: t.selection, Refits: t.refits, Parent: t.parent.Model,
		Targets: t.job.Targets, Dates: t.made.Snapshot.Dates, ByTime: t.drifted, Rewriting: t.made.Snapshot.Rewriting,
		Encoded: t.encoded,
	})
	if err == nil {
		t.baselines, err = baselines.wait(ctx)
	}
	return err
}

func (t *training) evaluate(ctx workflow.Context) (err error) {
	in := train.NewEvaluateInput(t.made.Model, t.split, t.test)
	in.Encoded = t.encoded
	t.made.Evaluation, err = do(ctx, activities.EvaluateModel, "Evaluate", in)
	return err
}

func (t *training) publish(ctx workflow.Context) (train.Result, error) {
	result, err := do(ctx, activities.RegisterVersion, "Register the version and write its report", train.PublishInput{
		Made: t.made, Job: t.job, Split: t.split, Trials: t.trials, Selection: t.selection, Baselines: t.baselines, Encoder: t.encoder,
	})
	if err == nil {
		result.Promotion, err = promote(ctx, registry.PromoteInput{
			Model: result.Model, Release: t.job.Release, HeldOut: train.NewEvaluateInput(t.made.Model, t.split, t.test).Rows(),
			Unlabelled: t.split.Period.Of(t.made.Snapshot), Feedback: t.made.Snapshot.Feedback != nil,
		})
	}
	return result, err
}
