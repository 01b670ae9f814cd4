package serve

import (
	"context"
	"errors"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/priority"
)

// classifierModel serves a classifier through the scorer of `sluice predict`.
type classifierModel scoring.Model

func loadClassifier(b *bundle.Bundle) (func(id string) model, error) {
	loaded, err := classifier.Load(b)
	return func(id string) model { return classifierModel{ID: id, Model: loaded} }, err
}

func (c classifierModel) prepare(file rulesFile, top int) (_ engine, err error) {
	options := scoring.Options{Top: top}
	description := Description{
		Model: c.ID, Kind: store.Classifier, Text: c.Model.Inputs.Text, Options: c.Model.Inputs.Options, Numbers: c.Model.Inputs.Numbers,
		Labels: c.Model.Task().Classes, Promise: c.Model.Promised(), Notes: scoring.ModelNotes(scoring.Model(c)),
	}
	if file.path != "" {
		if options.Rules, err = scoring.CompileRules(file.path, []byte(file.text), scoring.Model(c)); err != nil {
			return engine{}, err
		}
		description.Extra = slices.Concat(options.Rules.TextColumns, options.Rules.NumberColumns)
	}
	return engine{description, func() (scorer, error) {
		own, err := scoring.NewScorer(scoring.Model(c), options)
		return func(ctx context.Context, rows []row, extras scoring.Extras) (answers, error) {
			return c.score(ctx, own.With(extras), options.Rules, rows)
		}, err
	}}, nil
}

func (c classifierModel) score(ctx context.Context, scorer *scoring.Scorer, rules *priority.Rules, rows []row) (answers, error) {
	inputs, cells := make([]classifier.Input, len(rows)), make([]priority.Cells, len(rows))
	for i, row := range rows {
		read := cellReader{row: row}
		inputs[i].Text, inputs[i].Options = read.texts(c.Model.Inputs.Text), read.texts(c.Model.Inputs.Options)
		if inputs[i].Numbers = read.numbers(c.Model.Inputs.Numbers); rules != nil {
			cells[i] = priority.Cells{Texts: read.texts(rules.TextColumns), Numbers: read.numbers(rules.NumberColumns)}
		}
		if read.err != nil {
			return answers{}, read.err
		}
	}
	scored, err := scorer.Score(ctx, inputs, cells)
	if fault, inRow := errors.AsType[*scoring.RowError](err); inRow {
		return answers{}, badRow(rows[fault.Row].number, "cannot be given a priority: "+fault.Error())
	}
	decisions := make([]decision, len(rows))
	for i := range scored.Predictions {
		p := &scored.Predictions[i]
		decisions[i] = decision{labels: p.Labels, confidence: p.Confidence, decision: scoring.Decision(p), spotCheck: p.SpotCheck}
	}
	return answers{scored.Values(), decisions}, err
}

// cellReader takes a row's cells from the left, and keeps a fault in them.
type cellReader struct {
	row row
	err error
}

func (r *cellReader) texts(columns []string) (cells []string) {
	cells, r.row.cells = r.row.cells[:len(columns)], r.row.cells[len(columns):]
	return cells
}

func (r *cellReader) numbers(columns []string) (numbers []float64) {
	for i, cell := range r.texts(columns) {
		number, ok := datasets.ReadNumber(cell)
		if numbers = append(numbers, number); !ok && r.err == nil {
			r.err = badCell(r.row.number, columns[i], "must be a number that can be read in only one way, such as 1234.5")
		}
	}
	return numbers
}
