// Package hashindex is the hash table in which words and features are looked up by their hashes.
//
// It probes linearly. A Go map of a model's keys takes longer to build than the rest of the model takes to load.
package hashindex

import (
	"math/bits"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Index numbers distinct 64-bit hashes from 0, in the order of their adding. Its zero value is empty and ready.
// Goroutines may share it once nothing more is added.
//
// A slot holds a key's number plus one in as many low bits as it takes to address the slots, and the rest of the key above
// them. So a look-up reads one cache line, and with a million keys it mistakes one for another about once in 10^13 tries.
type Index struct {
	Keys  []uint64 // by number; after changing them, call Truncate
	slots []uint64 // a power of two of them, at most half in use
}

// New takes over keys.
func New(keys []uint64) Index {
	x := Index{Keys: keys}
	x.Reserve(len(keys))
	return x
}

// Reserve makes room for count keys in all. Spare room makes a search for a missing key faster.
func (x *Index) Reserve(count int) {
	if size := 2 << bits.Len(uint(count)); size > len(x.slots) {
		x.slots = kernels.Table[uint64](size)
	} else {
		clear(x.slots)
	}
	for number, key := range x.Keys {
		*x.slot(key) = key&^x.mask() | uint64(number+1)
	}
}

// Truncate forgets all but the first count keys, and keeps the memory.
func (x *Index) Truncate(count int) {
	x.Keys = x.Keys[:count]
	x.Reserve(count)
}

func (x *Index) mask() uint64 { return uint64(len(x.slots) - 1) }

func firstSlot(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 >> 32 }

// slot returns the slot that holds key, or the empty one where it belongs.
func (x *Index) slot(key uint64) *uint64 {
	for at, mask := firstSlot(key), x.mask(); ; at++ {
		if slot := &x.slots[at&mask]; *slot == 0 || *slot^key <= mask {
			return slot
		}
	}
}

// Touch brings a key's slot into the cache. The caller must keep the result, or the compiler drops the read.
func (x *Index) Touch(key uint64) uint64 {
	if x.slots == nil {
		return 0
	}
	return x.slots[firstSlot(key)&x.mask()]
}

// Find returns the number of key, or -1.
func (x *Index) Find(key uint64) int32 {
	if x.slots == nil {
		return -1
	}
	return int32(*x.slot(key)&x.mask()) - 1
}

// Add returns the number of key, and whether it is new.
func (x *Index) Add(key uint64) (number int32, isNew bool) {
	if 2*len(x.Keys) >= len(x.slots) {
		x.Reserve(len(x.Keys) + 1)
	}
	slot := x.slot(key)
	if isNew = *slot == 0; isNew {
		x.Keys = append(x.Keys, key)
		*slot = key&^x.mask() | uint64(len(x.Keys))
	}
	return int32(*slot&x.mask()) - 1, isNew
}
