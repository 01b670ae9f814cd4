// Package evaluate measures a stored model against the labels of a table, and against another model.
package evaluate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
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
	UnseenOptions int64  `json:"unseen_options,omitempty"` // rows that go to review for a value that training never saw
	metrics.Result
	Compared
	Spans  *spans.Measured `json:"spans,omitempty"` // only of an entity model
	Rules  *priority.Tally `json:"rules,omitempty"`
	Report string          `json:"report"`
	Notes  []string        `json:"notes,omitempty"`
}

// Evaluate compares a model's decisions with a table's labels.
func Evaluate(ctx context.Context, env steps.Env, spec job.Evaluate) (Evaluation, error) {
	if spans.IsModel(ctx, env, spec.Model) {
		return evaluateEntities(ctx, env, spec)
	}
	t, err := openTable(ctx, env, spec)
	if err != nil {
		return Evaluation{}, err
	}
	defer t.Close()
	m := newMeasurement(spec, t)
	c, err := newComparer(ctx, env, spec, t.models)
	defer c.close()
	if err != nil {
		return Evaluation{}, err
	}
	read := func(visit func(*datasets.Batch) error) error { return t.eachPiece(ctx, env, visit) }
	newJudge := func() func(*datasets.Batch) (judgedBatch, error) { return t.newJudge(ctx, spec.Top) }
	err = steps.MapInOrder(ctx, env.Host.Threads(), read, newJudge, func(batch judgedBatch) error {
		return usererr.First(m.add(batch), c.add(batch))
	})
	if err != nil {
		return Evaluation{}, err
	}
	result := m.result()
	if result.Summary.Rows == 0 {
		return Evaluation{}, usererr.New("%s has no labelled row to measure the model on", spec.Data).
			Then("to score a table with no labels, use sluice predict")
	}
	if result.Compared, err = c.finish(); err != nil {
		return Evaluation{}, err
	}
	result.Report, err = putReport(ctx, env, m.page(result))
	return result, err
}

func putReport(ctx context.Context, env steps.Env, page report.Page) (string, error) {
	ref := store.Name("evaluation-report", 1, env.Run).With(".html")
	return env.Store.Locate(ref), env.Store.Put(ctx, ref, page.Render)
}

// measurement accumulates the figures of the first model.
type measurement struct {
	spec     job.Evaluate
	table    *table
	model    *reader
	tally    *columns.Tally
	unusable datasets.RowNotes

	learned, unseenOptions, blank, blankAuto int // rows

	// With rules:
	outcomes *priority.Tally
	judge    *priority.Judge
	index    classifier.Index
}

func newMeasurement(spec job.Evaluate, t *table) *measurement {
	m := &measurement{spec: spec, table: t, model: t.models[0], tally: columns.NewTally(t.models[0].classifier(), spec.By)}
	if rules := t.rules.Rules; rules != nil {
		m.outcomes, m.judge, m.index = rules.NewTally(), rules.NewJudge(), classifier.NewIndex(m.model.classifier().Task())
	}
	return m
}

func (m *measurement) add(batch judgedBatch) error {
	own, values := batch.byModel[0], columns.ByRow(batch.Batch, m.table.by)
	m.unseenOptions += own.UnseenOptions
	for i, truth := range own.truths {
		if truth.Unusable != "" {
			m.unusable.Add(m.spec.Data.String(), truth.Unusable, batch.Row(i))
			continue
		}
		if at := slices.IndexFunc(values(i), func(value string) bool { return len(value) > snapshots.LongestLabel }); at >= 0 {
			return notSegments(m.spec.By[at], fmt.Sprintf("a value of more than %d bytes in row %d", snapshots.LongestLabel, batch.Row(i)))
		}
		row := own.decided[i]
		m.tally.Count(row, truth.Labels, values(i))
		m.learned += int(metrics.Indicator(m.model.classifier().Learned.Has(own.examples[i].Unit)))
		if row.Blank {
			m.blank, m.blankAuto = m.blank+1, m.blankAuto+int(metrics.Indicator(row.Auto))
		}
		if m.outcomes == nil {
			continue
		}
		deserved, err := m.judge.Deserved(m.index.Classes(truth.Labels), batch.cells[i])
		if err != nil {
			return scoring.AtRow(batch.Batch, &scoring.RowError{Row: i, Err: err})
		}
		m.outcomes.Add(own.Outcomes[i], deserved)
	}
	if column := m.tally.Overflowing(); column != "" {
		return notSegments(column, fmt.Sprintf("more than %d different values", columns.MostSegments))
	}
	return nil
}

func notSegments(column, what string) error {
	return usererr.New("the column %q has %s", column, what).Then("give --by a column of a few values, such as language or channel")
}

func (m *measurement) result() Evaluation {
	model := m.model.classifier()
	result := Evaluation{
		Model: m.model.ID, Promise: model.Promised(), Result: m.tally.Result(), Rules: m.outcomes, UnseenOptions: int64(m.unseenOptions),
	}
	result.Missed, result.PromiseBroken = report.Missed("this table", model.Text.Promise, result.Promise, result.Result)
	notes := slices.Concat(report.BelowPromise("rows", result.By, result.Promise), scoring.ModelNotes(m.model.Model),
		m.table.Notes(), m.unusable.Lines(), m.model.preparer.Stripped.Notes(m.spec.Data.String()))
	if m.unseenOptions > 0 {
		notes = append(notes, scoring.UnseenOptionNote(result.UnseenOptions))
	}
	if m.learned > result.Summary.Rows/100 { // Fewer would hardly move a figure.
		notes = append(notes, fmt.Sprintf("The model learned from %d of these %d rows, which flatters it.", m.learned, result.Summary.Rows))
	}
	if unknown := m.tally.UnknownLabels(); unknown > 0 {
		notes = append(notes, fmt.Sprintf("The model does not know %d of the table's labels; their rows count as wrong.", unknown))
	}
	result.Notes = notes
	return result
}

func (m *measurement) page(result Evaluation) report.Page {
	model := m.model.classifier()
	page := report.Evaluation{Missed: result.Missed, Performance: report.Performance{
		Model: result.Model, Input: m.spec.Data.String(), Written: time.Now(), MultiLabel: model.Task().MultiLabel, Top: m.spec.Top,
		Promise: model.Text.Promise, Promised: result.Promise, Result: result.Result,
		RestsOn: "The promise and the thresholds are those that the model came with.",
		Blank:   m.blank, BlankAuto: m.blankAuto, Notes: result.Notes,
	}}
	if result.Against != "" {
		page.Against, page.Verdict, page.Comparison = result.Against, result.Verdict(), result.ComparisonTable()
		page.Differences, page.Differing = result.Differences.First, result.Differing()
	}
	return page.Page()
}
