// Package predict applies a stored classifier to a table: to score it, or to measure the classifier against its labels.
package predict

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/steps/entities"
)

// Result says what was scored.
type Result struct {
	Model  string           `json:"model"`
	Out    string           `json:"out"`
	Rows   int64            `json:"rows"`
	Auto   int64            `json:"auto"`
	Review int64            `json:"review"`
	Spans  map[string]int64 `json:"spans,omitzero"` // by type; only an entity model has them
	Notes  []string         `json:"notes,omitempty"`
}

// scoring is a job with its model loaded, and its table open.
type scoring struct {
	model  Model
	table  *datasets.Reader
	inputs columns.Inputs
	rules  tableRules
	keep   func(*datasets.Batch) datasets.Values
}

func openScoring(ctx context.Context, env steps.Env, spec job.Predict) (*scoring, error) {
	if err := destination(spec).Check(); err != nil {
		return nil, err
	}
	model, err := Open(ctx, env, spec.Model)
	if err != nil {
		return nil, err
	}
	rules, err := readRules(spec.Rules, model)
	if err != nil {
		return nil, err
	}
	open := datasets.Open
	if spec.Data.IsClickHouse() { // A quiet night is no fault.
		open = datasets.OpenMaybeEmpty
	}
	table, err := open(ctx, spec.Data, columns.NeedInputs(model.Model.Inputs), needRules(rules), columns.NeedKept(spec.ID, spec.With...))
	if err != nil {
		return nil, err
	}
	s := &scoring{model: model, table: table}
	s.inputs, err = columns.FindInputs(table, model.Model.Inputs, false)
	if err == nil {
		s.rules, err = findRules(spec.Rules, rules, table)
	}
	if err == nil {
		s.keep, err = columns.KeptWith(table, spec.ID, spec.With)
	}
	if err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	return s, nil
}

func destination(spec job.Predict) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: spec.ID}
}

// Check finds a missing model, table or column, or an output that cannot be written.
func Check(ctx context.Context, env steps.Env, spec job.Predict) error {
	if entities.IsModel(ctx, env, spec.Model) {
		return checkEntities(ctx, env, spec)
	}
	s, err := openScoring(ctx, env, spec)
	if err != nil {
		return err
	}
	return s.table.Close()
}

// scoredBatch is a batch's output columns.
type scoredBatch struct {
	values     []datasets.Values
	rows, auto int
}

// Predict writes one output row for each input row, in order.
func Predict(ctx context.Context, env steps.Env, spec job.Predict) (Result, error) {
	if entities.IsModel(ctx, env, spec.Model) {
		return predictEntities(ctx, env, spec)
	}
	s, err := openScoring(ctx, env, spec)
	if err != nil {
		return Result{}, err
	}
	defer s.table.Close()
	out, err := datasets.Create(ctx, destination(spec))
	if err != nil {
		return Result{}, err
	}
	defer out.Abort()

	result := Result{Model: s.model.ID, Out: spec.Out}
	newWorker := func() steps.Worker[scoredBatch] {
		scorer, err := NewScorer(s.model, Options{Top: spec.Top, Scores: spec.Scores, Rules: s.rules.rules})
		return func(batch *datasets.Batch) (scoredBatch, error) {
			if err != nil {
				return scoredBatch{}, err
			}
			cells, err := s.rules.cells(batch)
			if err != nil {
				return scoredBatch{}, err
			}
			scored, err := scorer.Score(s.inputs.Read(batch), cells)
			return scoredBatch{values: append([]datasets.Values{s.keep(batch)}, scored.Values()...), rows: batch.Len(), auto: scored.Auto}, atRow(batch, err)
		}
	}
	err = steps.MapBatches(ctx, env.Host, s.table, newWorker, func(batch scoredBatch) error {
		result.Rows += int64(batch.rows)
		result.Auto += int64(batch.auto)
		return out.Write(batch.values...)
	})
	if err != nil {
		return Result{}, err
	}
	result.Review, result.Notes = result.Rows-result.Auto, s.table.Notes()
	return result, out.Commit()
}
