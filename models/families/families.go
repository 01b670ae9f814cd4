// Package families lists the model families. A new family is added here, and proposes its trials in package sweep.
package families

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/neural"
)

// Name is how users and stored models call a family.
type Name string

// The families.
const (
	Linear Name = "linear"
	CNN    Name = "cnn"
	BiLSTM Name = "bilstm"
	LSTM   Name = "lstm"
)

// Names returns every family.
func Names() []Name { return []Name{Linear, CNN, BiLSTM, LSTM} }

// Recipe is a family.Recipe that can be stored. Exactly one of its settings is set: the family's own.
type Recipe struct {
	Family Name           `json:"family"`
	Linear *linear.Config `json:"linear,omitempty"`
	Neural *neural.Config `json:"neural,omitempty"`
}

type settings interface {
	family.Recipe
	Validate() error
}

func (r Recipe) settings() settings {
	if r.Linear != nil {
		return *r.Linear
	}
	return *r.Neural
}

// Coherent reports whether a stored recipe has its own family's settings, and no others.
func (r Recipe) Coherent() bool {
	return (r.Linear != nil) == (r.Family == Linear) && (r.Neural != nil) == (r.Family != Linear)
}

// Validate names the first setting that is out of range.
func (r Recipe) Validate() error { return r.settings().Validate() }

// Fit implements family.Recipe.
func (r Recipe) Fit(ctx context.Context, training family.Training) (family.Model, error) {
	return r.settings().Fit(ctx, training)
}

// Load reads a model that the named family saved.
func Load(name Name, b *bundle.Bundle) (family.Model, error) {
	switch name {
	case Linear:
		return linear.Load(b)
	case CNN, BiLSTM, LSTM:
		return neural.Load(b)
	}
	return nil, fmt.Errorf("%w (it has a member of the family %q)", bundle.ErrNewer, name)
}

// MaxTokens returns how many tokens of a text the recipe reads, or 0 if it reads them all.
func (r Recipe) MaxTokens() int {
	if r.Linear != nil {
		return r.Linear.MaxTokens
	}
	return r.Neural.MaxTokens
}

// String gives the settings in which a family's trials differ.
func (r Recipe) String() string {
	if c := r.Linear; c != nil {
		return fmt.Sprintf("%s, C %.3g, word n-grams %d, skip %d, balance %g, lead %g, Bayes %g", c.Loss, c.C, c.WordGrams, c.SkipGrams, c.Balance, c.Lead, c.Bayes)
	}
	c := r.Neural
	shape := fmt.Sprintf("hidden %d", c.Hidden)
	if r.Family == CNN {
		shape = fmt.Sprintf("widths %v, filters %d", c.Widths, c.Filters)
	}
	return fmt.Sprintf("embedding %d, %s, dropout %g, rate %g, batch %d, %d epochs", c.Embedding, shape, c.Dropout, c.LearningRate, c.BatchSize, c.Epochs)
}
