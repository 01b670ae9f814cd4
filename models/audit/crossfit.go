package audit

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/bins"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/pretrained"
)

// A fit on more of the table judges better, so a table that is cheap to fit gets more folds.
const (
	fewestFolds = 5
	mostFolds   = 20
	foldBudget  = 500 << 20 // bytes of text, times classes, times folds
)

func affordableFolds(task calibrate.Task, rows []Row) int {
	const classesAtOnce = 16 // fewer cost the linear model as much
	bytes := 1
	for _, row := range rows {
		bytes += len(row.Text)
	}
	return min(max(foldBudget/bytes/max(len(task.Classes), classesAtOnce), fewestFolds), mostFolds)
}

// crossFit is a linear model for each fold of a table, fitted on the other folds.
type crossFit struct {
	models  []family.Model
	heads   []family.Model // on the encoder, whose scores are added to those of the models; nil without one
	vectors *pretrained.Vectors
	noise   *noiseModel
}

// fold keeps duplicates together, or a row would be judged by a model that has learned its twin's label.
func (r Row) fold(folds int) int { return int(r.Hash >> 32 % uint64(folds)) }

// fitAcross fits in two rounds. The second mends or leaves out the rows that the first suspects,
// and so can fit more tightly.
func fitAcross(ctx context.Context, model *classifier.Classifier, rows []Row, precision float64, host fitting.Host) (*crossFit, error) {
	task := model.Task()
	vectors, err := encode(ctx, model, rows, host)
	if err != nil {
		return nil, err
	}
	rounds := []struct {
		c     float64
		folds int
	}{{0.3, fewestFolds}, {1, affordableFolds(task, rows)}}
	status := fitting.Status{Total: int64(rounds[0].folds + rounds[1].folds), Unit: "fits"}
	var fit *crossFit
	for _, round := range rounds {
		trusted := rows
		if fit != nil {
			if trusted, err = fit.cleaned(ctx, rows); err != nil {
				return nil, err
			}
		}
		config := linear.Default()
		config.C, config.Bayes, config.SkipGrams = round.c, 1, 0 // Wrong labels sway naive Bayes less than they do margins.
		fit = &crossFit{vectors: vectors}
		for fold := range round.folds {
			host.Report(status)
			status.Done++
			err := fit.add(ctx, config, family.Training{
				Task:     model.FamilyTask(),
				Examples: outside(fold, round.folds, trusted),
				Host:     fitting.Cores(host.Threads()),
			})
			if err != nil {
				return nil, err
			}
		}
		scorer := fit.newScorer(task)
		var scoredRows []scored
		for _, row := range learningRows(task, rows) {
			scores, err := scorer.score(ctx, row)
			if err != nil {
				return nil, err
			}
			scoredRows = append(scoredRows, scored{slices.Clone(scores), row.Labels})
		}
		fit.noise = fitNoiseModel(task, scoredRows, precision)
	}
	return fit, nil
}

// encode returns the rows' vectors, or nil if the classifier has no encoder or it would take too long.
func encode(ctx context.Context, model *classifier.Classifier, rows []Row, host fitting.Host) (*pretrained.Vectors, error) {
	const mostSeconds = 300 // of one core
	for _, member := range model.Text.Members {
		if e := pretrained.EncoderOf(bins.Unwrap(member.Model)); e != nil && float64(len(rows))*member.Model.Cost() <= mostSeconds*1e6 {
			texts := make([]string, len(rows))
			for i, row := range rows {
				texts[i] = row.Text
			}
			return pretrained.Encode(ctx, e, texts, model.Task().Classes, fitting.Unsaved{Host: host})
		}
	}
	return nil, nil
}

// add fits the models of the next fold.
func (c *crossFit) add(ctx context.Context, config linear.Config, training family.Training) error {
	model, err := bins.Fit(ctx, config, training)
	if c.models = append(c.models, model); err != nil || c.vectors == nil {
		return err
	}
	training.Encoder = c.vectors.Encoder
	head, err := bins.Fit(c.vectors.Offer(ctx), pretrained.LinearHead(), training)
	c.heads = append(c.heads, head)
	return err
}

func outside(fold, folds int, rows []Row) family.InMemory {
	var examples family.InMemory
	for _, row := range rows {
		if row.fold(folds) != fold {
			examples = append(examples, row.Example)
		}
	}
	return examples
}

// cleaned gives each suspect the noise model's own answer if that is probably right, and leaves the other suspects out.
func (c *crossFit) cleaned(ctx context.Context, rows []Row) ([]Row, error) {
	const probably = 0.7
	scorer, kept := c.newScorer(c.noise.task), make([]Row, 0, len(rows))
	for _, row := range rows {
		scores, err := scorer.score(ctx, row)
		if err != nil {
			return nil, err
		}
		if o := c.noise.consider(scores, row.Labels); o.suspect {
			if o.right < probably {
				continue
			}
			row.Labels = o.labels
		}
		kept = append(kept, row)
	}
	return kept, nil
}

// learningRows returns the first rows: enough for a judge to learn its few numbers from.
func learningRows(task calibrate.Task, rows []Row) []Row {
	const cells, fewest, most = 1 << 20, 2000, 10_000
	return rows[:min(len(rows), max(cells/len(task.Classes), fewest), most)]
}

// foldScorer holds one goroutine's scratch space.
type foldScorer struct {
	scorers, heads []family.Scorer
	vectors        *pretrained.Vectors
	scores, logits []float32
}

func (c *crossFit) newScorer(task calibrate.Task) *foldScorer {
	s := &foldScorer{vectors: c.vectors, scores: make([]float32, len(task.Classes)), logits: make([]float32, len(task.Classes))}
	for _, model := range c.models {
		s.scorers = append(s.scorers, model.NewScorer())
	}
	for _, head := range c.heads {
		s.heads = append(s.heads, head.NewScorer())
	}
	return s
}

// score returns the scores of the model that has not seen the row. They are valid until the next call.
func (s *foldScorer) score(ctx context.Context, row Row) ([]float32, error) {
	const marginsPerLogit = 0.4
	fold, rows := row.fold(len(s.scorers)), []family.Row{row.Row}
	if err := s.scorers[fold].Score(ctx, rows, s.scores); err != nil || s.heads == nil {
		return s.scores, err
	}
	err := s.heads[fold].Score(s.vectors.Offer(ctx), rows, s.logits)
	kernels.Axpy(marginsPerLogit, s.logits, s.scores)
	return s.scores, err
}
