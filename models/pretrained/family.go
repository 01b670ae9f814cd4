package pretrained

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/family"
)

// Name is the family's name.
const Name family.Name = "pretrained"

// Family returns the pretrained family.
func Family() family.Family {
	return family.Family{
		Name: Name, Key: "pretrained", Version: 0, FitCost: 100, Finalists: 1, UsesEpochs: true, UsesEncoder: true,
		ByDefault: func(family.Planning) bool { return true }, Quota: quota, Trial: trial,
		Decode: family.Decode[Config], Load: Load,
	}
}

func quota(p family.Planning) []int {
	if p.Resources.Encoder.Layers == 0 {
		return nil
	}
	return []int{max(len(configs(p)), len(p.Search.TunedLayers))}
}

func trial(p family.Planning, number int, pick family.Pick, _ *rand.Rand) family.Trial {
	all := configs(p)
	c := all[number%len(all)]
	if listed := p.Search.TunedLayers; len(listed) > 0 {
		layers := listed[number%len(listed)]
		if number == 0 {
			family.Take(&layers, listed, pick)
		}
		if c = head(p); layers != 0 {
			c = tuned(p, layers)
		}
	}
	// These keys are shared with the networks, whose rates are far too high for an encoder.
	if p.Model == Name || slices.Equal(p.Search.Families, []family.Name{Name}) {
		family.Take(&c.LearningRate, p.Search.LearningRate, pick)
		family.Take(&c.BatchSize, p.Search.BatchSize, pick)
		family.Take(&c.Dropout, p.Search.Dropout, pick)
		family.Take(&c.Hidden, p.Search.Hidden, pick)
	}
	return family.Trial{Config: c, Keep: true}
}

// configs returns those that are worth trying on a table, the likeliest to win first.
func configs(p family.Planning) []Config {
	const fewRowsPerClass = 5
	linear, nearest := head(p), head(p)
	linear.Hidden, nearest.Hidden, nearest.Middle = 0, 0, 0
	selfTrained := nearest
	selfTrained.SelfTrain = p.Resources.Unlabelled > 0 && !p.Profile.MultiLabel

	all := []Config{head(p), linear}
	switch {
	case p.Profile.Unjudged:
		return []Config{selfTrained}
	case p.Effort == family.Quick:
		all = all[:1]
	case p.Effort == family.Thorough:
		all = append(all, nearest)
	}
	if selfTrained.SelfTrain && p.Profile.Rows < fewRowsPerClass*p.Profile.Classes {
		all = append(all, selfTrained)
	}
	// Fewer than half of the layers gain little over a head that reads the middle one.
	layers, half := affordableLayers(p), (p.Resources.Encoder.Layers+1)/2
	if layers >= max(half, 1) || p.Model == Name && p.Epochs > 0 {
		return slices.Insert(all, 0, tuned(p, max(layers, half, 1)))
	}
	return all
}

func head(p family.Planning) Config {
	c := LinearHead()
	c.MaxTokens, c.Hidden = p.Resources.Encoder.MaxTokens, 512
	return c
}

// tuned lowers the rate as there are more weights to move.
func tuned(p family.Planning, layers int) Config {
	const batch, rateTimesUnits = 32, 0.25
	e := p.Resources.Encoder
	layers = min(layers, cmp.Or(e.Layers, layers))
	rate := min(rateTimesUnits/float64(max(layers*e.Hidden, 1)), 3e-4)
	return Config{
		MaxTokens: e.MaxTokens, Dropout: 0.1, TunedLayers: layers, Epochs: tuningEpochs(p),
		LearningRate: math.Ceil(rate*1e5) / 1e5, BatchSize: batch,
	}
}

func tuningEpochs(p family.Planning) int {
	const minRows = 5000 // in all epochs together
	return cmp.Or(p.Epochs, min(max(minRows/max(p.Profile.Rows, 1), 2), 10))
}

// affordableLayers returns how many layers there is time to fine-tune. On a small table that gains a few tenths of a point
// for a hundred times a head's work, and so only a thorough search tries it.
func affordableLayers(p family.Planning) int {
	const passes = 4.4 // of a layer's cost, forward and back
	e, fits := p.Resources.Encoder, 2.0
	switch {
	case p.Model == Name && p.Epochs > 0:
		fits = 1 / float64(p.Epochs) // The user has chosen to spend the time.
	case p.Profile.CrossFitted && p.Effort == family.Thorough:
		fits = 10
	case p.Profile.CrossFitted || p.Effort == family.Quick:
		return 0
	}
	seconds := fits * float64(tuningEpochs(p)) * p.Profile.EncoderTokens(e.MaxTokens) * passes * e.LayerCost() / 1e6
	return int(min(p.Effort.EncoderSeconds()/max(seconds, 1e-9), float64(e.Layers)))
}
