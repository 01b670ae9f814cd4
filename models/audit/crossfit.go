package audit

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
)

const folds = 5

// crossFit is a linear model for each fold of a table, fitted on the other folds.
type crossFit struct {
	models []family.Model
	judge  *judge
}

// fold keeps duplicates together, or a row would be judged by a model that has learned its twin's label.
func (r Row) fold() int { return int(r.Hash >> 32 % folds) }

// fitAcross fits in two rounds. The second leaves out the rows that the first suspects, and so can fit more tightly.
func fitAcross(ctx context.Context, task calibrate.Task, rows []Row, precision float64, host fitting.Host) (*crossFit, error) {
	rounds := []float64{0.3, 1} // the linear model's C
	var fit *crossFit
	for round, c := range rounds {
		trusted := rows
		if fit != nil {
			trusted = fit.withoutSuspects(rows)
		}
		config := linear.Default()
		config.C = c
		fit = &crossFit{}
		for fold := range folds {
			host.Report(fitting.Status{Done: int64(round*folds + fold), Total: int64(len(rounds) * folds), Unit: "fits"})
			model, err := config.Fit(ctx, family.Training{
				Task:     family.Task{Classes: task.Classes, MultiLabel: task.MultiLabel, Options: len(rows[0].Options)},
				Examples: outside(fold, trusted),
				Host:     fitting.Cores(host.Threads()),
			})
			if err != nil {
				return nil, err
			}
			fit.models = append(fit.models, model)
		}
		scorer := fit.newScorer(task)
		var lessons []scored
		for _, row := range lessonRows(task, rows) {
			lessons = append(lessons, scored{slices.Clone(scorer.score(row)), row.Labels})
		}
		fit.judge = fitJudge(task, lessons, precision)
	}
	return fit, nil
}

func outside(fold int, rows []Row) family.InMemory {
	var examples family.InMemory
	for _, row := range rows {
		if row.fold() != fold {
			examples = append(examples, row.Example)
		}
	}
	return examples
}

func (c *crossFit) withoutSuspects(rows []Row) []Row {
	scorer := c.newScorer(c.judge.task)
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
		return c.judge.consider(scorer.score(row), row.Labels).suspect()
	})
}

// lessonRows returns the first rows: enough for a judge to learn its few numbers from.
func lessonRows(task calibrate.Task, rows []Row) []Row {
	const cells, fewest, most = 1 << 20, 2000, 10_000
	return rows[:min(len(rows), max(cells/len(task.Classes), fewest), most)]
}

// foldScorer holds one goroutine's scratch space.
type foldScorer struct {
	scorers []family.Scorer
	scores  []float32
}

func (c *crossFit) newScorer(task calibrate.Task) *foldScorer {
	s := &foldScorer{scores: make([]float32, len(task.Classes))}
	for _, model := range c.models {
		s.scorers = append(s.scorers, model.NewScorer())
	}
	return s
}

// score returns the scores of the model that has not seen the row. They are valid until the next call.
func (s *foldScorer) score(row Row) []float32 {
	s.scorers[row.fold()].Score([]family.Row{row.Row}, s.scores)
	return s.scores
}
