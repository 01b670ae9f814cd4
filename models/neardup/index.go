package neardup

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	numberBits = 28 // of an entry, below those of its key
	numberMask = 1<<numberBits - 1
	// searchedWords is the longest text that is searched for others inside it. Shingles link the longer ones.
	searchedWords = 64
)

// Index groups a table's distinct texts. Add them all, call Search for each that Searches names, and then Roots.
// The result does not depend on their order. It takes about 80 bytes a text.
type Index struct {
	words   words
	keys    []uint64
	texts   []indexed
	entries []uint64    // a key's upper bits, and the number of a text that has it
	ends    [2][]uint64 // the same for the texts' first and last words
	wholes  filter      // of the hashes of whole texts; nil until the entries are sorted
	holds   []containment
}

type indexed struct {
	id     uint64
	length int32
	masked [2]bool // as words.ends gives it
}

// Add numbers a text, from 0. The id tells apart texts that are equal, and must differ between them.
func (x *Index) Add(text string, id uint64) {
	x.words.read(text)
	ends, masked, hasEnds := x.words.ends()
	if number := uint64(len(x.texts)); number <= numberMask {
		x.keys = x.words.appendKeys(x.keys[:0])
		for _, key := range x.keys {
			x.entries = append(x.entries, key&^numberMask|number)
		}
		for end := 0; end < len(ends) && hasEnds; end++ {
			x.ends[end] = append(x.ends[end], ends[end]&^numberMask|number)
		}
	}
	x.texts = append(x.texts, indexed{id: id, length: int32(x.words.count()), masked: masked})
}

// Searches reports whether the numbered text must be given to Search.
func (x *Index) Searches(number int) bool { return x.texts[number].length <= searchedWords }

// Search looks for the texts that lie inside the numbered one.
func (x *Index) Search(number int, text string) {
	x.sort()
	x.words.read(text)
	limit := len(x.holds) + mostInner
	for from, to := range x.words.inner() {
		hash := xxh3.HashString(x.words.run(from, to))
		if !x.wholes.has(hash) {
			continue
		}
		if sharers := x.sharers(hash); len(sharers) > 0 && len(sharers) <= x.mostSharers() {
			if inner := x.least(sharers); x.compare(inner, int32(number)) < 0 {
				x.holds = append(x.holds, containment{int32(number), inner, x.words.additions(from, to)})
			}
		}
		if len(x.holds) == limit {
			return
		}
	}
}

// Roots returns for each text the number of the shortest one in its group.
func (x *Index) Roots() []int32 {
	parents := make([]int32, len(x.texts))
	for number := range parents {
		parents[number] = int32(number)
	}
	link := func(sharers []uint64, counts func(number int32) bool) {
		least := x.least(sharers)
		for _, entry := range sharers {
			if number := int32(entry & numberMask); x.compare(least, parents[number]) < 0 && (counts(least) || counts(number)) {
				parents[number] = least
			}
		}
	}
	x.sort()
	x.eachRareKey(x.entries, func(sharers []uint64) { link(sharers, func(int32) bool { return true }) })
	for end, entries := range x.ends {
		x.eachRareKey(entries, func(sharers []uint64) { link(sharers, func(number int32) bool { return x.texts[number].masked[end] }) })
	}
	// A text follows one link alone, so that loose links cannot join a whole table. It prefers the longest text inside it.
	for _, h := range slices.Backward(significant(x.holds, len(x.texts))) {
		parents[h.outer] = h.inner
	}
	return x.roots(parents)
}

// roots follows the links to their ends. A chain of them through too many texts is a template, of which only each
// text's nearest copies stay together.
func (x *Index) roots(parents []int32) []int32 {
	roots, sizes := slices.Clone(parents), make([]int32, len(parents))
	for number := range roots {
		for roots[roots[number]] != roots[number] {
			roots[number] = roots[roots[number]]
		}
		sizes[roots[number]]++
	}
	isParent := make([]bool, len(parents))
	for _, parent := range parents {
		isParent[parent] = true
	}
	for number, root := range roots {
		switch {
		case int(sizes[root]) <= x.mostSharers():
		case isParent[number]:
			roots[number] = int32(number)
		default:
			roots[number] = parents[number]
		}
	}
	return roots
}

// Set returns the keys of the texts that keep names, by which their near-duplicates in other tables are known.
func (x *Index) Set(keep func(number int) bool) Set {
	var set Set
	kept := func(entry uint64) bool { return keep(int(entry & numberMask)) }
	x.sort()
	for _, entries := range [][]uint64{x.entries, x.ends[0], x.ends[1]} {
		x.eachRareKey(entries, func(sharers []uint64) {
			if slices.ContainsFunc(sharers, kept) {
				set.Add(sharers[0])
			}
		})
	}
	set.Sort()
	return set
}

func (x *Index) mostSharers() int { return mostSharers(len(x.texts)) }

func (x *Index) sort() {
	if x.wholes != nil {
		return
	}
	x.wholes = make(filter, 1<<bits.Len(uint(len(x.texts)/4)))
	for i, entry := range x.entries {
		if i == 0 || entry&numberMask != x.entries[i-1]&numberMask { // A text's first key is that of the whole.
			x.wholes.add(entry)
		}
	}
	slices.Sort(x.entries)
	slices.Sort(x.ends[0])
	slices.Sort(x.ends[1])
}

func (x *Index) eachRareKey(sorted []uint64, visit func(sharers []uint64)) {
	for rest := sorted; len(rest) > 0; {
		sharers := leading(rest, rest[0])
		if rest = rest[len(sharers):]; len(sharers) <= x.mostSharers() {
			visit(sharers)
		}
	}
}

// sharers returns the entries that have a key. It stops as soon as there are too many to link.
func (x *Index) sharers(key uint64) []uint64 {
	from, _ := slices.BinarySearch(x.entries, key&^numberMask)
	return leading(x.entries[from:min(from+x.mostSharers()+1, len(x.entries))], key)
}

// leading returns the first entries, as long as they have the key.
func leading(entries []uint64, key uint64) []uint64 {
	end := 0
	for end < len(entries) && (entries[end]^key)>>numberBits == 0 {
		end++
	}
	return entries[:end]
}

func (x *Index) least(sharers []uint64) int32 {
	entry := slices.MinFunc(sharers, func(a, b uint64) int { return x.compare(int32(a&numberMask), int32(b&numberMask)) })
	return int32(entry & numberMask)
}

// compare puts shorter texts first. Every link points to an earlier text, so there are no cycles.
func (x *Index) compare(a, b int32) int {
	return cmp.Or(cmp.Compare(x.texts[a].length, x.texts[b].length), cmp.Compare(x.texts[a].id, x.texts[b].id))
}

// filter is a set of bits, a power of two long, that spares most searches for a key that no text has.
type filter []uint64

// place returns a word of the filter, and the three bits of it that stand for a key.
func (f filter) place(key uint64) (word *uint64, bits uint64) {
	key >>= numberBits
	mixed := key * 0x9E3779B97F4A7C15
	return &f[int(key)&(len(f)-1)], 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63)
}

func (f filter) add(key uint64) {
	word, bits := f.place(key)
	*word |= bits
}

func (f filter) has(key uint64) bool {
	word, bits := f.place(key)
	return *word&bits == bits
}
