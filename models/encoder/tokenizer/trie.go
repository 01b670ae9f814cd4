package tokenizer

import (
	"maps"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// trie is a double-array trie (Aoe 1989) from bytes to numbers. A slot holds, from the top, its value plus one in 32 bits, the
// base of its children in 23, and its own byte plus one in 9. The child for byte b is at base+b. No two nodes have the same base,
// so the byte alone shows whose child a slot is. Slot 0 is the root, and leaves have base 0. Any content is safe to walk.
type trie []uint64

// node is the content of a slot. The zero node has no value and no children.
type node uint64

const (
	labelBits     = 9
	maxSlots      = 1 << (32 - labelBits)
	maxPieceBytes = 512 // also ends a walk through a damaged trie that has a cycle
	searchWindow  = 1024
)

func (t trie) root() node { return node(t[0]) }

// child returns the node after b, or zero.
func (t trie) child(n node, b byte) node {
	slot := int(uint32(n)>>labelBits) + int(b)
	if slot >= len(t) || t[slot]&(1<<labelBits-1) != uint64(b)+1 {
		return 0
	}
	return node(t[slot])
}

// value returns the value of the key that ends at n, and whether there is one below limit.
func (n node) value(limit int) (int32, bool) {
	value := uint32(n>>32) - 1
	return int32(value), int64(value) < int64(limit)
}

// longest finds the longest key that continues from n with a prefix of text. The length is 0 if there is none.
func (t trie) longest(n node, text []byte, limit int) (value int32, length int) {
	for i, b := range text[:min(len(text), maxPieceBytes)] {
		if n = t.child(n, b); n == 0 {
			break
		}
		if v, found := n.value(limit); found {
			value, length = v, i+1
		}
	}
	return value, length
}

func newTrie(values map[string]int32) (trie, error) {
	keys := slices.Sorted(maps.Keys(values))
	for _, key := range keys {
		if len(key) > maxPieceBytes {
			return nil, usererr.New("the tokenizer has a token of %d bytes; the limit is %d", len(key), maxPieceBytes)
		}
	}
	b := trieBuilder{values: values}
	b.take(0)
	b.isBase[0] = true
	if !b.insert(0, keys, 0) {
		return nil, usererr.New("the tokenizer's vocabulary is too large: its tokens have over %d distinct prefixes", maxSlots)
	}
	return b.slots, nil
}

type trieBuilder struct {
	values map[string]int32
	slots  trie
	isBase []bool
	skip   []int32 // 0 for a free slot; else a later slot, with none free between
}

// insert fills the subtree at slot with sorted keys that share depth bytes. It reports whether they fit.
func (b *trieBuilder) insert(slot int, keys []string, depth int) bool {
	if len(keys) > 0 && len(keys[0]) == depth {
		b.slots[slot] |= uint64(b.values[keys[0]]+1) << 32
		keys = keys[1:]
	}
	if len(keys) == 0 {
		return true
	}
	labels := make([]byte, 0, 16)
	for i, key := range keys {
		if i == 0 || key[depth] != keys[i-1][depth] {
			labels = append(labels, key[depth])
		}
	}
	base := b.findBase(labels)
	if base >= maxSlots {
		return false
	}
	for _, label := range labels {
		b.take(base + int(label))
		b.slots[base+int(label)] = uint64(label) + 1
	}
	b.isBase[base] = true
	b.slots[slot] |= uint64(base) << labelBits
	for _, label := range labels {
		count := 1
		for count < len(keys) && keys[count][depth] == label {
			count++
		}
		if !b.insert(base+int(label), keys[:count], depth+1) {
			return false
		}
		keys = keys[count:]
	}
	return true
}

// findBase returns the first unused base near the end at which all labels have free slots.
func (b *trieBuilder) findBase(labels []byte) int {
	first := int(labels[0])
	for slot := b.nextFree(max(first, len(b.slots)-searchWindow)); ; slot = b.nextFree(slot + 1) {
		base := slot - first
		if base < len(b.isBase) && b.isBase[base] {
			continue
		}
		if !slices.ContainsFunc(labels[1:], func(label byte) bool { return b.taken(base + int(label)) }) {
			return base
		}
	}
}

func (b *trieBuilder) taken(slot int) bool { return slot < len(b.skip) && b.skip[slot] != 0 }

func (b *trieBuilder) nextFree(slot int) int {
	free := slot
	for b.taken(free) {
		free = int(b.skip[free])
	}
	for slot < free {
		slot, b.skip[slot] = int(b.skip[slot]), int32(free)
	}
	return free
}

func (b *trieBuilder) take(slot int) {
	for len(b.slots) <= slot {
		b.slots, b.isBase, b.skip = append(b.slots, 0), append(b.isBase, false), append(b.skip, 0)
	}
	b.skip[slot] = int32(slot + 1)
}
