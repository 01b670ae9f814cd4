package tokenize

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

// Digest stands for a word in a model. The word cannot be read from it, though a guess can be confirmed.
// It is the low seven bytes of the word's XXH64, moved up by one. Stored models hold digests, so they must never change.
type Digest uint64

const digestSize = 7 // bytes

// DigestOf returns a word's digest.
func DigestOf(word []byte) Digest { return Digest(xxhash.Sum64(word) << 8) }

func (d Digest) appendTo(stored []byte) []byte {
	return binary.LittleEndian.AppendUint64(stored, uint64(d)>>8)[:len(stored)+digestSize]
}

// Digests numbers words as a Vocabulary does, but does not hold them: a word that few rows have may be a secret or a
// name that the anonymizer missed.
type Digests struct{ index hashindex.Index }

// Digests returns the same words under the same indices.
func (v *Vocabulary) Digests() *Digests {
	d := new(Digests)
	for i := range v.Len() {
		d.addNext(v.Word(i))
	}
	return d
}

// addNext gives a word the next index, even if it shares its digest with another.
func (d *Digests) addNext(word []byte) {
	for next, digest := d.Len(), DigestOf(word); d.Add(digest) != next; {
		digest = DigestOf(digest.appendTo(nil))
	}
}

// Len returns the number of words.
func (d *Digests) Len() int { return len(d.index.Keys) }

// At returns the digest with the given index.
func (d *Digests) At(index int) Digest { return Digest(d.index.Keys[index]) }

// Index returns the index of word, or -1 if it is unknown.
func (d *Digests) Index(word []byte) int { return d.Find(DigestOf(word)) }

// Find returns the index of a digest, or -1 if it is unknown.
func (d *Digests) Find(digest Digest) int { return int(d.index.Find(uint64(digest))) }

// Add returns the index of a digest, which it adds if it is new.
func (d *Digests) Add(digest Digest) int {
	index, _ := d.index.Add(uint64(digest))
	return int(index)
}

// Save stores the digests in b, which is usually a Sub of a model's bundle.
func (d *Digests) Save(b *bundle.Bundle) {
	var stored []byte
	for i := range d.Len() {
		stored = d.At(i).appendTo(stored)
	}
	bundle.PutTensor(b, "digests", stored)
}

// LoadDigests reads what Save stored, or the plain words that older models hold in its place.
func LoadDigests(b *bundle.Bundle) (*Digests, error) {
	if !b.Has("digests") {
		return loadPlainWords(b)
	}
	stored, err := bundle.Tensor[uint8](b, "digests")
	if err != nil {
		return nil, err
	}
	if len(stored)%digestSize != 0 {
		return nil, fmt.Errorf("%w: the digests of its words are cut short", bundle.ErrCorrupt)
	}
	keys := make([]uint64, len(stored)/digestSize)
	for i := range keys {
		var digest [8]byte
		copy(digest[1:], stored[i*digestSize:])
		keys[i] = binary.LittleEndian.Uint64(digest[:])
	}
	return &Digests{hashindex.New(keys)}, nil
}

func loadPlainWords(b *bundle.Bundle) (*Digests, error) {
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
	return (&Vocabulary{text: text, ends: ends}).Digests(), nil
}
