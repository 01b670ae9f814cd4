package novelty

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	filterWords = 1 << 20 // 8 MiB while learning; folded to fit afterwards
	filterLoad  = 0.02    // the share of unknown keys that may pass for known
)

// key is the hash of something that the filter may hold.
type key uint64

func keyOf(word []byte) key { return key(xxhash.Sum64(word)) }

func wordKey(token tokenize.Token) key { return keyOf(token.Text) }

// then is the key of a pair.
func (k key) then(next key) key {
	high, low := bits.Mul64(uint64(k)^0x9E3779B97F4A7C15, uint64(next)^0xC2B2AE3D27D4EB4F)
	return key(high ^ low)
}

// repeated is the key that says that a word was seen more than once.
func (k key) repeated() key { return k.then(1) }

// filter is a set of bits whose length is a power of two.
type filter []uint64

func (f filter) add(k key) { f[int(k>>8)&(len(f)-1)] |= 1 << (k & 63) }

func (f filter) has(k key) bool { return f[int(k>>8)&(len(f)-1)]>>(k&63)&1 == 1 }

// folded returns the smallest filter that holds the same keys within filterLoad.
func (f filter) folded() filter {
	set := 0
	for _, word := range f {
		set += bits.OnesCount64(word)
	}
	size := len(f)
	for size > 1024 && float64(set) <= filterLoad*64*float64(size/2) {
		size /= 2
	}
	small := make(filter, size)
	for i, word := range f {
		small[i%size] |= word
	}
	return small
}
