// Package family is the seam between a kind of classifier and everything that uses one.
//
// A family takes anonymized text and options, and owns its trials, tokenizer and engine. The sweep, the vote and the
// classifier know only the types here, and package catalog has the table of those that exist.
package family

import (
	"context"
	"encoding/json"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/bundle"
)

// Name is how users and stored models call a family.
type Name string

// Family is all that the rest of Sluice knows of a kind of classifier.
type Family struct {
	Name Name
	Key  string // under which a stored recipe has its Config
	// Version starts at 0. Raise it whenever a fit gives another model from the same config, rows and seed.
	Version int
	// FitCost ranks families by the time of a fit. The costliest start first, so that cheap trials fill the cores at the end.
	FitCost int
	// Finalists is how many of its trials are fitted on all of a large table.
	Finalists int
	// Anchor says that the vote always has one of its models, and asks that first: it is cheap, and its top score
	// shows how familiar a text is.
	Anchor bool
	// Seedless says that the seed hardly changes its models, so that a config is worth only one trial.
	Seedless   bool
	UsesEpochs bool // it reads Settings.Epochs
	// UsesEncoder says that it needs the job's encoder. Its models are then so costly that the vote takes at most one, and
	// only if it helps by more than noise. Their top score shows how near a text is to the training rows, and is positive.
	UsesEncoder bool
	// Student says that it scores so cheaply that it is worth teaching with the encoder's answers on the corpus.
	Student bool

	// ByDefault reports whether it joins a sweep whose settings list no families.
	ByDefault func(Planning) bool
	// Quota returns how many trials enter each rung, or nil if it cannot be fitted with these resources.
	// If the sweep has more rungs, the last number holds for them.
	Quota func(Planning) []int
	// Trial returns one trial: number 0 is the best known config for the table, and the others vary that. It takes
	// values from the search keys that it reads with Take and pick. Trial 0 is also asked for with no resources, to
	// check those values.
	Trial func(p Planning, number int, pick Pick, random *rand.Rand) Trial

	Decode func(config []byte) (Config, error)
	Load   func(*bundle.Bundle) (Model, error) // reads what Model.Save wrote
}

// Config is the settings of one fit. It is stored as JSON.
type Config interface {
	// Validate names the first setting that is out of range.
	Validate() error
	// Fit is deterministic: neither the number of threads nor a resume from a checkpoint changes its model.
	Fit(ctx context.Context, training Training) (Model, error)
	// TokenLimit returns how many tokens of a text it reads, or 0 if it reads them all.
	TokenLimit() int
	// String gives the settings in which its family's trials differ.
	String() string
}

// Decode is the Family.Decode of a family whose configs are of type C.
func Decode[C Config](data []byte) (Config, error) {
	var config C
	err := json.Unmarshal(data, &config)
	return config, err
}

// Trial is a model that a family proposes.
type Trial struct {
	Config Config
	Start  Start
	Keep   bool // it is never dropped for its score; trial 0 never is
}

// Pick returns a position in a list of that many values, or -1 for none.
type Pick func(values int) int

// Take sets a setting to one of the values, if there are any and pick chooses one.
func Take[T any](setting *T, values []T, pick Pick) {
	if len(values) > 0 {
		if position := pick(len(values)); position >= 0 {
			*setting = values[position]
		}
	}
}
