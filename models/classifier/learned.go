package classifier

import "slices"

// Learned is the set of rows that a classifier was fitted or tuned on, as the upper halves of their hashes, sorted.
// It keeps such rows out of later calibrations and comparisons. It never misses one, and wrongly claims about one
// new row in 4,000 for each million that it holds.
type Learned []uint32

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
