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
		Model: c.ID, Kind: store.Classifier, Text: c.Model.Inputs.Text, Options: c.Model.Inputs.Options,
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
		return func(ctx context.Context, rows []row) (answers, error) { return c.score(ctx, own, options.Rules, rows) }, err
	}}, nil
}

func (c classifierModel) score(ctx context.Context, scorer *scoring.Scorer, rules *priority.Rules, rows []row) (answers, error) {
	texts := len(c.Model.Inputs.Text)
	read := texts + len(c.Model.Inputs.Options)
	inputs := make([]classifier.Input, len(rows))
	var cells []priority.Cells
	for i, row := range rows {
		inputs[i] = classifier.Input{Text: row.cells[:texts], Options: row.cells[texts:read]}
		if rules != nil {
			own, err := ruleCells(rules, row, row.cells[read:])
			if err != nil {
				return answers{}, err
			}
			cells = append(cells, own)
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

func ruleCells(rules *priority.Rules, row row, extra []string) (priority.Cells, error) {
	cells := priority.Cells{Texts: extra[:len(rules.TextColumns)]}
	for i, name := range rules.NumberColumns {
		number, ok := datasets.ReadNumber(extra[len(cells.Texts)+i])
		if !ok {
			return cells, badCell(row.number, name, "must be a number that can be read in only one way, such as 1234.5")
		}
		cells.Numbers = append(cells.Numbers, number)
	}
	return cells, nil
}
