package stdio

import (
	"cmp"
	"context"
	"sync"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
)

// Loaded is a classifier that stays in memory between requests, with its scorers' scratch space.
type Loaded struct {
	model    scoring.Model
	preparer *classifier.Preparer
	mutex    sync.Mutex
	idle     map[scoring.Options][]*scoring.Scorer
}

// scoringTask is one request, with its table open.
type scoringTask struct {
	*Loaded
	Score
	options scoring.Options
	table   *datasets.Reader
	inputs  columns.Inputs
	rules   scoring.TableRules
}

type scoredPiece struct {
	values              datasets.Values
	rows, unseenOptions int
}

// Score writes the new columns of each row of DataFile to OutFile, and returns notes about them.
func (l *Loaded) Score(ctx context.Context, host fitting.Host, request Score) (notes []string, err error) {
	task, err := l.openTask(ctx, request)
	if err != nil {
		return nil, err
	}
	defer task.table.Close()
	out, err := datasets.Create(ctx, datasets.Destination{Path: datasets.MemoryPrefix + OutFile})
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	var rows, unseenOptions int64
	newWorker := func() func(*datasets.Batch) (scoredPiece, error) {
		return func(piece *datasets.Batch) (scoredPiece, error) { return task.score(ctx, piece) }
	}
	err = steps.MapInOrder(ctx, host.Threads(), task.eachPiece, newWorker, func(piece scoredPiece) error {
		rows, unseenOptions = rows+int64(piece.rows), unseenOptions+int64(piece.unseenOptions)
		host.Report(fitting.Status{Done: rows, Unit: "rows"})
		return out.Write(piece.values)
	})
	if err != nil {
		return nil, err
	}
	if unseenOptions > 0 {
		notes = append(notes, scoring.UnseenOptionNote(unseenOptions))
	}
	return notes, out.Commit()
}

func (l *Loaded) openTask(ctx context.Context, request Score) (*scoringTask, error) {
	var spec job.Predict
	spec.SetDefaults()
	if err := job.SetKeys(&spec, request.Keys); err != nil {
		return nil, err
	}
	if spec.Out != "" || spec.ID != "" || len(spec.With) > 0 {
		return nil, usererr.New("a loaded model returns only its own columns, so it takes no out, id or with").
			Then("join them to the input")
	}
	rules, err := scoring.ReadRules(spec.Rules, l.model)
	if err := cmp.Or(err, job.CheckTop(spec.Top)); err != nil {
		return nil, err
	}
	task := &scoringTask{Loaded: l, Score: request}
	task.options = scoring.Options{Top: spec.Top, Extras: scoring.Extras{Scores: spec.Scores, Explain: spec.Explain}, Rules: rules}
	source := datasets.Source{Path: datasets.MemoryPrefix + DataFile}
	task.table, err = datasets.OpenMaybeEmpty(ctx, source, columns.NeedInputs(l.model.Model.Inputs), scoring.NeedRules(rules))
	if err != nil {
		return nil, err
	}
	if task.inputs, err = columns.FindInputs(task.table, l.model.Model.Inputs, false); err == nil {
		task.rules, err = scoring.FindRules(spec.Rules, rules, task.table)
	}
	return task, err // A table in memory holds nothing that must be closed.
}

// eachPiece divides the batches, so that a table of a few thousand rows keeps every core busy.
func (t *scoringTask) eachPiece(visit func(*datasets.Batch) error) error {
	size := 1024
	if t.model.Model.UsesEncoder() {
		size = 128
	}
	return t.table.Each(func(batch *datasets.Batch) error {
		for start := 0; start == 0 || start < batch.Len(); start += size {
			if err := visit(batch.Slice(start, min(start+size, batch.Len()))); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *scoringTask) score(ctx context.Context, piece *datasets.Batch) (scoredPiece, error) {
	scorer, err := t.takeScorer(t.options)
	if err != nil {
		return scoredPiece{}, err
	}
	defer t.returnScorer(t.options, scorer)
	inputs, err := t.inputs.Read(piece)
	if err != nil {
		return scoredPiece{}, err
	}
	if t.Probabilities { // They are not rounded, so that a log loss is finite.
		var lists datasets.Lists[float32]
		add := func(verdict classifier.Verdict) { lists.Add(verdict.Probabilities) }
		_, err := scorer.ScorePrepared(ctx, t.preparer.PrepareAll(nil, inputs), nil, add)
		return scoredPiece{values: lists.Values("probabilities"), rows: len(inputs)}, err
	}
	cells, err := t.rules.Cells(piece)
	if err != nil {
		return scoredPiece{}, err
	}
	scored, err := scorer.Score(ctx, inputs, cells)
	if err != nil {
		return scoredPiece{}, scoring.AtRow(piece, err)
	}
	return scoredPiece{t.withLists(scored), len(inputs), scored.UnseenOptions}, nil
}

// withLists returns predict's columns, with lists where it joins labels, since a label may hold the separator.
func (t *scoringTask) withLists(scored scoring.Scored) datasets.Values {
	type row = classifier.Prediction
	lists := datasets.TextList("suggestions", steps.Pluck(scored.Predictions, func(p row) []string { return p.Suggestions }))
	if t.model.Model.Labels.MultiLabel {
		tags := steps.Pluck(scored.Predictions, func(p row) []string { return p.Labels })
		lists = datasets.Join(lists, datasets.TextList("predicted", tags))
	}
	return datasets.Join(scored.Values()...).Override(lists)
}

func (l *Loaded) takeScorer(options scoring.Options) (*scoring.Scorer, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	idle := l.idle[options]
	if len(idle) == 0 {
		return scoring.NewScorer(l.model, options)
	}
	l.idle[options] = idle[:len(idle)-1]
	return idle[len(idle)-1], nil
}

func (l *Loaded) returnScorer(options scoring.Options, scorer *scoring.Scorer) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if options.Rules == nil { // Rules are read afresh for each request.
		l.idle[options] = append(l.idle[options], scorer)
	}
}
