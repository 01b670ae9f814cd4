package familiar

import (
	"github.com/cespare/xxhash/v2"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/tokenize"
)

// Memory knows which texts a model was fitted on, without holding them. It never misses one. It takes about one
// other text in a hundred for one of them, and more once it has been given millions.
type Memory struct{ filter filter }

// Remember reads the examples once.
func Remember(sets ...family.Examples) (*Memory, error) {
	seen := make(filter, filterWords)
	for _, examples := range sets {
		for i := range examples.Blocks() {
			block, err := examples.Block(i)
			if err != nil {
				return nil, err
			}
			for _, example := range block {
				seen.add(textKey(example.Text))
			}
		}
	}
	return &Memory{seen.folded()}, nil
}

// Has reports whether the text, or one that differs only in case, spacing or punctuation, was remembered.
func (m *Memory) Has(text string) bool { return m.filter.has(textKey(text)) }

func textKey(text string) key { return key(xxhash.Sum64String(tokenize.Normalize(text))) }

// Save stores the memory in b, which is usually a Sub of a model's bundle.
func (m *Memory) Save(b *bundle.Bundle) error { return m.filter.save(b, manifest{}) }

// LoadMemory reads what Save stored.
func LoadMemory(b *bundle.Bundle) (*Memory, error) {
	seen, _, err := loadFilter(b)
	if err != nil {
		return nil, err
	}
	return &Memory{seen}, nil
}
