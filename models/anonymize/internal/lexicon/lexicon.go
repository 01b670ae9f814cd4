// Package lexicon says what a word can be: an ordinary word, a name or a place.
//
// Its table is built from public word lists and vectors (see NOTICE) by build/run.sh, and is used where it lies in the binary,
// so there is nothing to load. It holds digests, not words: about one unknown word in 100,000 is taken for a
// known one.
package lexicon

import _ "embed"

// Class is the set of lists that hold a word.
type Class uint16

// The lists.
const (
	Basic         Class = 1 << iota // among the 12,000 commonest English words
	Common                          // another everyday English word
	Rare                            // another word of a large English dictionary
	Foreign                         // a word of another language
	Given                           // a given name somewhere
	CommonGiven                     // a frequent one in the United States
	Surname                         // a family name somewhere
	CommonSurname                   // a frequent one in the United States
	Place                           // a country, region or city; two words are joined by a space
	Proper                          // capitalized in an English dictionary: a brand, a people, a place, someone famous
	Personal                        // used in running text as people's names are
	VeryPersonal                    // beyond much doubt; such a word is Personal too
	Impersonal                      // used as other words are
)

// The layout of table.bin: Slots little-endian uint32s, each a word's check bits above its Class, placed by linear
// probing; then Features signed bytes, the weights of a logistic regression in units of 1/WeightScale.
const (
	Slots       = 1 << 19
	Features    = 1 << 16
	WeightScale = 32
	classMask   = 1<<13 - 1
)

//go:embed table.bin
var table string

// Seed is the hash of the empty word.
const Seed uint64 = 14695981039346656037

// Mix extends the hash of a word by one lower-case letter (FNV-1a over code points).
func Mix(hash uint64, r rune) uint64 { return (hash ^ uint64(r)) * 1099511628211 }

// Hash returns the hash of a word in lower case.
func Hash(word string) uint64 {
	hash := Seed
	for _, r := range word {
		hash = Mix(hash, r)
	}
	return hash
}

func spread(hash uint64) uint64 { return (hash ^ hash>>32) * 0x9e3779b97f4a7c15 }

// Locate returns the slot at which the search for a word starts, and its check bits.
func Locate(hash uint64) (slot int, check uint32) {
	hash = spread(hash)
	return int(hash>>45) % Slots, uint32(hash>>13) &^ classMask
}

// Lookup returns the class of the word with the given hash, or 0.
func Lookup(hash uint64) Class {
	for slot, check := Locate(hash); ; slot = (slot + 1) % Slots {
		b := table[4*slot : 4*slot+4]
		entry := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		if entry == 0 || entry&^classMask == check {
			return Class(entry & classMask)
		}
	}
}

// EachFeature calls use with the index of each run of two to four letters in word, counting its two ends as letters.
// Only the case of ASCII letters is ignored, which is where most of the evidence is.
func EachFeature(word string, use func(feature int)) {
	var recent uint64 = '^' // the last four letters, 16 bits each
	add := func(r rune) {
		recent = recent<<16 | uint64(uint16(r))
		use(int(spread(recent<<32|2) >> 48))
		use(int(spread(recent<<16|3) >> 48))
		use(int(spread(recent) >> 48))
	}
	for _, r := range word {
		add(r | 0x20)
	}
	add('$')
}

// NameOdds is the log of the odds, by spelling alone, that word is a person's name rather than an English word, a
// misspelling or a product name made of words.
func NameOdds(word string) float32 {
	sum := 0
	EachFeature(word, func(feature int) { sum += int(int8(table[4*Slots+feature])) })
	return float32(sum) / WeightScale
}
