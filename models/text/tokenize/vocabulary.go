package tokenize

import (
	"bytes"
	"hash/maphash"

	"github.com/sluiceml/sluice/models/text/hashindex"
)

// Vocabulary numbers distinct words from 0, in the order of their adding. Its zero value is empty and ready.
// Goroutines may share it once nothing more is added. It holds no pointer per word, so it costs the collector nothing.
type Vocabulary struct {
	text  []byte   // the words, end to end
	ends  []uint32 // where each word ends in text
	index hashindex.Index
}

// The seed places words in the index, and has no bearing on their numbers.
var seed = maphash.MakeSeed()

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
	index, _ := v.find(word)
	return index
}

// Add returns the index of word, which it copies in if it is new.
func (v *Vocabulary) Add(word []byte) int {
	index, key := v.find(word)
	if index >= 0 {
		return index
	}
	v.index.Add(key)
	v.text = append(v.text, word...)
	v.ends = append(v.ends, uint32(len(v.text)))
	return len(v.ends) - 1
}

// Reset forgets every word, and keeps the memory.
func (v *Vocabulary) Reset() {
	v.text, v.ends = v.text[:0], v.ends[:0]
	v.index.Truncate(0)
}

// find returns the index of word, or else -1 and a free key for it. A word whose hash is taken gets the hash of that.
func (v *Vocabulary) find(word []byte) (index int, key uint64) {
	for key = maphash.Bytes(seed, word); ; key = maphash.Comparable(seed, key) {
		if index = int(v.index.Find(key)); index < 0 || bytes.Equal(v.Word(index), word) {
			return index, key
		}
	}
}
