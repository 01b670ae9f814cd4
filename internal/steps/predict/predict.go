// Package predict scores a table with a stored model.
package predict

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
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

func extrasOf(spec job.Predict) scoring.Extras {
	return scoring.Extras{Scores: spec.Scores, Explain: spec.Explain}
}

func resultOf(spec job.Predict, model string, c Counts, notes []string) Result {
	if c.UnseenOptions > 0 {
		notes = append(notes, scoring.UnseenOptionNote(c.UnseenOptions))
	}
	return Result{
		Model: model, Out: spec.Out, Rows: c.Rows, Auto: c.Auto, Review: c.Rows - c.Auto, UnseenOptions: c.UnseenOptions, Notes: notes,
	}
}

// Job scores a table with a classifier.
var Job = shards.Job[job.Predict, Counts, Result]{
	Layout: func(spec job.Predict) shards.Layout {
		return shards.NewLayout(spec.Data, spec.Out, spec.ID, spec.ShardRows)
	},
	Declines: func(ctx context.Context, env steps.Env, spec job.Predict) (bool, error) {
		if !spans.IsModel(ctx, env, spec.Model) {
			return false, nil
		}
		return true, scoring.RefuseForEntities(spec.Rules, extrasOf(spec))
	},
	Open: openScoring, OpenPrepared: openPrepared, OpenOutput: openOutput, Result: resultOf,
}

// Check finds a missing model, table or column, or an output that cannot be written.
func Check(ctx context.Context, env steps.Env, spec job.Predict) error {
	if spans.IsModel(ctx, env, spec.Model) {
		return checkEntities(ctx, env, spec)
	}
	return Job.Check(ctx, env, spec)
}

// Predict writes one output row for each input row, in order.
func Predict(ctx context.Context, env steps.Env, spec job.Predict) (Result, error) {
	if spans.IsModel(ctx, env, spec.Model) {
		return predictEntities(ctx, env, spec)
	}
	return Job.Whole(ctx, env, spec)
}

func openScoring(ctx context.Context, env steps.Env, spec job.Predict, pinned shards.Model) (_ *shards.Task[Counts], err error) {
	var model scoring.Model
	if pinned.Ref == "" {
		model, err = scoring.Open(ctx, env, spec.Model)
	} else {
		model, err = shards.Load(ctx, env, pinned, classifier.Load)
	}
	if err != nil {
		return nil, err
	}
	compiled, err := scoring.ReadRules(spec.Rules, model)
	if err != nil {
		return nil, err
	}
	preparer, err := model.Model.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	table, err := shards.OpenTable(ctx, spec.Data,
		columns.NeedInputs(model.Model.Inputs), scoring.NeedRules(compiled), columns.NeedKept(spec.ID, spec.With...))
	if err != nil {
		return nil, err
	}
	inputs, badInputs := columns.FindInputs(table, model.Model.Inputs, false)
	rules, badRules := scoring.FindRules(spec.Rules, compiled, table)
	keep, badKept := columns.KeptWith(table, spec.ID, spec.With)
	if err := cmp.Or(badInputs, badRules, badKept); err != nil {
		return nil, errors.Join(err, table.Close())
	}
	prepare := func(batch *datasets.Batch) ([]classifier.Prepared, error) {
		rows, err := inputs.Read(batch)
		return preparer.PrepareAll(nil, rows), err
	}
	task := &shards.Task[Counts]{
		Table: table, Text: inputs.Text(), Model: shards.Pin(model), SaveModel: model.Model.Save, Slow: model.Model.UsesEncoder(),
		NewWorker: workers(ctx, spec, model, prepare),
		Output:    output(rules, spec, model, keep),
		Prepare: func(batch *datasets.Batch) (datasets.Values, error) {
			rows, err := prepare(batch)
			return storedForm(rows, model.Model.Inputs), err
		},
		Notes: func(ofTable []string) []string {
			return slices.Concat(scoring.ModelNotes(model), ofTable, preparer.Stripped.Notes(spec.Data.String()))
		},
	}
	if spec.ID != "" && len(spec.With) == 0 && !rules.ReadsColumns() {
		task.IDs = keep
	}
	return task, nil
}

// workers returns the maker of workers that score the rows which prepare gives. With rules, the results start with verdicts.
func workers(
	ctx context.Context, spec job.Predict, model scoring.Model, prepare func(*datasets.Batch) ([]classifier.Prepared, error),
) func() shards.Worker[Counts] {
	return func() shards.Worker[Counts] {
		scorer, err := scoring.NewScorer(model, scoring.Options{Top: spec.Top, Extras: extrasOf(spec)})
		if err != nil {
			return shards.Failing[Counts](err)
		}
		return func(batch *datasets.Batch) (datasets.Values, Counts, error) {
			var forRules verdicts
			visit := func(classifier.Verdict) {}
			if spec.Rules != "" {
				visit = forRules.add
			}
			rows, err := prepare(batch)
			if err != nil {
				return datasets.Values{}, Counts{}, err
			}
			scored, err := scorer.ScorePrepared(ctx, rows, nil, visit)
			if err != nil {
				return datasets.Values{}, Counts{}, err
			}
			results := datasets.Join(scored.Values()...)
			if spec.Rules != "" {
				results = datasets.Join(forRules.values(), results)
			}
			return results, Counts{Rows: int64(len(rows)), Auto: int64(scored.Auto), UnseenOptions: int64(scored.UnseenOptions)}, nil
		}
	}
}
