package entities

import (
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// format covers the stored form, and also the weights of the similarity, under which the stored coefficients were fitted.
const (
	format     = 3
	headerName = "entities"
)

// Model is a base, taught types, or both. It is read-only, and goroutines may share it.
type Model struct {
	vectors *WordVectors
	base    *tagger // nil if it was taught without one
	taught  *taught // nil in a base
}

// Types returns the types that the model finds, sorted.
func (m *Model) Types() []string {
	if m.taught == nil {
		return slices.Clone(m.base.Types)
	}
	types := slices.Clone(m.taught.types)
	if m.taught.KeepBase {
		types = append(types, m.base.Types...)
		slices.Sort(types)
	}
	return slices.Compact(types)
}

// Examples returns all that the model has been taught from. The caller must not change them.
func (m *Model) Examples() []Example {
	if m.taught == nil {
		return nil
	}
	return m.taught.Examples
}

// Teaching returns the settings with which the model was last taught; in a base, none.
func (m *Model) Teaching() Teaching {
	if m.taught == nil {
		return Teaching{}
	}
	return m.taught.Teaching
}

// Encoder returns the encoder with which the model was last taught, or in a base its own. It may be none.
func (m *Model) Encoder() Encoder {
	switch {
	case m.taught != nil && m.taught.context != nil:
		return m.taught.context.Encoder
	case m.taught == nil && m.base != nil && m.base.context != nil:
		return m.base.context.Encoder
	}
	return Encoder{}
}

// VectorWords is the number of words that the model has vectors for.
func (m *Model) VectorWords() int { return m.vectors.words.Len() }

type header struct {
	Format int           `json:"format"`
	Base   *taggerHeader `json:"base,omitempty"`
	Taught *taughtHeader `json:"taught,omitempty"`
}

// In reports whether a bundle holds a model of this package.
func In(b *bundle.Bundle) bool { return b.Has(headerName) }

// Save stores the model in b.
func (m *Model) Save(b *bundle.Bundle) error {
	h := header{Format: format}
	if err := m.vectors.Save(b.Sub("vectors")); err != nil {
		return err
	}
	if m.base != nil {
		h.Base = &m.base.taggerHeader
		m.base.save(b.Sub("base"))
	}
	if m.taught != nil {
		h.Taught = &m.taught.taughtHeader
		if m.base.contextOf(h.Taught.Encoder) == nil {
			m.taught.context.save(b.Sub("lesson"))
		}
		for i, s := range m.taught.supports {
			bundle.PutTensor(b, coefficientsName(i), s.coefficients, heads, s.rows(), s.types)
		}
	}
	return bundle.PutJSON(b, headerName, h)
}

func coefficientsName(support int) string { return fmt.Sprintf("votes/%d", support) }

// Load reads what Save stored. The model shares the bundle's memory.
func Load(b *bundle.Bundle) (*Model, error) {
	h, err := bundle.JSON[header](b, headerName)
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(h.Format, format); err != nil {
		return nil, err
	}
	if !h.valid() {
		return nil, fmt.Errorf("%w: its settings are out of range", bundle.ErrCorrupt)
	}
	m := new(Model)
	if m.vectors, err = LoadWordVectors(b.Sub("vectors")); err != nil {
		return nil, err
	}
	if h.Base != nil {
		if m.base, err = loadTagger(b.Sub("base"), *h.Base, m.vectors); err != nil {
			return nil, err
		}
	}
	if h.Taught == nil {
		return m, nil
	}
	written, err := h.Taught.sentences()
	if err != nil {
		return nil, fmt.Errorf("%w: its examples cannot be used", bundle.ErrCorrupt)
	}
	inContext := m.base.contextOf(h.Taught.Encoder)
	if inContext == nil {
		if inContext, err = loadContextual(b.Sub("lesson"), h.Taught.Encoder); err != nil {
			return nil, err
		}
	}
	err = m.learn(*h.Taught, written, inContext, func(i int, s *support, _ []marked, _ *encoding) ([]float32, error) {
		coefficients, err := bundle.Tensor[float32](b, coefficientsName(i), heads, s.rows(), s.types)
		if err == nil && !(kernels.Dot(coefficients, coefficients) < 1e30) {
			err = fmt.Errorf("%w: its coefficients are not finite", bundle.ErrCorrupt)
		}
		return coefficients, err
	})
	return m, err
}

func (h header) valid() bool {
	if h.Base != nil && (h.Base.Config.Check() != nil || CheckTypes(h.Base.Types) != nil || !h.Base.Transitions.valid()) {
		return false
	}
	if h.Taught == nil {
		return h.Base != nil
	}
	return h.Taught.Check() == nil && (h.Base != nil || !h.Taught.KeepBase)
}
