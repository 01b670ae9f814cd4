package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/novelty"
)

// fold is one part of a cross-fitted table.
type fold struct {
	outside   family.InMemory      // the rows that its models learn from
	inside    []classifier.HeldOut // those that they judge
	positions []int                // of those among the tuning rows
}

// loadFolds returns the folds that have rows to judge.
func (s Split) loadFolds(ctx context.Context, env steps.Env, task calibrate.Task) ([]fold, error) {
	folds, index, position := make([]fold, s.Folds), classifier.NewIndex(task), 0
	err := snapshots.EachExample(ctx, env, s.fit(), func(example *datasets.Example) error {
		row := snapshots.AsHeldOut(example, index)
		for number := range folds {
			switch f := &folds[number]; {
			case example.FitOnly && !example.Chosen || foldOf(example.Unit) != number:
				f.outside = append(f.outside, row.Example)
			case !example.Chosen:
				f.inside, f.positions = append(f.inside, row), append(f.positions, position)
				position++
			}
		}
		return nil
	})
	return slices.DeleteFunc(folds, func(f fold) bool { return len(f.inside) == 0 || len(f.outside) == 0 }), err
}

// learner fits a model on some rows.
type learner func(rows family.Examples, host fitting.Host) (family.Model, error)

// crossFitted is what comes of fitting once for each fold. A checkpoint holds it.
type crossFitted struct {
	Done   int       `json:"done"` // folds
	Cost   float64   `json:"cost"`
	scores []float32 // (tuning rows, classes), each from the model that did not see the row
}

// crossFit scores every tuning row. It resumes within the fold that it was interrupted in.
func crossFit(ctx context.Context, folds []fold, tuningRows, classes int, host fitting.Host, learn learner) (crossFitted, error) {
	h := &foldHost{Host: host, folds: len(folds), crossFitted: crossFitted{scores: make([]float32, tuningRows*classes)}}
	if err := h.resume(); err != nil {
		return crossFitted{}, err
	}
	for ; h.Done < len(folds); h.Done, h.restored = h.Done+1, nil {
		model, err := learn(folds[h.Done].outside, h)
		if err != nil {
			return crossFitted{}, err
		}
		scores, err := scoreAll(ctx, model, folds[h.Done].inside)
		if err != nil {
			return crossFitted{}, err
		}
		for i, position := range folds[h.Done].positions {
			copy(h.scores[position*classes:], scores[i*classes:(i+1)*classes])
		}
		h.Cost = model.Cost()
	}
	return h.crossFitted, nil
}

// foldHost is the host of one fold's fit. It adds the finished folds to that fit's checkpoints and progress.
type foldHost struct {
	fitting.Host
	crossFitted
	folds    int
	restored *bundle.Bundle
}

const foldsEntry, foldScoresEntry = "folds", "fold-scores"

func (h *foldHost) resume() (err error) {
	if h.restored = h.Host.Restore(); h.restored == nil {
		return nil
	}
	size := len(h.scores)
	if h.crossFitted, err = bundle.JSON[crossFitted](h.restored, foldsEntry); err == nil {
		h.scores, err = bundle.Tensor[float32](h.restored, foldScoresEntry, size)
	}
	return err
}

func (h *foldHost) Restore() *bundle.Bundle { return h.restored }

func (h *foldHost) Checkpoint(state *bundle.Bundle) error {
	bundle.PutTensor(state, foldScoresEntry, h.scores)
	if err := bundle.PutJSON(state, foldsEntry, h.crossFitted); err != nil {
		return err
	}
	return h.Host.Checkpoint(state)
}

func (h *foldHost) Report(status fitting.Status) {
	status.Done, status.Total = int64(h.Done)*status.Total+status.Done, int64(h.folds)*status.Total
	h.Host.Report(status)
}

// addCrossFit gives a classifier its evidence on each fold's rows, from its members' scores of the tuning rows.
func addCrossFit(
	ctx context.Context, env steps.Env, split Split, task calibrate.Task, model *classifier.Classifier,
	scores [][]float32, blankScores []float32,
) error {
	folds, err := split.loadFolds(ctx, env, task)
	if err != nil {
		return err
	}
	for _, f := range folds {
		without := &classifier.Classifier{Text: classifier.Ensemble{Vote: model.Text.Vote}}
		for _, own := range scores {
			without.Text.Members = append(without.Text.Members, classifier.Member{Model: f.replay(own, len(task.Classes), true)})
		}
		if model.Blank != nil {
			blank := f.replay(blankScores, len(task.Classes), false)
			without.Blank = &classifier.Ensemble{Vote: model.Blank.Vote, Members: []classifier.Member{{Model: blank}}}
		}
		if without.Lexicon, err = novelty.Learn(f.outside); err != nil {
			return err
		}
		if err := model.CrossFit.Add(ctx, without, f.inside); err != nil {
			return err
		}
	}
	return nil
}

// replayed stands in for a fold's model, of which only the scores of the fold's rows were kept.
type replayed struct {
	classes int
	scores  map[uint64][]float32 // by rowKey
}

func rowKey(row family.Row) uint64 {
	return classifier.ExtendHash(classifier.ExtendHash(0, []string{row.Text}), row.Options)
}

// replay takes the fold's scores from those of all tuning rows. Without text, it answers for the rows' options alone.
func (f fold) replay(scores []float32, classes int, withText bool) family.Model {
	model := replayed{classes: classes, scores: map[uint64][]float32{}}
	for i, row := range f.inside {
		if !withText {
			row.Text = ""
		}
		model.scores[rowKey(row.Row)] = scores[f.positions[i]*classes:][:classes]
	}
	return model
}

func (replayed) Cost() float64              { return 0 }
func (r replayed) Width() int               { return r.classes }
func (r replayed) NewScorer() family.Scorer { return r }
func (replayed) Save(*bundle.Bundle) error  { panic("train: a replayed model cannot be stored") }

func (r replayed) Score(_ context.Context, rows []family.Row, out []float32) error {
	for i, row := range rows {
		copy(out[i*r.classes:], r.scores[rowKey(row)])
	}
	return nil
}
