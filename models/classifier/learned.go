package classifier

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/tokenize"
)

// HashOf hashes a prepared row's normalized text and options; it is 0 for a blank text.
// Stored models hold these hashes and rows get their roles from them, so it must never change.
func HashOf(row family.Row) uint64 {
	normalized := tokenize.Normalize(row.Text)
	if normalized == "" {
		return 0
	}
	return ExtendHash(xxh3.HashString(normalized), row.Options)
}

// ExtendHash folds values into a hash, in order. As HashOf rests on it, it must never change.
func ExtendHash(hash uint64, values []string) uint64 {
	for _, value := range values {
		hash = xxh3.HashStringSeed(value, hash+1)
	}
	return hash
}

// Learned is the set of rows that a classifier was fitted or tuned on, as the upper halves of their hashes, sorted.
// It keeps such rows out of later calibrations and comparisons. It never misses one, and wrongly claims about one
// new row in 4,000 for each million that it holds.
type Learned []uint32

const learnedName = "learned"

// LoadLearned returns the set of a stored classifier, without building its members.
func LoadLearned(b *bundle.Bundle) (Learned, error) { return bundle.Tensor[uint32](b, learnedName) }

// Add records a row's hash. Call Sort before the next Has.
func (l *Learned) Add(hash uint64) { *l = append(*l, uint32(hash>>32)) }

// Sort readies the set for use.
func (l *Learned) Sort() {
	slices.Sort(*l)
	*l = slices.Compact(*l)
}

// Has reports whether the row with this hash was learned from. A blank text, whose hash is 0, never was.
func (l Learned) Has(hash uint64) bool {
	_, found := slices.BinarySearch(l, uint32(hash>>32))
	return found && hash != 0
}
