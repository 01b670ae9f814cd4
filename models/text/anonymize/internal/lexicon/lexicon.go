// Package lexicon says how a word is used: in which language, how often, and whether as a person's name.
//
// Its table is built by ../build/run.sh from the sources in ../NOTICE, and is used where it lies in the binary, so there
// is nothing to load. It holds digests, not words: about one unknown word in a thousand is taken for a known one.
package lexicon

import _ "embed" // for the table

// Entry is what is known of a word, in the low EntryBits bits. It is 0 for an unknown word.
type Entry uint32

// The flags of an entry.
const (
	Given   Entry = 1 << iota // listed as a given name
	Surname                   // listed as a family name
	Place                     // listed as a town or country
	Prefix                    // starts a longer word, in a script without spaces
)

// Field is where an entry holds a small number, which is 0 if it is unknown.
type Field struct{ Shift, Size Entry }

// The fields of an entry.
var (
	Frequency = Field{4, 8}   // from 1, less than once in two million words, to 7, more than once in a thousand
	Personal  = Field{7, 8}   // from 1 to 7: how surely it is a name when it has a capital
	Capitals  = Field{10, 4}  // from 1 to 3: how often it has one
	Language  = Field{12, 64} // of the fields above
)

// Get returns the value of a field.
func (e Entry) Get(f Field) int { return int(e >> f.Shift & (f.Size - 1)) }

// IsName reports whether the word is mostly used as a person's name.
func (e Entry) IsName() bool { return e.Get(Personal) >= 5 && e.Get(Capitals) != 1 }

// IsOrdinary reports whether the word is an everyday one in some language.
func (e Entry) IsOrdinary() bool { return e.Get(Frequency) >= 2 && !e.IsName() }

// The layout of table.bin: Slots little-endian uint32s, each a word's check bits above its Entry, placed by linear
// probing; then Features signed bytes, the weights of a logistic regression in units of 1/WeightScale.
const (
	Slots       = 1_400_000
	EntryBits   = 18
	Features    = 1 << 17
	WeightScale = 32
)

// Table is a lexicon in the layout above.
type Table string

//go:embed table.bin
var embedded string

// Words returns the lexicon that was built into the program.
func Words() Table { return Table(embedded) }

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

// In returns the hash under which a word's use in one language is kept, unless that is where it is commonest.
func In(hash uint64, language int) uint64 { return Mix(hash, rune(-language)) }

func spread(hash uint64) uint64 { return (hash ^ hash>>32) * 0x9e3779b97f4a7c15 }

// Locate returns the slot at which the search for a word starts, and its check bits.
func Locate(hash uint64) (slot int, check uint32) {
	hash = spread(hash)
	return int(hash >> 32 * Slots >> 32), uint32(hash) >> EntryBits << EntryBits
}

// Touch brings a word's slot into the cache. The caller must keep the result, or the compiler drops the read.
func (t Table) Touch(hash uint64) byte {
	slot, _ := Locate(hash)
	return t[4*slot]
}

// Lookup returns the entry of the word with the given hash, for the language in which it is commonest.
func (t Table) Lookup(hash uint64) Entry {
	for slot, check := Locate(hash); ; slot = (slot + 1) % Slots {
		b := t[4*slot : 4*slot+4]
		stored := uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
		if stored == 0 || (stored^check)>>EntryBits == 0 {
			return Entry(stored & (1<<EntryBits - 1))
		}
	}
}

// EachFeature calls use with the index of each run of three to five letters in word, counting its two ends as letters.
// It ignores case in the Latin, Greek and Cyrillic alphabets, but for some accented letters.
func EachFeature(word string, use func(feature int)) {
	var recent uint64 = '^' // the last five letters, 12 bits each
	add := func(r rune) {
		recent = recent<<12 | uint64(r&0xFFF)
		use(int(spread(recent<<28|3) >> 47))
		use(int(spread(recent<<16|4) >> 47))
		use(int(spread(recent<<4|5) >> 47))
	}
	for _, r := range word {
		if r >= 'А' && r <= 'Я' || r >= 'Α' && r <= 'Ω' || r < 0x100 && r&0x20 == 0 {
			r += 0x20
		}
		add(r)
	}
	add('$')
}

// NameOdds is the log of the odds, by spelling alone, that word is a person's name.
func (t Table) NameOdds(word string) float32 {
	sum := 0
	EachFeature(word, func(feature int) { sum += int(int8(t[4*Slots+feature])) })
	return float32(sum) / WeightScale
}
