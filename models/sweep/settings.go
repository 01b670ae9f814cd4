package sweep

import (
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/families"
)

// Effort is how many models are tried.
type Effort string

// The efforts.
const (
	Quick    Effort = "quick"
	Standard Effort = "standard"
	Thorough Effort = "thorough"
)

// Preset names the recipe from which networks start.
type Preset string

// The presets.
const (
	Tuned     Preset = "tuned"
	Reference Preset = "reference" // the plain textbook networks, for comparing speed with other engines
)

// Settings is the user's say in the plan. Its keys are those of the job file.
type Settings struct {
	Effort    Effort        `json:"effort"`
	Model     families.Name `json:"model,omitempty"` // one model of this family, and no sweep
	Preset    Preset        `json:"preset"`
	Epochs    int           `json:"epochs,omitempty"`     // 0 follows the size of the table
	MaxTokens int           `json:"max_tokens,omitempty"` // 0 leaves it to each family
	Optimizer string        `json:"optimizer,omitempty"`
	Search    Space         `json:"search,omitzero"`
	Seed      uint64        `json:"seed"`
}

// Space lists the values that trials may take. An empty list leaves a setting to the sweep. The first trial of each
// family takes the first value of every list that is given.
type Space struct {
	Families     []families.Name `json:"families,omitempty"`
	Start        []Start         `json:"start,omitempty"`
	LearningRate []float64       `json:"learning_rate,omitempty"`
	BatchSize    []int           `json:"batch_size,omitempty"`
	Dropout      []float64       `json:"dropout,omitempty"`
	Embedding    []int           `json:"embedding,omitempty"`
	Widths       [][]int         `json:"widths,omitempty"`
	Filters      []int           `json:"filters,omitempty"`
	Hidden       []int           `json:"hidden,omitempty"`
	C            []float64       `json:"c,omitempty"`
}

// DefaultSettings returns the settings of a job that sets none.
func DefaultSettings() Settings { return Settings{Effort: Standard, Preset: Tuned, Seed: 1} }

// Validate names the first setting that is out of range.
func (s Settings) Validate() error {
	models := s.Search.Families
	if s.Model != "" {
		models = append([]families.Name{s.Model}, models...)
	}
	err := usererr.First(
		usererr.OneOf("effort", []Effort{Quick, Standard, Thorough}, s.Effort),
		usererr.OneOf("preset", []Preset{Tuned, Reference}, s.Preset),
		usererr.OneOf("model", families.Names(), models...),
		usererr.OneOf("search.start", []Start{Random, Word2Vec, Vectors}, s.Search.Start...),
	)
	if err != nil {
		return err
	}
	if s.Epochs < 0 || s.MaxTokens < 0 {
		return usererr.New("epochs and max_tokens cannot be negative")
	}
	return s.validateSpace()
}

// validateSpace tries every listed value in every family, so that a bad one is refused whether or not it is drawn.
func (s Settings) validateSpace() error {
	space := s.Search
	longest := slices.Max([]int{1, len(space.LearningRate), len(space.BatchSize), len(space.Dropout), len(space.Embedding),
		len(space.Widths), len(space.Filters), len(space.Hidden), len(space.C)})
	for position := range longest {
		for _, name := range families.Names() {
			recipe := s.recipe(name, Profile{Rows: typicalRows, Classes: 2})
			space.apply(recipe, func(values int) int { return position % values })
			if err := recipe.Validate(); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply changes a recipe's settings to values from the lists. choose returns a position in a list, or -1 to leave it.
func (s Space) apply(recipe families.Recipe, choose func(values int) int) {
	if linear := recipe.Linear; linear != nil {
		take(&linear.C, s.C, choose)
	}
	network := recipe.Neural
	if network == nil {
		return
	}
	take(&network.LearningRate, s.LearningRate, choose)
	take(&network.BatchSize, s.BatchSize, choose)
	take(&network.Dropout, s.Dropout, choose)
	take(&network.Embedding, s.Embedding, choose)
	if recipe.Family == families.CNN {
		take(&network.Widths, s.Widths, choose)
		take(&network.Filters, s.Filters, choose)
	} else {
		take(&network.Hidden, s.Hidden, choose)
	}
}

func take[T any](setting *T, values []T, choose func(values int) int) {
	if len(values) > 0 {
		if position := choose(len(values)); position >= 0 {
			*setting = values[position]
		}
	}
}
