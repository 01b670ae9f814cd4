package linear

import (
	"math/bits"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// keyIndex numbers distinct keys from 0, in the order of their adding. Its zero value is not ready: see newKeyIndex.
//
// It is a hash table with linear probing, since a Go map of a model's keys takes longer to build than the rest of the
// model takes to load. A slot holds the upper 40 bits of a key above its number plus one, so a look-up reads one
// cache line, and mistakes one key for another about once in 10^12 tries.
type keyIndex struct {
	keys  []key
	slots []uint64 // a power of two of them, at most half in use
}

const (
	numberBits = 24
	numberMask = 1<<numberBits - 1
)

// newKeyIndex takes over keys, of which there must be fewer than numberMask.
func newKeyIndex(keys []key) keyIndex {
	x := keyIndex{keys: keys}
	x.rebuild()
	return x
}

// rebuild makes the slots agree with the keys.
func (x *keyIndex) rebuild() {
	if size := 2 << bits.Len(uint(len(x.keys))); size > len(x.slots) {
		x.slots = kernels.Table[uint64](size)
	} else {
		clear(x.slots)
	}
	for number, k := range x.keys {
		*x.slot(k) = k&^numberMask | uint64(number+1)
	}
}

// slot returns the slot that holds k, or the empty one where it belongs.
func (x *keyIndex) slot(k key) *uint64 {
	for at := firstSlot(k); ; at++ {
		if slot := &x.slots[at&uint64(len(x.slots)-1)]; *slot == 0 || *slot^k <= numberMask {
			return slot
		}
	}
}

func firstSlot(k key) uint64 { return k * 0x9e3779b97f4a7c15 >> 32 }

// touch brings the phrases' slots into the cache, and returns their sum.
func (x *keyIndex) touch(phrases []phrase) (sum uint64) {
	slots := x.slots
	for _, p := range phrases {
		sum += slots[firstSlot(p.key)&uint64(len(slots)-1)]
	}
	return sum
}

// find returns the number of k, or -1.
func (x *keyIndex) find(k key) int32 { return int32(*x.slot(k)&numberMask) - 1 }

// add returns the number of k, and whether it is new.
func (x *keyIndex) add(k key) (number int32, isNew bool) {
	slot := x.slot(k)
	if *slot != 0 {
		return int32(*slot&numberMask) - 1, false
	}
	x.keys = append(x.keys, k)
	*slot = k&^numberMask | uint64(len(x.keys))
	if 2*len(x.keys) > len(x.slots) {
		x.rebuild()
	}
	return int32(len(x.keys) - 1), true
}

// truncate forgets all but the first count keys, which the caller may have changed.
func (x *keyIndex) truncate(count int) {
	x.keys = x.keys[:count]
	x.rebuild()
}
