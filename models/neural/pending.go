package neural

import (
	"context"
	"errors"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
)

// Fit implements family.Recipe.
func (c Config) Fit(context.Context, family.Training) (family.Model, error) {
	return nil, errors.ErrUnsupported
}

// Load reads a model that Save wrote.
func Load(*bundle.Bundle) (family.Model, error) { return nil, errors.ErrUnsupported }
