package neardup

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// Matcher finds those of a table's distinct texts that are near-duplicates of texts in an earlier table.
type Matcher struct {
	words   words
	keys    []uint64
	matched []bool
	holds   []containment
}

// Add numbers a text, from 0. Known reports whether a hash is in the earlier table's Set.
func (m *Matcher) Add(text string, known func(hash uint64) bool) {
	m.words.read(text)
	m.keys = m.words.appendKeys(m.keys[:0])
	ends, masked, _ := m.words.ends()
	for end, key := range ends {
		if masked[end] {
			m.keys = append(m.keys, key)
		}
	}
	number, limit := int32(len(m.matched)), len(m.holds)+mostInner
	m.matched = append(m.matched, slices.ContainsFunc(m.keys, known))
	for from, to := range m.words.inner() {
		if hash := xxh3.HashString(m.words.run(from, to)); len(m.holds) < limit && known(hash) {
			m.holds = append(m.holds, containment{number, int32(hash), m.words.additions(from, to)})
		}
	}
}

// Matched returns the answer for each text.
func (m *Matcher) Matched() []bool {
	for _, h := range significant(m.holds, len(m.matched)) {
		m.matched[h.outer] = true
	}
	return m.matched
}
