package tagger

import (
	"slices"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

const (
	longestWord = 8 // characters
	places      = 11
)

// step is the last word on the likeliest way to a place in a run of characters.
type step struct {
	cost, length int
	entry        lexicon.Entry
}

// segment cuts a run of characters into the likeliest words by their frequencies, and gives each character its word's
// entry and its place in it.
func (r *Reader) segment(run []Token) {
	r.steps = append(r.steps[:0], make([]step, len(run)+1)...)
	// Most look-ups are of one or two characters. In a loop of their own, they wait for memory together.
	for i := range run {
		r.touched += r.Words.Touch(run[i].Hash) + r.Words.Touch(lexicon.Mix(run[max(i-1, 0)].Hash, run[i].char))
	}
	for first := range run {
		hash, surname := lexicon.Seed, false
		for length := 1; length <= min(longestWord, len(run)-first); length++ {
			hash = lexicon.Mix(hash, run[first+length-1].char)
			entry := r.Words.Lookup(hash)
			frequency := entry.Get(lexicon.Frequency)
			if length == 2 {
				surname = entry&lexicon.Surname != 0 && entry.IsName()
			} else if surname && frequency == 1 && !entry.IsName() {
				frequency = 0 // What starts with 欧阳 is a name, whatever little is known of it.
			}
			cost, best := r.steps[first].cost+14-frequency, &r.steps[first+length] // about twice the negative logarithm
			if (frequency > 0 || length == 1) && (best.length == 0 || cost < best.cost) {
				*best = step{cost, length, entry}
			}
			if entry&lexicon.Prefix == 0 {
				break
			}
		}
	}
	for end := len(run); end > 0; end -= r.steps[end].length {
		word := r.steps[end]
		for i := range word.length {
			t := &run[end-word.length+i]
			t.Entry, t.place = word.entry, placeInWord(i, word.length)
		}
	}
}

var firstPlaces = []uint8{1, 2, 4, 7}

// placeInWord numbers, from 1, the first, inner and last characters of words of up to four characters and more.
func placeInWord(i, length int) uint8 {
	first := firstPlaces[min(length, 4)-1]
	if i == length-1 {
		return first + uint8(min(length, 4)-1)
	}
	return first + uint8(min(i, 2))
}

func (t *Token) startsWord() bool { return slices.Contains(firstPlaces, t.place) }
