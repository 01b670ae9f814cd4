package sweep

import (
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
)

// Settings is what the user chooses of the plan.
type Settings family.Settings

// DefaultSettings returns the settings of a job that sets none.
func DefaultSettings() Settings {
	return Settings{Effort: family.Standard, Preset: family.Tuned, Seed: 1}
}

// Validate names the first setting that is out of range.
func (s Settings) Validate() error {
	models := s.Search.Families
	if s.Model != "" {
		models = append([]family.Name{s.Model}, models...)
	}
	err := usererr.First(
		usererr.OneOf("effort", []family.Effort{family.Quick, family.Standard, family.Thorough}, s.Effort),
		usererr.OneOf("preset", []family.Preset{family.Tuned, family.Reference}, s.Preset),
		usererr.OneOf("model", catalog.Names(), models...),
		usererr.OneOf("search.start", []family.Start{family.Random, family.Word2Vec, family.Vectors}, s.Search.Start...),
	)
	if err != nil {
		return err
	}
	if s.Epochs < 0 || s.MaxTokens < 0 || s.Speed < 0 {
		return usererr.New("epochs, max_tokens and speed cannot be negative")
	}
	return s.validateSpace()
}

// validateSpace tries every listed value in every family, so that a bad one is refused whether or not it is drawn.
func (s Settings) validateSpace() error {
	planning := family.Planning{Settings: family.Settings(s), Profile: family.Profile{Rows: 8000, Classes: 2}}
	for _, f := range catalog.All() {
		for position, longest := 0, 1; position < longest; position++ {
			pick := func(values int) int {
				longest = max(longest, values)
				return position % values
			}
			if err := f.Trial(planning, 0, pick, rand.New(rand.NewPCG(s.Seed, 0))).Config.Validate(); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsOneFit reports whether the settings fix a single model and its number of passes.
func (s Settings) IsOneFit() bool { return s.Epochs > 0 && catalog.Named(s.Model).UsesEpochs }

// EncoderUse says whether the families that the settings allow can use an encoder, and whether they are only such families.
func (s Settings) EncoderUse() (can, must bool) {
	named := s.named()
	usesEncoder := func(name family.Name) bool { return catalog.Named(name).UsesEncoder }
	others := slices.DeleteFunc(slices.Clone(named), usesEncoder)
	return len(named) == 0 || len(others) < len(named), len(named) > 0 && len(others) == 0
}

// named returns the families that the user chose, if any.
func (s Settings) named() []family.Name {
	if s.Model != "" {
		return []family.Name{s.Model}
	}
	return s.Search.Families
}
