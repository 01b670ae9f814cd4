package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/novelty"
)

const classifierVersion = 3

// sampleRows bounds the fit rows behind the small helpers of a run: the baselines and the model for blank texts.
const sampleRows = 100_000

// CalibrateInput is all that goes into a classifier.
type CalibrateInput struct {
	Split     Split             `json:"split"`
	Reading   snapshots.Reading `json:"reading"`
	Selection Selection         `json:"elected"`
	Refits    []Fitted          `json:"refits,omitempty"` // the members again, fitted on the tuning rows too
	Parent    store.Ref         `json:"parent,omitempty"` // the classifier that members were fine-tuned from
	Targets   calibrate.Targets `json:"targets"`
	// Dates is the column of dates that the snapshot read though the job names none, and ByTime whether they split the rows.
	Dates     string               `json:"dated_by,omitempty"`
	ByTime    bool                 `json:"by_time,omitempty"`
	Rewriting classifier.Rewriting `json:"rewriting,omitzero"` // the snapshot's
	Encoded   store.Ref            `json:"encoded,omitempty"`
}

// CalibrateModel puts the classifier together, and sets its thresholds.
func CalibrateModel(ctx context.Context, env steps.Env, in CalibrateInput) (store.Ref, error) {
	ref := store.Name("classifier", classifierVersion+catalog.Simple().Version(), in) // which is the model for blank texts
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		ctx, err := offerVectors(ctx, env, in.Encoded)
		if err != nil {
			return "", err
		}
		about, err := in.Split.loadAbout(ctx, env)
		if err != nil {
			return "", err
		}
		tuning, err := loadHeldOut(ctx, env, in.Split.tuning(), about.Task)
		if err != nil {
			return "", err
		}
		model, err := in.assemble(ctx, env, about, tuning)
		if err != nil {
			return "", err
		}
		// The refits have seen the tuning rows, so those are scored first.
		if err := model.Tune(ctx, about.Task, in.Targets, tuning); err != nil {
			return "", err
		}
		if in.Split.Folds == 0 {
			if err := loadMembers(ctx, env, in.Refits, model.Text.Members); err != nil {
				return "", err
			}
		}
		calibration, err := loadHeldOut(ctx, env, in.Split.calibration(), about.Task)
		if err != nil {
			return "", err
		}
		about.Table.Texts = model.Repeated
		if err := model.Certify(ctx, calibration, about.Table); err != nil {
			return "", err
		}
		model.RestsOn = restsOn(in.Reading, in.Dates, in.ByTime, model.Text.Promise)
		if len(calibration) == 0 {
			model.RestsOn = "A promise takes labelled rows to check it on. The command sluice label start collects them."
		}
		return ref, env.Store.Save(ctx, ref, model.Save)
	})
}

// loadMembers loads the fits that did not diverge.
func loadMembers(ctx context.Context, env steps.Env, fits []Fitted, members []classifier.Member) (err error) {
	for place, fitted := range fits {
		if !fitted.Diverged && err == nil {
			members[place], err = fitted.loadMember(ctx, env)
		}
	}
	return err
}

func (in CalibrateInput) assemble(
	ctx context.Context, env steps.Env, about about, tuning []classifier.HeldOut,
) (model *classifier.Classifier, err error) {
	fits := in.Selection.Members
	if in.Split.Folds > 0 {
		fits = in.Refits
	}
	if slices.ContainsFunc(fits, func(fitted Fitted) bool { return fitted.Diverged }) {
		return nil, usererr.New("training diverged in a member's last fit").Then("lower search.learning_rate, or leave it to Sluice")
	}
	model = &classifier.Classifier{
		Inputs: in.Reading.Inputs, Labels: in.Reading.Labels, Group: in.Reading.Group, Descriptions: about.Descriptions,
		TrainedUnder: in.Rewriting, CalibratedUnder: in.Rewriting,
		Text: classifier.Ensemble{Vote: in.Selection.Vote, Members: make([]classifier.Member, len(fits))},
	}
	if err := loadMembers(ctx, env, fits, model.Text.Members); err != nil {
		return nil, err
	}
	if model.Memory, err = in.memory(ctx, env); err != nil {
		return nil, err
	}
	examples, release, err := Portion{Rows: in.Split.Rows.Fit}.load(ctx, env, in.Split, about.Task)
	if err != nil {
		return nil, err
	}
	defer release()
	if model.Lexicon, err = novelty.Learn(examples); err != nil {
		return nil, err
	}
	var blank simpleFit
	if in.Split.Options > 0 {
		if blank, err = fitSimple(ctx, env, in.Split, about.Task, examples, tuning, withoutText(model.Lexicon)); err != nil {
			return nil, err
		}
		model.Blank = &blank.Ensemble
	}
	if in.Split.Folds == 0 {
		return model, nil
	}
	scores := make([][]float32, len(in.Selection.Members))
	for place, member := range in.Selection.Members {
		if scores[place], err = member.loadScores(ctx, env, in.Split); err != nil {
			return nil, err
		}
	}
	return model, addCrossFit(ctx, env, in.Split, about.Task, model, scores, blank.scores)
}

// HasDrifted reports whether a classifier's newest calibration rows were clearly worse than the others.
func HasDrifted(ctx context.Context, env steps.Env, model store.Ref) (bool, error) {
	loaded, err := store.Load(ctx, env.Store, model, classifier.Load)
	return err == nil && loaded.Text.Promise.Since != 0, err
}
