package serve

import (
	"context"
	"net/http"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
)

// entityModel serves the spans that `sluice entities tag` writes.
type entityModel struct {
	id string
	spans.Model
}

func loadEntities(b *bundle.Bundle) (func(id string) model, error) {
	loaded, err := spans.Load(b)
	return func(id string) model { return entityModel{id, loaded} }, err
}

func (e entityModel) prepare(rulesFile, int) (engine, error) {
	description := Description{Model: e.id, Kind: store.Entities, Text: []string{e.Column}, Labels: e.Types()}
	return engine{description, func() (scorer, error) {
		finder := e.NewFinder()
		return func(_ context.Context, rows []row, extras scoring.Extras) (answers, error) {
			if extras != (scoring.Extras{}) {
				return answers{}, refuse(http.StatusBadRequest, "an entity model gives spans, so it takes neither explain nor scores")
			}
			texts, ids := make([]string, len(rows)), make([]string, len(rows))
			for i, row := range rows {
				texts[i], ids[i] = row.cells[0], e.id
			}
			return answers{columns: []datasets.Values{spans.Values(finder.Find(texts)), datasets.Text("model", ids)}}, nil
		}, nil
	}}, nil
}
