package neardup

import "slices"

// Set holds the upper halves of hashes, sorted. It never misses one, and wrongly claims about one new hash in 4,000
// for each million that it holds.
type Set []uint32

// Add records a hash. Call Sort before the next Has.
func (s *Set) Add(hash uint64) { *s = append(*s, uint32(hash>>32)) }

// Sort readies the set for use.
func (s *Set) Sort() {
	slices.Sort(*s)
	*s = slices.Compact(*s)
}

// Has reports whether the hash was added. The hash 0 stands for a blank text, and never was.
func (s Set) Has(hash uint64) bool {
	_, found := slices.BinarySearch(s, uint32(hash>>32))
	return found && hash != 0
}
