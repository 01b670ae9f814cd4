// Package catalog has the table of model families, and the stored form of their configs.
package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/bins"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/neural"
	"github.com/sluiceml/sluice/models/pretrained"
)

// A new family goes last, since a family's place seeds its trials.
var table = []family.Family{
	linear.Family(),
	neural.Family(neural.CNN),
	neural.Family(neural.BiLSTM),
	neural.Family(neural.LSTM),
	pretrained.Family(),
}

// All returns every family.
func All() []family.Family { return slices.Clone(table) }

// Names returns the name of every family.
func Names() (names []family.Name) {
	for _, f := range table {
		names = append(names, f.Name)
	}
	return names
}

// Named returns a family, or the zero Family if there is none of that name.
func Named(name family.Name) family.Family {
	if place := slices.Index(Names(), name); place >= 0 {
		return table[place]
	}
	return family.Family{}
}

// Simple returns the recipe of the baseline, and of the model for rows without text. It is too quick to need checkpoints.
func Simple() Recipe { return Recipe{Family: linear.Name, Config: linear.BagOfWords()} }

// SimpleName is what reports call Simple.
const SimpleName = "bag-of-words logistic regression"

// Load reads a model that the named family saved.
func Load(name family.Name, b *bundle.Bundle) (family.Model, error) {
	load := Named(name).Load
	if load == nil {
		return nil, fmt.Errorf("%w (it has a member of the family %q)", bundle.ErrNewer, name)
	}
	model, err := load(b)
	if err != nil {
		return nil, err
	}
	return bins.Load(b, model)
}

// Recipe is a family with its config. It is stored as {"family": NAME, KEY: CONFIG}, with the family's own key.
type Recipe struct {
	Family family.Name
	// Config is nil if the stored recipe lacked it, or is of a family that this build does not have.
	family.Config
}

// Fit is the config's, for a task that may have numbers.
func (r Recipe) Fit(ctx context.Context, training family.Training) (family.Model, error) {
	return bins.Fit(ctx, r.Config, training)
}

// Version returns the version of the recipe's family. A step adds it to its own in the name of a fit, as both only rise.
func (r Recipe) Version() int { return Named(r.Family).Version }

// MarshalJSON implements json.Marshaler.
func (r Recipe) MarshalJSON() ([]byte, error) {
	config, err := json.Marshal(r.Config)
	return fmt.Appendf(nil, `{"family":%q,%q:%s}`, r.Family, Named(r.Family).Key, config), err
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Recipe) UnmarshalJSON(data []byte) (err error) {
	var named struct{ Family family.Name }
	var fields map[string]*json.RawMessage
	if err := cmp.Or(json.Unmarshal(data, &named), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	*r = Recipe{Family: named.Family}
	if f := Named(r.Family); f.Decode != nil && fields[f.Key] != nil {
		r.Config, err = f.Decode(*fields[f.Key])
	}
	return err
}
