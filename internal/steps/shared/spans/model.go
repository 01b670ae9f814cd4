// Package spans opens a stored entity model, applies it to a table, and measures it on a file of spans.
package spans

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/entities"
)

// UsualColumn is the column of text if nothing names another.
const UsualColumn = "text"

const columnEntry = "column"

// Model is a model of spans, with the name of the column that it reads.
type Model struct {
	*entities.Model
	Column string
}

// Save puts the model and its column into b.
func (m Model) Save(b *bundle.Bundle) error {
	if err := m.Model.Save(b); err != nil {
		return err
	}
	return bundle.PutJSON(b, columnEntry, m.Column)
}

// Load decodes a stored model.
func Load(b *bundle.Bundle) (m Model, err error) {
	if m.Model, err = entities.Load(b); err == nil {
		m.Column, err = bundle.JSON[string](b, columnEntry)
	}
	return m, err
}

// Open loads the entity model that a user named.
func Open(ctx context.Context, env steps.Env, name string) (steps.Opened[Model], error) {
	return steps.OpenModel(ctx, env, name, func(b *bundle.Bundle) (Model, error) {
		if !entities.In(b) {
			return Model{}, usererr.New("%s is not an entity model", name).Then("see each model's kind with: sluice models list")
		}
		return Load(b)
	})
}

// IsModel reports whether a user has named an entity model. One that cannot be opened is not: opening it will say why.
func IsModel(ctx context.Context, env steps.Env, name string) bool {
	if !job.IsModelFile(name) {
		version, err := env.Store.Resolve(ctx, name)
		return err == nil && version.Kind == store.Entities
	}
	opened, err := steps.OpenModel(ctx, env, name, func(b *bundle.Bundle) (bool, error) { return entities.In(b), nil })
	return err == nil && opened.Model
}

// findText returns the column that was asked for, or else the preferred one, "text", or the only one.
func findText(table *datasets.Reader, asked, preferred string) (datasets.Column, error) {
	switch {
	case asked != "":
		return table.Find(asked, "--text")
	case preferred != "" && table.Has(preferred):
		return table.Find(preferred, "--text")
	case len(table.Columns()) == 1:
		return 0, nil
	}
	return table.Find(UsualColumn, "--text")
}

// Values is the column that holds what a model has found.
func Values(found [][]entities.Span) datasets.Values { return datasets.SpanList("spans", found) }

// EncoderName is nil if the model has no encoder.
func (m Model) EncoderName() *string {
	if e := m.Encoder(); e.Encoder != nil {
		return &e.Name
	}
	return nil
}
