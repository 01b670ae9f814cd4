package neural

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/family"
)

// Family returns the family of the networks with one architecture.
func Family(architecture string) family.Family {
	k := map[string]kind{
		CNN:    {fitCost: 10, finalists: 3, standard: []int{6, 3}, thorough: []int{14, 7, 4}, thoroughCrossFit: 5},
		LSTM:   {fitCost: 20, finalists: 1, standard: []int{2, 1}, thorough: []int{4, 2, 1}, thoroughCrossFit: 2},
		BiLSTM: {fitCost: 40, finalists: 1, standard: []int{4, 2}, thorough: []int{10, 5, 3}, thoroughCrossFit: 3},
	}[architecture]
	k.architecture = architecture
	return family.Family{
		Name: family.Name(architecture), Key: "neural", Version: 0, FitCost: k.fitCost, Finalists: k.finalists, UsesEpochs: true,
		Student: architecture == CNN, ByDefault: k.byDefault, Quota: k.quota, Trial: k.trial,
		Decode: family.Decode[Config], Load: Load,
	}
}

// kind is an architecture with its share of a sweep.
type kind struct {
	architecture       string
	fitCost, finalists int
	standard, thorough []int // trials in each rung
	thoroughCrossFit   int
}

func (k kind) byDefault(p family.Planning) bool {
	const maxRecurrentTokens = 40 // past which a cross-fitted BiLSTM would take most of the run's time
	tooSlow := p.Profile.CrossFitted && p.Effort != family.Thorough && p.Profile.MeanTokens > maxRecurrentTokens
	return k.architecture == CNN || k.architecture == BiLSTM && !tooSlow
}

func (k kind) quota(p family.Planning) []int {
	switch {
	case p.Effort == family.Thorough && p.Profile.CrossFitted:
		return []int{k.thoroughCrossFit}
	case p.Effort == family.Thorough:
		return k.thorough
	case p.Effort == family.Quick || p.Profile.CrossFitted:
		return []int{1}
	case k.architecture == BiLSTM && (p.Profile.HasLongTexts() || p.Profile.Classes > 300):
		return []int{1, 1} // It then costs several CNNs, and is the weaker of the two.
	}
	return k.standard
}

func (k kind) trial(p family.Planning, number int, pick family.Pick, random *rand.Rand) family.Trial {
	const varied = 0.35 // the share of the settings that a trial draws afresh
	c := Reference(k.architecture)
	if p.Preset != family.Reference {
		c = defaultsFor(k.architecture, p.Profile)
	}
	c.Epochs, c.MaxTokens, c.Optimizer = cmp.Or(p.Epochs, c.Epochs), cmp.Or(p.MaxTokens, c.MaxTokens), cmp.Or(p.Optimizer, c.Optimizer)

	start := startOf(number, p.Resources)
	family.Take(&start, p.Search.Start, pick)
	c.take(c.around(), func(values int) int {
		if number == 0 || random.Float64() >= varied {
			return -1
		}
		return random.IntN(values)
	})
	c.take(p.Search, pick)
	if earlier, found := p.Earlier.(Config); found && number != 2 { // One trial starts afresh, in case the earlier model is no help.
		c.Embedding, c.Widths, c.Filters, c.Hidden = earlier.Embedding, earlier.Widths, earlier.Filters, earlier.Hidden
		c.Dense, c.Pooling, c.Subwords = earlier.Dense, earlier.Pooling, earlier.Subwords
		start = family.From
	}
	return family.Trial{Config: c, Start: start}
}

// defaultsFor gives a small table more passes, smaller batches and more regularization, and a large one fewer.
func defaultsFor(architecture string, profile family.Profile) Config {
	const typicalRows = 8000 // the size of table that Default suits
	const maxEpochs, smallRows, hugeRows, rowsPerSmallClass = 20, 3000, 200_000, 150
	config := Default(architecture)
	epochs := float64(config.Epochs) * math.Sqrt(typicalRows/float64(max(profile.Rows, 1)))
	if architecture == CNN && profile.Rows < rowsPerSmallClass*profile.Classes {
		epochs *= 1.5 // Classes with few rows are learned last.
	}
	config.Epochs = min(max(int(math.Round(epochs)), 1), maxEpochs)
	if profile.CrossFitted {
		config.Hidden /= 2 // So few rows need no more, and each fold then takes half the time.
	}
	switch {
	case profile.Rows < smallRows:
		config.BatchSize, config.Adversarial, config.InputDropout = 32, 0.25, 0.2
	case profile.Rows > hugeRows:
		config.Adversarial = 0 // It doubles the cost, and so many rows regularize by themselves.
	}
	return config
}

// startOf gives most trials the best start there is, and every third from the second on the next best.
func startOf(number int, resources family.Resources) family.Start {
	best, next := family.Random, family.Word2Vec
	switch {
	case resources.Vectors && resources.Corpus:
		best, next = family.Vectors, family.Word2Vec
	case resources.Vectors:
		best, next = family.Vectors, family.Random
	case resources.Corpus:
		best, next = family.Word2Vec, family.Random
	}
	if number%3 == 2 {
		return next
	}
	return best
}

// around returns the values near c from which trials draw.
func (c Config) around() family.Space {
	return family.Space{
		LearningRate: []float64{c.LearningRate / 2, c.LearningRate * 2},
		BatchSize:    []int{c.BatchSize / 2, c.BatchSize * 2},
		Dropout:      []float64{0.3, 0.4, 0.6},
		Embedding:    []int{96, 192},
		Widths:       [][]int{{1, 2}, {1, 2, 3, 4}, {1, 3, 5}},
		Filters:      []int{192, 256},
		Hidden:       []int{96, 192},
	}
}

// take changes settings to values from the lists.
func (c *Config) take(space family.Space, pick family.Pick) {
	family.Take(&c.LearningRate, space.LearningRate, pick)
	family.Take(&c.BatchSize, space.BatchSize, pick)
	family.Take(&c.Dropout, space.Dropout, pick)
	family.Take(&c.Embedding, space.Embedding, pick)
	if c.Architecture == CNN {
		family.Take(&c.Widths, space.Widths, pick)
		family.Take(&c.Filters, space.Filters, pick)
	} else {
		family.Take(&c.Hidden, space.Hidden, pick)
	}
}

// TokenLimit implements family.Config.
func (c Config) TokenLimit() int { return c.MaxTokens }

// String implements family.Config.
func (c Config) String() string {
	shape := fmt.Sprintf("hidden %d", c.Hidden)
	if c.Architecture == CNN {
		shape = fmt.Sprintf("widths %v, filters %d", c.Widths, c.Filters)
	}
	return fmt.Sprintf("embedding %d, %s, dropout %g, rate %g, batch %d, %d epochs",
		c.Embedding, shape, c.Dropout, c.LearningRate, c.BatchSize, c.Epochs)
}
