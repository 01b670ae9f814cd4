package linear

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/family"
)

// Name is the family's name.
const Name family.Name = "linear"

// Family returns the linear family.
func Family() family.Family {
	return family.Family{
		Name: Name, Key: "linear", Version: 0, FitCost: 1, Finalists: 1, Anchor: true, Seedless: true, Student: true,
		ByDefault: func(family.Planning) bool { return true }, Quota: quota, Trial: trial,
		Decode: family.Decode[Config], Load: Load,
	}
}

func quota(p family.Planning) []int {
	trials := map[family.Effort][]int{family.Quick: {1}, family.Standard: {5, 2}, family.Thorough: {8, 4, 2}}[p.Effort]
	if p.Profile.CrossFitted {
		trials = trials[:1]
	}
	if triesBayes(p) {
		for rung := range trials {
			trials[rung]++
		}
	}
	return trials
}

// triesBayes reports whether the second trial is mostly naive Bayes. Alone, that is one of the weakest, so it is
// never dropped: it errs where the others do not, and often adds most to the vote.
func triesBayes(p family.Planning) bool {
	return p.Effort != family.Quick && !p.Profile.MultiLabel && !p.Profile.IsLarge()
}

func trial(p family.Planning, number int, pick family.Pick, _ *rand.Rand) family.Trial {
	config, changes := defaultsFor(p.Profile), variants()
	config.MaxTokens = cmp.Or(p.MaxTokens, config.MaxTokens)
	if triesBayes(p) {
		changes = slices.Insert(changes, 0, mostlyBayes)
	}
	if number > 0 {
		changes[(number-1)%len(changes)](&config)
	}
	family.Take(&config.C, p.Search.C, pick)
	return family.Trial{Config: config, Keep: number == 1 && triesBayes(p)}
}

// defaultsFor returns the best known settings for a table.
func defaultsFor(profile family.Profile) Config {
	config := Default()
	switch {
	case profile.HasLongTexts():
		// A long text tends to open with its subject, and has so many pairs of words that looser ones add only cost.
		config.C, config.Lead, config.SkipGrams = 2, 2, 0
	case profile.MultiLabel:
		config.C = 0.2 // People often disagree on the tags of a short text.
	}
	return config
}

// variants are the changes to those settings that are worth trying, the likeliest to help first.
func variants() []func(*Config) {
	return []func(*Config){
		func(c *Config) { c.C, c.Bayes = c.C*0.3, 0 },
		func(c *Config) { c.C, c.Bayes = c.C*3, c.Bayes*2 },
		func(c *Config) { c.SkipGrams, c.Balance = c.SkipGrams+2, 0.5 },
		func(c *Config) { c.WordGrams, c.SkipGrams, c.CharGrams = 1, 0, 0 }, // for keywords and codes, whose order and spelling say nothing
		func(c *Config) { c.Lead, c.Balance = 2-c.Lead, 0 },
		func(c *Config) { c.Loss, c.C = Logistic, c.C*20 },
		func(c *Config) { c.C *= 0.1 },
	}
}

// mostlyBayes leaves out loose pairs of words, since naive Bayes would count each word many times over.
func mostlyBayes(c *Config) { c.Bayes, c.SkipGrams = 8*c.Bayes, 0 }

// TokenLimit implements family.Config.
func (c Config) TokenLimit() int { return c.MaxTokens }

// String implements family.Config.
func (c Config) String() string {
	return fmt.Sprintf("%s, C %.3g, word n-grams %d, skip %d, balance %g, lead %g, Bayes %g",
		c.Loss, c.C, c.WordGrams, c.SkipGrams, c.Balance, c.Lead, c.Bayes)
}
