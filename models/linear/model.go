package linear

import (
	"fmt"
	"slices"
	"sync"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

const (
	format        = 2
	maxStoredKeys = 1 << 24
	maxWeights    = 1 << 24 // 64 MiB; beyond it the smallest are dropped
)

type header struct {
	Format  int     `json:"format"`
	Config  Config  `json:"config"`
	Classes int     `json:"classes"`
	Tokens  float64 `json:"tokens"` // in the mean training row
}

type model struct {
	header
	features *features
	starts   []uint32 // feature f has weights[starts[f]:starts[f+1]]
	weights  []uint32 // a bfloat16 above the index of its class

	expanded sync.Once
	common   kernels.Matrix // (the first features, classes), once a scorer is made
}

// assemble turns the groups of classes into a list of weights for each feature.
func assemble(h header, f *features, groups []group) *model {
	const magnitude = 0x7fff
	histogram := make([]int, magnitude+1)
	for _, g := range groups {
		for _, value := range g.values {
			histogram[value&magnitude]++
		}
	}
	smallest := bfloat16(cutoff(histogram, maxWeights))

	m := &model{header: h, features: f, starts: make([]uint32, len(f.Keys)+1)}
	for _, g := range groups {
		for at, value := range g.all() {
			if value&magnitude >= smallest {
				m.starts[at.feature+1]++
			}
		}
	}
	for feature := range f.Keys {
		m.starts[feature+1] += m.starts[feature]
	}
	m.weights = make([]uint32, m.starts[len(f.Keys)])
	next := slices.Clone(m.starts)
	for i, g := range groups {
		for at, value := range g.all() {
			if value&magnitude >= smallest {
				m.weights[next[at.feature]] = uint32(value)<<16 | uint32(i*width+at.lane)
				next[at.feature]++
			}
		}
	}
	return m
}

// Cost implements family.Model.
func (m *model) Cost() float64 {
	lookups := float64(m.Config.WordGrams + m.Config.SkipGrams)
	return 0.3 + m.Tokens*lookups*(0.04+0.0003*float64(m.Classes))
}

// Save implements family.Model.
func (m *model) Save(b *bundle.Bundle) error {
	bundle.PutTensor(b, "keys", m.features.Keys)
	bundle.PutTensor(b, "idf", m.features.idf)
	bundle.PutTensor(b, "starts", m.starts)
	bundle.PutTensor(b, "weights", m.weights)
	return bundle.PutJSON(b, "linear", m.header)
}

// Width implements family.Model.
func (m *model) Width() int { return m.Classes }

// Load reads a model that was saved to b.
func Load(b *bundle.Bundle) (family.Model, error) {
	h, err := bundle.JSON[header](b, "linear")
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(h.Format, format); err != nil {
		return nil, err
	}
	keys, err := bundle.Tensor[key](b, "keys")
	if err != nil {
		return nil, err
	}
	idf, err := bundle.Tensor[float32](b, "idf", len(keys))
	if err != nil {
		return nil, err
	}
	m := &model{header: h}
	if m.starts, err = bundle.Tensor[uint32](b, "starts", len(keys)+1); err != nil {
		return nil, err
	}
	if m.weights, err = bundle.Tensor[uint32](b, "weights", int(m.starts[len(keys)])); err != nil {
		return nil, err
	}
	strayClass := func(weight uint32) bool { return int(uint16(weight)) >= h.Classes }
	if len(keys) == 0 || len(keys) > maxStoredKeys || h.Classes < 1 || h.Classes > maxClasses || h.Config.Validate() != nil ||
		!slices.IsSorted(m.starts) || slices.ContainsFunc(m.weights, strayClass) {
		return nil, fmt.Errorf("%w: the parts of a linear model do not agree", bundle.ErrCorrupt)
	}
	m.features = &features{hashindex.New(keys), idf}
	return m, nil
}
