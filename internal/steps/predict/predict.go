// Package predict applies a stored classifier to a table: to score it, or to measure the classifier against its labels.
package predict

import (
	"context"
	"fmt"

	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/models/classifier"
)

// Result says what was scored.
type Result struct {
	Model  string `json:"model"`
	Out    string `json:"out"`
	Rows   int64  `json:"rows"`
	Auto   int64  `json:"auto"`
	Review int64  `json:"review"`
	// UnseenOptions counts the rows for review whose option values neither training nor calibration covered.
	UnseenOptions int64            `json:"unseen_options,omitempty"`
	Spans         map[string]int64 `json:"spans,omitzero"` // by type; only an entity model has them
	Notes         []string         `json:"notes,omitempty"`
}

// Counts is how many rows were scored, and what became of them.
type Counts struct {
	Rows          int64 `json:"rows"`
	Auto          int64 `json:"auto"`
	UnseenOptions int64 `json:"unseen_options,omitempty"`
}

// Plus adds two counts.
func (c Counts) Plus(other Counts) Counts {
	return Counts{Rows: c.Rows + other.Rows, Auto: c.Auto + other.Auto, UnseenOptions: c.UnseenOptions + other.UnseenOptions}
}

func (c Counts) result(model, out string, notes []string) Result {
	if c.UnseenOptions > 0 {
		notes = append(notes, UnseenOptionNote(c.UnseenOptions))
	}
	return Result{Model: model, Out: out, Rows: c.Rows, Auto: c.Auto, Review: c.Rows - c.Auto, UnseenOptions: c.UnseenOptions, Notes: notes}
}

// UnseenOptionNote says why so many rows went to review, and what to do about it.
func UnseenOptionNote(rows int64) string {
	return fmt.Sprintf("%s went to review for an option value that training never saw. To automate such rows, train or calibrate on some.",
		english.Plural(int(rows), "row", ""))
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

func (s *scoring) notes(preparer *classifier.Preparer, data datasets.Source) []string {
	return slices.Concat(ModelNotes(s.model), s.table.Notes(), preparer.Stripped.Notes(data.String()))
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
	values []datasets.Values
	counts Counts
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
	preparer, err := s.model.Model.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return Result{}, err
	}
	out, err := datasets.Create(ctx, destination(spec))
	if err != nil {
		return Result{}, err
	}
	defer out.Abort()

	var counts Counts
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
			scored, err := scorer.scorePrepared(ctx, preparer.PrepareAll(nil, s.inputs.Read(batch)), cells, func(classifier.Verdict) {})
			return scoredBatch{values: append([]datasets.Values{s.keep(batch)}, scored.Values()...), counts: scored.counts()}, atRow(batch, err)
		}
	}
	err = steps.MapBatches(ctx, env.Host, s.table, newWorker, func(batch scoredBatch) error {
		counts = counts.Plus(batch.counts)
		return out.Write(batch.values...)
	})
	if err != nil {
		return Result{}, err
	}
	return counts.result(s.model.ID, spec.Out, s.notes(preparer, spec.Data)), out.Commit()
}
