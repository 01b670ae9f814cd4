package tokenize

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/models/bundle"
)

// Digest stands for a word in a model. The word cannot be read from it, though a guess can be confirmed.
// Stored models hold digests, so they must never change.
type Digest [shortWord]byte

// DigestOf returns a word's digest.
func DigestOf(word []byte) Digest {
	var hash [8]byte
	binary.LittleEndian.PutUint64(hash[:], xxhash.Sum64(word))
	return Digest(hash[:])
}

// Digests numbers words as a Vocabulary does, but does not hold them: a word that few rows have may be a secret or a
// name that the anonymizer missed.
type Digests struct{ digests Vocabulary }

// Digests returns the same words under the same indices.
func (v *Vocabulary) Digests() *Digests {
	d := new(Digests)
	for i := range v.Len() {
		// If two words ever share a digest, the second still keeps its index.
		for digest := DigestOf(v.Word(i)); d.Add(digest) != i; {
			digest = DigestOf(digest[:])
		}
	}
	return d
}

// Len returns the number of words.
func (d *Digests) Len() int { return d.digests.Len() }

// At returns the digest with the given index.
func (d *Digests) At(index int) Digest { return Digest(d.digests.Word(index)) }

// Index returns the index of word, or -1 if it is unknown.
func (d *Digests) Index(word []byte) int { return d.Find(DigestOf(word)) }

// Find returns the index of a digest, or -1 if it is unknown.
func (d *Digests) Find(digest Digest) int { return d.digests.Index(digest[:]) }

// Add returns the index of a digest, which it adds if it is new.
func (d *Digests) Add(digest Digest) int { return d.digests.Add(digest[:]) }

// Save stores the digests in b, which is usually a Sub of a model's bundle.
func (d *Digests) Save(b *bundle.Bundle) { bundle.PutTensor(b, "digests", d.digests.text) }

// LoadDigests reads what Save stored, or the Vocabulary that older models hold in its place.
func LoadDigests(b *bundle.Bundle) (*Digests, error) {
	if !b.Has("digests") {
		words, err := LoadVocabulary(b)
		if err != nil {
			return nil, err
		}
		return words.Digests(), nil
	}
	text, err := bundle.Tensor[uint8](b, "digests")
	if err != nil {
		return nil, err
	}
	if len(text)%shortWord != 0 {
		return nil, fmt.Errorf("%w: the digests of its words are cut short", bundle.ErrCorrupt)
	}
	d := &Digests{Vocabulary{text: text, ends: make([]uint32, len(text)/shortWord)}}
	for i := range d.digests.ends {
		d.digests.ends[i] = uint32((i + 1) * shortWord)
	}
	d.digests.rehash()
	return d, nil
}
