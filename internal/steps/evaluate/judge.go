package evaluate

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/priority"
)

// judgedBatch is a batch with what each model made of it.
type judgedBatch struct {
	*datasets.Batch
	cells   []priority.Cells
	byModel []judged
}

// judged is one model's predictions beside the table's labels.
type judged struct {
	scoring.Scored
	truths   []columns.Answer
	decided  []metrics.Row
	examples []datasets.Example // with their text's hash as the unit
	answers  []registry.Answer  // only in a comparison
}

// newJudge returns one goroutine's function from batches to judged ones.
func (t *table) newJudge(ctx context.Context, top int) func(*datasets.Batch) (judgedBatch, error) {
	scorers := make([]*scoring.Scorer, len(t.models))
	return func(batch *datasets.Batch) (result judgedBatch, err error) {
		result = judgedBatch{Batch: batch, byModel: make([]judged, len(t.models))}
		if result.cells, err = t.rules.Cells(batch); err != nil {
			return result, err
		}
		options := scoring.Options{Top: top, Rules: t.rules.Rules}
		for i := 0; i < len(t.models) && err == nil; i, options.Rules = i+1, nil {
			if scorers[i] == nil {
				scorers[i], err = scoring.NewScorer(t.models[i].Model, options)
			}
			if err == nil {
				result.byModel[i], err = t.judge(ctx, t.models[i], scorers[i], result)
			}
		}
		return result, err
	}
}

func (t *table) judge(ctx context.Context, r *reader, scorer *scoring.Scorer, batch judgedBatch) (j judged, err error) {
	inputs, err := r.inputs.Read(batch.Batch)
	if err != nil {
		return j, err
	}
	j.truths = r.answers.Read(batch.Batch)
	j.Scored, err = scorer.ScorePrepared(ctx, r.preparer.PrepareAll(nil, inputs), batch.cells, func(verdict classifier.Verdict) {
		row, labels := verdict.Row, j.truths[len(j.decided)].Labels
		j.decided = append(j.decided, columns.Decided(verdict))
		j.examples = append(j.examples, datasets.Example{
			Text: row.Text, Options: row.Options, Labels: labels, Unit: classifier.HashOf(row),
		})
		if len(t.models) > 1 {
			j.answers = append(j.answers, registry.AnswerOf(r.classifier().Task(), labels, verdict))
		}
	})
	return j, scoring.AtRow(batch.Batch, err)
}
