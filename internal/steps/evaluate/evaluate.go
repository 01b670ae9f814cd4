// Package evaluate measures a stored model against the labels of a table.
package evaluate

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/priority"
)

// Evaluation is how a model does on a labelled table.
type Evaluation struct {
	Model   string  `json:"model"`
	Promise float64 `json:"promise"` // the model's certified precision, to compare with
	// Missed says how the table falls short of the promise, if it does, and PromiseBroken whether that is beyond chance.
	Missed        string `json:"missed,omitempty"`
	PromiseBroken bool   `json:"promise_broken,omitempty"`
	UnseenOptions int64  `json:"unseen_options,omitempty"` // as in Result
	metrics.Result
	Spans *spans.Measured `json:"spans,omitempty"` // only of an entity model
	Rules *priority.Tally `json:"rules,omitempty"`
	Notes []string        `json:"notes,omitempty"`
}

// labelled is a model and a table with answers, both open.
type labelled struct {
	model   scoring.Model
	table   *datasets.Reader
	inputs  columns.Inputs
	answers columns.Answers
	rules   scoring.TableRules
}

func openLabelled(ctx context.Context, env steps.Env, spec job.Applied, rules string) (*labelled, error) {
	model, err := scoring.Open(ctx, env, spec.Model)
	if err != nil {
		return nil, err
	}
	compiled, err := scoring.ReadRules(rules, model)
	if err != nil {
		return nil, err
	}
	table, err := datasets.Open(ctx, spec.Data, columns.NeedInputs(model.Model.Inputs), columns.NeedAnswers(model.Model.Labels), scoring.NeedRules(compiled))
	if err != nil {
		return nil, err
	}
	l := &labelled{model: model, table: table}
	if l.inputs, err = columns.FindInputs(table, model.Model.Inputs, false); err == nil {
		l.answers, err = columns.FindAnswers(table, model.Model.Labels, false)
	}
	if err == nil {
		l.rules, err = scoring.FindRules(rules, compiled, table)
	}
	if err != nil {
		_ = table.Close() // It was only read.
		return nil, err
	}
	return l, nil
}

// CheckLabelled finds a missing model, table, input column or label column.
func CheckLabelled(ctx context.Context, env steps.Env, spec job.Applied) error {
	return checkLabelled(ctx, env, job.Evaluate{Applied: spec})
}

// CheckEvaluate is CheckLabelled, and finds faults in the rules too.
func CheckEvaluate(ctx context.Context, env steps.Env, spec job.Evaluate) error {
	if spans.IsModel(ctx, env, spec.Model) {
		return usererr.First(scoring.RefuseForEntities(spec.Rules, false), spans.CheckEvaluate(ctx, env, spec.Applied))
	}
	return checkLabelled(ctx, env, spec)
}

func checkLabelled(ctx context.Context, env steps.Env, spec job.Evaluate) error {
	l, err := openLabelled(ctx, env, spec.Applied, spec.Rules)
	if err != nil {
		return err
	}
	return l.table.Close()
}

// judgedBatch is a batch's answers beside the model's.
type judgedBatch struct {
	batch         *datasets.Batch
	answers       []columns.Answer
	decided       []metrics.Row
	cells         []priority.Cells
	outcomes      []priority.Outcome
	learned       int // labelled rows that the model has learned from
	unseenOptions int
}

func (l *labelled) judge(ctx context.Context, preparer *classifier.Preparer, scorer *scoring.Scorer,
	batch *datasets.Batch,
) (judged judgedBatch, err error) {
	judged = judgedBatch{batch: batch, answers: l.answers.Read(batch)}
	if judged.cells, err = l.rules.Cells(batch); err != nil {
		return judged, err
	}
	scored, err := scorer.ScorePrepared(ctx, preparer.PrepareAll(nil, l.inputs.Read(batch)), judged.cells, func(verdict classifier.Verdict) {
		if judged.answers[len(judged.decided)].Unusable == "" && l.model.Model.Learned.Has(classifier.HashOf(verdict.Row)) {
			judged.learned++
		}
		judged.decided = append(judged.decided, columns.Decided(verdict))
	})
	judged.outcomes, judged.unseenOptions = scored.Outcomes, scored.UnseenOptions
	return judged, scoring.AtRow(batch, err)
}

// Evaluate compares a model's decisions with a table's labels.
func Evaluate(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	if spans.IsModel(ctx, env, spec.Model) {
		return evaluateEntities(ctx, env, spec)
	}
	l, err := openLabelled(ctx, env, spec.Applied, spec.Rules)
	if err != nil {
		return Evaluation{}, err
	}
	defer l.table.Close()
	preparer, err := l.model.Model.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return Evaluation{}, err
	}

	tally := columns.NewTally(l.model.Model.Task())
	outcomes, compareOutcomes := l.newRulesTally()
	var unusable datasets.RowNotes
	learned, unseenOptions := 0, 0
	newWorker := func() steps.Worker[judgedBatch] {
		scorer, err := scoring.NewScorer(l.model, scoring.Options{Top: spec.Top, Rules: l.rules.Rules})
		return func(batch *datasets.Batch) (judgedBatch, error) {
			if err != nil {
				return judgedBatch{}, err
			}
			return l.judge(ctx, preparer, scorer, batch)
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
		learned, unseenOptions = learned+judged.learned, unseenOptions+judged.unseenOptions
		return compareOutcomes(judged)
	})
	if err != nil {
		return Evaluation{}, err
	}
	notes := slices.Concat(l.table.Notes(), unusable.Lines(), preparer.Stripped.Notes(spec.Data.String()))
	result := Evaluation{Model: l.model.ID, Promise: l.model.Model.Promised(), Result: tally.Result(), Rules: outcomes, Notes: notes}
	if result.Summary.Rows == 0 {
		return Evaluation{}, usererr.New("%s has no labelled row to measure the model on", spec.Data).Then("to score a table with no labels, use sluice predict")
	}
	result.Notes = append(scoring.ModelNotes(l.model), result.Notes...)
	result.Missed, result.PromiseBroken = report.Missed("this table", l.model.Model.Text.Promise, result.Promise, result.Result)
	if result.UnseenOptions = int64(unseenOptions); unseenOptions > 0 {
		result.Notes = append(result.Notes, scoring.UnseenOptionNote(result.UnseenOptions))
	}
	if learned > result.Summary.Rows/100 { // Fewer would hardly move a figure.
		result.Notes = append(result.Notes, fmt.Sprintf("The model learned from %d of these %d rows, which flatters it.", learned, result.Summary.Rows))
	}
	if unknown := tally.UnknownLabels(); unknown > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("The model does not know %d of the table's labels; their rows count as wrong.", unknown))
	}
	return result, nil
}

// newRulesTally returns a tally, nil without rules, and the function that adds a batch's labelled rows to it.
func (l *labelled) newRulesTally() (*priority.Tally, func(judgedBatch) error) {
	rules := l.rules.Rules
	if rules == nil {
		return nil, func(judgedBatch) error { return nil }
	}
	tally, judge, index := rules.NewTally(), rules.NewJudge(), classifier.NewIndex(l.model.Model.Task())
	return tally, func(judged judgedBatch) error {
		for i, answer := range judged.answers {
			if answer.Unusable != "" {
				continue
			}
			deserved, err := judge.Deserved(index.Classes(answer.Labels), judged.cells[i])
			if err != nil {
				return scoring.AtRow(judged.batch, &scoring.RowError{Row: i, Err: err})
			}
			tally.Add(judged.outcomes[i], deserved)
		}
		return nil
	}
}
