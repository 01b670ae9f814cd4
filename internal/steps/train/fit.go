package train

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/sweep"
	"github.com/sluiceml/sluice/models/vectors"
)

const fitVersion = 1

// FitInput says what to fit, and on which rows.
type FitInput struct {
	Split   Split       `json:"split"`
	Trial   sweep.Trial `json:"trial"`
	Portion Portion     `json:"portion"`
	Start   store.Ref   `json:"start,omitempty"`   // word vectors or an earlier classifier, as the trial's start says
	Encoded store.Ref   `json:"encoded,omitempty"` // if the trial uses an encoder
}

// Fitted is a trial that has run.
type Fitted struct {
	Trial    sweep.Trial      `json:"trial"`
	Rows     int              `json:"rows"`
	Name     store.Ref        `json:"name"`
	Diverged bool             `json:"diverged,omitempty"`
	Quality  ensemble.Quality `json:"quality"` // on the tuning rows, unless it was fitted on them
	Cost     float64          `json:"cost"`
	Losses   []float64        `json:"losses,omitempty"` // by epoch
}

func (f Fitted) model() store.Ref  { return f.Name.With(".model") }
func (f Fitted) scores() store.Ref { return f.Name.With(".scores") }

func (f Fitted) loadMember(ctx context.Context, env steps.Env) (classifier.Member, error) {
	model, err := store.Load(ctx, env.Store, f.model(), func(b *bundle.Bundle) (family.Model, error) {
		return catalog.Load(f.Trial.Recipe.Family, b)
	})
	return classifier.Member{Name: f.Trial.Name, Recipe: f.Trial.Recipe, Model: model}, err
}

// loadScores returns the trial's scores of the tuning rows.
func (f Fitted) loadScores(ctx context.Context, env steps.Env, split Split) ([]float32, error) {
	return store.Load(ctx, env.Store, f.scores(), func(b *bundle.Bundle) ([]float32, error) {
		return bundle.Tensor[float32](b, "scores", split.Rows.Tuning*split.Profile.Classes)
	})
}

// FitModel fits one trial, and judges it on the tuning rows. A trial that diverges is a result, not an error.
func FitModel(ctx context.Context, env steps.Env, in FitInput) (Fitted, error) {
	version := fitVersion + in.Trial.Recipe.Version()
	if in.Trial.Teacher != nil {
		version += in.Trial.Teacher.Version()
	}
	name := store.Name("fit", version, in)
	return store.Once(ctx, env.Store, name, func() (Fitted, error) {
		about, err := in.Split.loadAbout(ctx, env)
		if err != nil {
			return Fitted{}, err
		}
		fitted := Fitted{Trial: in.Trial, Rows: in.Portion.Rows, Name: name}
		curve := newCurve(env.Host)
		training := family.Training{Task: familyTask(about.Task, in.Split), Seed: in.Trial.Seed, Host: curve}
		if err := in.loadStart(ctx, env, &training); err != nil {
			return Fitted{}, err
		}
		ctx, err := in.loadEncoded(ctx, env, &training)
		if err != nil {
			return Fitted{}, err
		}
		fit := in.fitOnce
		if in.Split.Folds > 0 && !in.Portion.WithTuning {
			fit = in.fitFolds
		}
		err = fit(ctx, env, about.Task, training, &fitted)
		if errors.Is(err, fitting.ErrDiverged) {
			fitted.Diverged, err = true, nil
		}
		fitted.Losses = curve.losses
		return fitted, err
	})
}

func (in FitInput) fitOnce(ctx context.Context, env steps.Env, task calibrate.Task, training family.Training, fitted *Fitted) (err error) {
	var release func()
	if training.Examples, release, err = in.Portion.load(ctx, env, in.Split, task); err != nil {
		return err
	}
	defer release()
	fitted.Rows = training.Examples.Len()
	model, err := fitTrial(ctx, in.Trial, training)
	if err != nil {
		return err
	}
	if fitted.Cost = model.Cost(); !in.Portion.WithTuning {
		score := func(rows []classifier.HeldOut) ([]float32, error) { return scoreAll(ctx, model, rows) }
		if err := fitted.judge(ctx, env, in.Split, task, score); err != nil {
			return err
		}
	}
	if in.Portion.Rows < in.Split.Rows.Fit { // Only the last rung's models can join the vote.
		return nil
	}
	return env.Store.Save(ctx, fitted.model(), model.Save)
}

// fitFolds keeps only scores. A trial that joins the vote is fitted once more, on every row.
func (in FitInput) fitFolds(ctx context.Context, env steps.Env, task calibrate.Task, training family.Training, fitted *Fitted) error {
	folds, err := in.Split.loadFolds(ctx, env, task)
	if err != nil {
		return err
	}
	if in.Split.FoldsAfresh {
		training.From = nil
	}
	learn := func(rows family.Examples, host fitting.Host) (family.Model, error) {
		training.Examples, training.Host = rows, host
		return fitTrial(ctx, in.Trial, training)
	}
	crossed, err := crossFit(ctx, folds, in.Split.Rows.Tuning, len(task.Classes), training.Host, learn)
	if err != nil {
		return err
	}
	fitted.Cost = crossed.Cost
	return fitted.judge(ctx, env, in.Split, task, func([]classifier.HeldOut) ([]float32, error) { return crossed.scores, nil })
}

func familyTask(task calibrate.Task, split Split) family.Task {
	return family.Task{Classes: task.Classes, MultiLabel: task.MultiLabel, Options: split.Options, Numbers: split.Numbers}
}

func (in FitInput) loadStart(ctx context.Context, env steps.Env, training *family.Training) (err error) {
	switch in.Trial.Start {
	case family.Word2Vec, family.Vectors:
		training.Vectors, err = store.Load(ctx, env.Store, in.Start, vectors.Load)
		if err == nil && len(training.Vectors.Words) == 0 {
			training.Vectors = nil
		}
	case family.From:
		parent, err := store.Load(ctx, env.Store, in.Start, classifier.Load)
		if err != nil {
			return err
		}
		members := byWeight(parent)
		isOfFamily := func(m classifier.Member) bool { return m.Recipe.Family == in.Trial.Recipe.Family }
		training.From = members[slices.IndexFunc(members, isOfFamily)].Model
	}
	return err
}

// judge scores the tuning rows, and keeps the scores for choosing the vote.
func (f *Fitted) judge(ctx context.Context, env steps.Env, split Split, task calibrate.Task,
	score func([]classifier.HeldOut) ([]float32, error),
) error {
	rows, err := loadHeldOut(ctx, env, split.tuning(), task)
	if err != nil {
		return err
	}
	scores, err := score(rows)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(scores, func(score float32) bool { return !(math.Abs(float64(score)) < 1e30) }) {
		return fitting.ErrDiverged
	}
	f.Quality = tuningOf(task, rows).Judge(scores)
	if f.Rows < split.Rows.Fit {
		return nil
	}
	return env.Store.Save(ctx, f.scores(), func(b *bundle.Bundle) error {
		bundle.PutTensor(b, "scores", scores)
		return nil
	})
}

func scoreAll(ctx context.Context, model family.Model, heldOut []classifier.HeldOut) ([]float32, error) {
	rows := steps.Pluck(heldOut, func(row classifier.HeldOut) family.Row { return row.Row })
	scores := make([]float32, len(rows)*model.Width())
	return scores, model.NewScorer().Score(ctx, rows, scores)
}

func tuningOf(task calibrate.Task, rows []classifier.HeldOut) ensemble.Tuning {
	tuning := ensemble.Tuning{Shape: ensemble.Shape{Classes: len(task.Classes), MultiLabel: task.MultiLabel}}
	for _, row := range rows {
		tuning.Truth = append(tuning.Truth, row.Labels)
	}
	return tuning
}

// curve is a host that notes each epoch's last loss, and keeps those through checkpoints.
type curve struct {
	fitting.Host
	losses []float64
}

const curveEntry = "learning-curve"

func newCurve(host fitting.Host) *curve {
	c := &curve{Host: host}
	if state := host.Restore(); state != nil {
		c.losses, _ = bundle.Tensor[float64](state, curveEntry) // Without it, the report only lacks the first epochs.
	}
	return c
}

func (c *curve) Report(status fitting.Status) {
	if status.Epoch > 0 && status.Loss > 0 {
		for len(c.losses) < status.Epoch {
			c.losses = append(c.losses, status.Loss)
		}
		c.losses[status.Epoch-1] = status.Loss
	}
	c.Host.Report(status)
}

func (c *curve) Checkpoint(state *bundle.Bundle) error {
	bundle.PutTensor(state, curveEntry, c.losses)
	return c.Host.Checkpoint(state)
}
