package sweep

import (
	"cmp"
	"math"

	"github.com/sluiceml/sluice/models/families"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/neural"
)

// typicalRows is the size of table that the networks' default settings suit.
const typicalRows = 8000

// longText is the mean number of tokens from which texts call for other settings.
const longText = 60

// recipe returns a family's best known settings for a table, with the user's own on top.
func (s Settings) recipe(name families.Name, profile Profile) families.Recipe {
	if name == families.Linear {
		config := linearRecipe(profile)
		config.MaxTokens = cmp.Or(s.MaxTokens, config.MaxTokens)
		return families.Recipe{Family: name, Linear: &config}
	}
	config := neural.Reference(string(name))
	if s.Preset != Reference {
		config = neural.Default(string(name))
		suit(&config, profile)
	}
	return s.network(name, config)
}

func (s Settings) network(name families.Name, config neural.Config) families.Recipe {
	config.Epochs = cmp.Or(s.Epochs, config.Epochs)
	config.MaxTokens = cmp.Or(s.MaxTokens, config.MaxTokens)
	config.Optimizer = cmp.Or(s.Optimizer, config.Optimizer)
	return families.Recipe{Family: name, Neural: &config}
}

// suit gives a small table more passes, smaller batches and more regularization, and a large one fewer.
func suit(config *neural.Config, profile Profile) {
	const mostEpochs, smallRows, hugeRows, rowsPerSmallClass = 20, 3000, 200_000, 150
	epochs := float64(config.Epochs) * math.Sqrt(typicalRows/float64(max(profile.Rows, 1)))
	if config.Architecture == neural.CNN && profile.Rows < rowsPerSmallClass*profile.Classes {
		epochs *= 1.5 // Classes with few rows are learned last.
	}
	config.Epochs = min(max(int(math.Round(epochs)), 1), mostEpochs)
	if profile.CrossFitted {
		config.Hidden /= 2 // So few rows need no more, and each fold then takes half the time.
	}
	switch {
	case profile.Rows < smallRows:
		config.BatchSize, config.Adversarial, config.InputDropout = 32, 0.25, 0.2
	case profile.Rows > hugeRows:
		config.Adversarial = 0 // It doubles the cost, and so many rows regularize by themselves.
	}
}

// linearRecipe suits the linear model to a table.
func linearRecipe(profile Profile) linear.Config {
	config := linear.Default()
	switch {
	case profile.MeanTokens > longText:
		// A long text tends to open with its subject, and has so many pairs of words that looser ones add only cost.
		config.C, config.Lead, config.SkipGrams = 2, 2, 0
	case profile.MultiLabel:
		config.C = 0.2 // People often disagree on the tags of a short text.
	}
	return config
}

// linearVariants are the changes to the linear recipe that are worth trying, the likeliest to help first.
func linearVariants() []func(*linear.Config) {
	return []func(*linear.Config){
		func(c *linear.Config) { c.C, c.Bayes = c.C*0.3, 0 },
		func(c *linear.Config) { c.C, c.Bayes = c.C*3, c.Bayes*2 },
		func(c *linear.Config) { c.SkipGrams, c.Balance = c.SkipGrams+2, 0.5 },
		func(c *linear.Config) { c.WordGrams, c.SkipGrams, c.CharGrams = 1, 0, 0 }, // for keywords and codes, whose order and spelling say nothing
		func(c *linear.Config) { c.Lead, c.Balance = 2-c.Lead, 0 },
		func(c *linear.Config) { c.Loss, c.C = linear.Logistic, c.C*20 },
		func(c *linear.Config) { c.C *= 0.1 },
	}
}

// mostlyBayes leaves out loose pairs of words, since naive Bayes would count each word many times over.
func mostlyBayes(c *linear.Config) { c.Bayes, c.SkipGrams = 8*c.Bayes, 0 }

// around returns the values near a network's recipe from which trials draw.
func around(config *neural.Config) Space {
	return Space{
		LearningRate: []float64{config.LearningRate / 2, config.LearningRate * 2},
		BatchSize:    []int{config.BatchSize / 2, config.BatchSize * 2},
		Dropout:      []float64{0.3, 0.4, 0.6},
		Embedding:    []int{96, 192},
		Widths:       [][]int{{1, 2}, {1, 2, 3, 4}, {1, 3, 5}},
		Filters:      []int{192, 256},
		Hidden:       []int{96, 192},
	}
}
