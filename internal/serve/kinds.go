package serve

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/entities"
)

// model is one loaded version, of any kind. It is read-only.
type model interface {
	// prepare returns what serves the model under a rules file, which is empty if there is none.
	prepare(rules rulesFile, top int) (engine, error)
}

// openModel is the one place that knows the kinds of model.
func openModel(ctx context.Context, env steps.Env, name string) (model, error) {
	opened, err := steps.OpenModel(ctx, env, name, func(b *bundle.Bundle) (func(id string) model, error) {
		if classifier.In(b) {
			return loadClassifier(b)
		}
		if entities.In(b) {
			return loadEntities(b)
		}
		return nil, usererr.New("%s is of a kind that cannot be served", name)
	})
	if err != nil {
		return nil, err
	}
	return opened.Model(opened.ID), nil
}

// engine is all that the server needs of a model.
type engine struct {
	Description
	// newScorer is called once for each core.
	newScorer func() (scorer, error)
}

// Description tells clients what a model reads and answers.
type Description struct {
	Model   string          `json:"model"` // name@version
	Kind    store.ModelKind `json:"kind"`
	Text    []string        `json:"text"`              // columns that every row must have
	Options []string        `json:"options,omitempty"` // likewise
	Numbers []string        `json:"numbers,omitempty"` // likewise
	Extra   []string        `json:"extra,omitempty"`   // columns that the rules read; blank if a row leaves them out
	Labels  []string        `json:"labels"`
	Promise float64         `json:"promise,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
}

func (d Description) required() []string { return slices.Concat(d.Text, d.Options, d.Numbers) }

// scorer answers rows whose cells are in the order Text, Options, Numbers, Extra. Only one goroutine calls it at a time.
// A fault in a row is a *refusal from badCell or badRow.
type scorer func(ctx context.Context, rows []row, extras scoring.Extras) (answers, error)

// answers is what a scorer makes of some rows.
type answers struct {
	columns   []datasets.Values // those that the model's own command writes
	decisions []decision        // one for each row, for the metrics and the log; nil if the kind decides nothing
}

// decision holds nothing of a row's text.
type decision struct {
	labels     []string
	confidence float64
	decision   string
	spotCheck  bool
}
