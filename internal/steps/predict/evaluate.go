package predict

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// Evaluation is how a model does on a labelled table.
type Evaluation struct {
	Model   string  `json:"model"`
	Promise float64 `json:"promise"` // the model's certified precision, to compare with
	metrics.Result
	Notes []string `json:"notes,omitempty"`
}

// labelled is a model and a table with answers, both open.
type labelled struct {
	model   Model
	table   *datasets.Reader
	inputs  columns.Inputs
	answers columns.Answers
}

func openLabelled(ctx context.Context, env steps.Env, spec job.Applied) (*labelled, error) {
	model, err := Open(ctx, env, spec.Model)
	if err != nil {
		return nil, err
	}
	table, err := datasets.Open(ctx, spec.Data)
	if err != nil {
		return nil, err
	}
	l := &labelled{model: model, table: table}
	if l.inputs, err = columns.FindInputs(table, model.Model.Inputs, false); err == nil {
		l.answers, err = columns.FindAnswers(table, model.Model.Labels, false)
	}
	if err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	return l, nil
}

// CheckLabelled finds a missing model, table, input column or label column.
func CheckLabelled(ctx context.Context, env steps.Env, spec job.Applied) error {
	l, err := openLabelled(ctx, env, spec)
	if err != nil {
		return err
	}
	return l.table.Close()
}

// judgedBatch is a batch's answers beside the model's.
type judgedBatch struct {
	batch   *datasets.Batch
	answers []columns.Answer
	decided []metrics.Row
}

// Evaluate compares a model's decisions with a table's labels.
func Evaluate(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	l, err := openLabelled(ctx, env, spec.Applied)
	if err != nil {
		return Evaluation{}, err
	}
	defer l.table.Close()

	tally := columns.NewTally(l.model.Model.Task())
	var unusable datasets.RowNotes
	newWorker := func() steps.Worker[judgedBatch] {
		predictor, err := l.model.Model.NewPredictor(steps.PseudonymKey())
		return func(batch *datasets.Batch) (judgedBatch, error) {
			judged := judgedBatch{batch: batch, answers: l.answers.Read(batch)}
			if err == nil {
				predictor.PredictWith(l.inputs.Read(batch), spec.Top, func(_ int, verdict classifier.Verdict) {
					judged.decided = append(judged.decided, columns.Decided(verdict))
				})
			}
			return judged, err
		}
	}
	err = steps.MapBatches(ctx, env.Host, l.table, newWorker, func(judged judgedBatch) error {
		for i, answer := range judged.answers {
			if answer.Unusable != "" {
				unusable.Add(spec.Data.String(), answer.Unusable, judged.batch.Row(i))
			} else {
				tally.Count(judged.decided[i], answer.Labels)
			}
		}
		return nil
	})
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Model: l.model.ID, Promise: l.model.Model.Promised(), Result: tally.Result(), Notes: append(l.table.Notes(), unusable.Lines()...)}
	if result.Summary.Rows == 0 {
		return Evaluation{}, usererr.New("%s has no labelled row to measure the model on", spec.Data).Then("to score a table with no labels, use sluice predict")
	}
	if unknown := tally.UnknownLabels(); unknown > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The model does not know %d of the table's labels; their rows count as wrong.", unknown))
	}
	return result, nil
}
