package tokenizer

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// charsmap is SentencePiece's compiled normalization rules: the size of a trie in bytes, the trie in the layout of darts-clone,
// and the replacements, each ended by a zero byte. Any content is safe to apply.
type charsmap []byte

const (
	maxClusterBytes     = 5   // a longer grapheme cluster is mapped character by character
	maxReplacementBytes = 128 // NFKC's longest has 33
)

func (c charsmap) valid() bool {
	return len(c) >= 4 && int64(binary.LittleEndian.Uint32(c)) <= int64(len(c)-4)
}

func (c charsmap) apply(out *aligned, text aligned) {
	for i := 0; i < len(text.bytes); {
		end := i + clusterLength(text.bytes[i:])
		if end-i <= maxClusterBytes && c.replace(out, text.slice(i, end)) {
			i = end
			continue
		}
		for start := i; i < end; {
			_, size := utf8.DecodeRune(text.bytes[i:end])
			if size == end-start || !c.replace(out, text.slice(i, i+size)) {
				for j := i; j < i+size; j++ {
					out.addByte(text.bytes[j], text.origins[j])
				}
			}
			i += size
		}
	}
}

func clusterLength(text []byte) int {
	if len(text) == 1 || text[0] != '\r' && text[0]|text[1] < utf8.RuneSelf {
		return 1
	}
	length, _, _ := graphemes.SplitFunc(text, true) // It has no errors at the end of the input.
	return max(length, 1)
}

// replace adds the replacement of old, if it has one. The characters are aligned in order, and any extra ones with the last.
func (c charsmap) replace(out *aligned, old aligned) bool {
	replacement, found := c.find(old.bytes)
	for i := 0; len(replacement) > 0; {
		r, size := utf8.DecodeRune(replacement)
		out.addRune(r, old.origins[i])
		replacement = replacement[size:]
		if _, size := utf8.DecodeRune(old.bytes[i:]); i+size < len(old.bytes) {
			i += size
		}
	}
	return found
}

// find returns the replacement of the shortest rule that begins key. SentencePiece takes the longest, but Hugging Face does not.
func (c charsmap) find(key []byte) ([]byte, bool) {
	size := uint64(binary.LittleEndian.Uint32(c))
	units, replacements := c[4:4+size], c[4+size:]
	unit := func(i uint32) uint32 {
		if uint64(i) >= size/4 {
			return 0
		}
		return binary.LittleEndian.Uint32(units[4*uint64(i):])
	}
	const isValue, hasValue, isFar = 1 << 31, 1 << 8, 1 << 9
	offset := func(u uint32) uint32 { return u >> 10 << (u & isFar >> 6) }

	position := offset(unit(0))
	for _, b := range key {
		position ^= uint32(b)
		u := unit(position)
		if b == 0 || u&(isValue|0xFF) != uint32(b) {
			break
		}
		position ^= offset(u)
		if u&hasValue != 0 {
			rest := replacements[min(int(unit(position)&^isValue), len(replacements)):]
			replacement, _, _ := bytes.Cut(rest[:min(len(rest), maxReplacementBytes)], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}
