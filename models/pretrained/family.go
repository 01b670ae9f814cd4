package pretrained

import (
	"cmp"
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
	// These keys are shared with the networks, whose rates would wreck an encoder.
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
	if fine := tuned(p, upperLayers); p.Model == Name && p.Epochs > 0 || isWorthTuning(p, fine) {
		return slices.Insert(all, 0, fine)
	}
	return all
}

func head(p family.Planning) Config {
	c := LinearHead()
	c.MaxTokens, c.Hidden = p.Resources.Encoder.MaxTokens, 512
	return c
}

const upperLayers = 3

func tuned(p family.Planning, layers int) Config {
	const fewestSteps, batch, smallWidth = 150, 32, 384
	e := p.Resources.Encoder
	epochs := min(max(fewestSteps*batch/max(p.Profile.Rows, 1), 2), 10)
	return Config{
		MaxTokens: e.MaxTokens, Dropout: 0.1, TunedLayers: min(layers, cmp.Or(e.Layers, layers)), Epochs: cmp.Or(p.Epochs, epochs),
		LearningRate: 3e-4 * smallWidth / float64(max(e.Hidden, smallWidth)), BatchSize: batch,
	}
}

// isWorthTuning is false on a small table, where fine-tuning gains a few tenths of a point for a hundred times a head's work.
func isWorthTuning(p family.Planning, c Config) bool {
	const passes = 6 // of a layer's cost: three products, each in 16 bits
	e := p.Resources.Encoder
	seconds := p.Profile.EncoderTokens(e.MaxTokens) * float64(c.TunedLayers*c.Epochs*passes) * e.LayerCost() / 1e6
	if p.Profile.CrossFitted {
		return p.Effort == family.Thorough && 10*seconds <= p.Effort.EncoderSeconds()
	}
	return p.Effort != family.Quick && 2*seconds <= p.Effort.EncoderSeconds()
}
