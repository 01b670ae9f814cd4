package tokenize

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
)

// Vocabulary numbers distinct words from 0, in the order of their adding. Its zero value is empty and ready.
// Goroutines may share it once nothing more is added. It holds no pointer per word, so it costs the collector nothing.
type Vocabulary struct {
	text  []byte   // the words, end to end
	ends  []uint32 // where each word ends in text
	slots []slot   // open addressing; a power of two, at most half full
}

type slot struct {
	key key
	id  int32 // the index plus one; 0 if the slot is free
}

// key holds a short word itself, with its length, so that finding it reads nothing but its slot. For a longer word
// it holds a hash. It is in halves to keep slots small.
type key struct{ low, high uint32 }

const shortWord = 7 // bytes

// The seeds place words in slots, and have no bearing on their indices.
var (
	slotSeed = maphash.MakeSeed()
	keySeed  = maphash.Bytes(slotSeed, nil)
)

func keyBits(word []byte) uint64 {
	switch n := uint(len(word)); {
	case n > shortWord:
		return maphash.Bytes(slotSeed, word) | 1<<63
	case n >= 4: // The two reads overlap.
		return uint64(n)<<56 | uint64(binary.LittleEndian.Uint32(word)) | uint64(binary.LittleEndian.Uint32(word[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(n)<<56 | uint64(word[0]) | uint64(word[n/2])<<8 | uint64(word[n-1])<<16
	}
	return 0
}

// Len returns the number of words.
func (v *Vocabulary) Len() int { return len(v.ends) }

// Word returns the word with the given index. The caller must not change it.
func (v *Vocabulary) Word(index int) []byte {
	start, end := uint32(0), v.ends[index]
	if index > 0 {
		start = v.ends[index-1]
	}
	return v.text[start:end:end]
}

// Index returns the index of word, or -1 if it is unknown.
func (v *Vocabulary) Index(word []byte) int {
	if len(v.slots) == 0 {
		return -1
	}
	found, _ := v.find(word)
	return int(found.id) - 1
}

// Add returns the index of word, which it copies in if it is new.
func (v *Vocabulary) Add(word []byte) int {
	if 2*len(v.ends) >= len(v.slots) {
		v.rehash()
	}
	found, key := v.find(word)
	if found.id == 0 {
		v.text = append(v.text, word...)
		v.ends = append(v.ends, uint32(len(v.text)))
		*found = slot{key, int32(len(v.ends))}
	}
	return int(found.id) - 1
}

// Reset forgets every word, and keeps the memory.
func (v *Vocabulary) Reset() {
	v.text, v.ends = v.text[:0], v.ends[:0]
	clear(v.slots)
}

// find returns the slot that holds word, or the free one where it belongs.
func (v *Vocabulary) find(word []byte) (*slot, key) {
	whole := keyBits(word)
	wanted, mask := key{uint32(whole), uint32(whole >> 32)}, uint64(len(v.slots)-1)
	high, low := bits.Mul64(whole^keySeed, 0x9e3779b97f4a7c15)
	for at := (high ^ low>>32) & mask; ; at = (at + 1) & mask {
		if s := &v.slots[at]; s.id == 0 || s.key == wanted && (len(word) <= shortWord || bytes.Equal(v.Word(int(s.id)-1), word)) {
			return s, wanted
		}
	}
}

func (v *Vocabulary) rehash() {
	v.slots = make([]slot, 1<<bits.Len(uint(2*len(v.ends)+8)))
	for i := range v.ends {
		found, key := v.find(v.Word(i))
		*found = slot{key, int32(i + 1)}
	}
}

// Save stores the vocabulary in b, which is usually a Sub of a model's bundle.
func (v *Vocabulary) Save(b *bundle.Bundle) {
	bundle.PutTensor(b, "text", v.text)
	bundle.PutTensor(b, "ends", v.ends)
}

// LoadVocabulary reads what Save stored.
func LoadVocabulary(b *bundle.Bundle) (*Vocabulary, error) {
	text, err := bundle.Tensor[uint8](b, "text")
	if err != nil {
		return nil, err
	}
	ends, err := bundle.Tensor[uint32](b, "ends")
	if err != nil {
		return nil, err
	}
	if !slices.IsSorted(ends) || len(ends) > 0 && int(ends[len(ends)-1]) != len(text) {
		return nil, fmt.Errorf("%w: a vocabulary's words do not match their offsets", bundle.ErrCorrupt)
	}
	v := &Vocabulary{text: text, ends: ends}
	v.rehash()
	return v, nil
}

// Counter counts words in bounded memory. Its zero value is ready, and has no cap.
type Counter struct {
	// Cap is the most distinct words held. On reaching it the rarer half is forgotten, so the counts
	// become lower bounds; the same words in the same order always give the same result.
	Cap int

	words   Vocabulary
	tallies []tally
	row     int64
}

type tally struct{ count, rows, lastRow int64 }

// Add counts n more occurrences of word.
func (c *Counter) Add(word []byte, n int64) {
	if index := c.words.Add(word); index < len(c.tallies) {
		t := &c.tallies[index]
		if t.count += n; t.lastRow != c.row {
			t.rows, t.lastRow = t.rows+1, c.row
		}
		return
	}
	c.tallies = append(c.tallies, tally{n, 1, c.row})
	if c.Cap > 0 && len(c.tallies) > c.Cap {
		c.words, c.tallies = c.commonest(1, (c.Cap+1)/2)
	}
}

// EndRow says that the words that follow are another row's.
func (c *Counter) EndRow() { c.row++ }

// Vocabulary returns the words counted at least minCount times, and their counts: the commonest first,
// ties in byte order, and at most limit of them unless that is 0.
func (c *Counter) Vocabulary(minCount int64, limit int) (*Vocabulary, []int64) {
	words, tallies := c.commonest(minCount, limit)
	counts := make([]int64, len(tallies))
	for i, t := range tallies {
		counts[i] = t.count
	}
	return &words, counts
}

// ForgetRare forgets the counts of the words that fewer than minRows rows had.
func (c *Counter) ForgetRare(minRows int64) {
	for i, t := range c.tallies {
		if t.rows < minRows {
			c.tallies[i] = tally{lastRow: -1}
		}
	}
}

func (c *Counter) commonest(minCount int64, limit int) (kept Vocabulary, tallies []tally) {
	var order []int
	for index, t := range c.tallies {
		if t.count >= minCount {
			order = append(order, index)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		if x, y := c.tallies[a].count, c.tallies[b].count; x != y {
			return cmp.Compare(y, x)
		}
		return bytes.Compare(c.words.Word(a), c.words.Word(b))
	})
	if limit > 0 && len(order) > limit {
		order = order[:limit]
	}
	tallies = make([]tally, len(order))
	for _, index := range order {
		tallies[kept.Add(c.words.Word(index))] = c.tallies[index]
	}
	return kept, tallies
}
