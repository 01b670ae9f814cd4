// Package lexicon says what a word can be: an ordinary word, a name or a place.
package lexicon

// Class is the set of lists that hold a word.
type Class uint8

// Seed is the hash of the empty word.
const Seed uint64 = 14695981039346656037

// Mix extends the hash of a word by one lower-case letter (FNV-1a over code points).
func Mix(hash uint64, r rune) uint64 { return (hash ^ uint64(r)) * 1099511628211 }
