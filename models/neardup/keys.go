// Package neardup finds texts that are near-duplicates of each other, such as a message and its follow-ups.
//
// Two texts are linked if one is the other with a few words added at its ends, or if they share a key. A short text's
// keys each keep only the initials of one part of it, so that a typo or another
// number leaves a key whole. A long text's are pairs of its least shingles (Broder, "On the resemblance and containment
// of documents", 1997). We depart from that in ignoring what many texts share: it is a template or a footer, which new
// rows will share too.
//
// Every function takes text from tokenize.Normalize. Stored models hold the keys, so they must never change.
package neardup

import (
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	shingleWords = 8  // a run of so many words seldom recurs by chance
	tinyWords    = 6  // in a text with fewer, one changed word is a change of subject
	shortWords   = 20 // up to here a text has too few shingles to sample
	parts        = 4  // of a short text; also the number of a long text's shingles that are kept

	mostAdded  = 12 // words at each end of a text that holds another
	leastShare = 4  // the text that it holds is at least one word in so many of it
)

// words gives the runs of a text's words. It is scratch space for one goroutine.
type words struct {
	text   string
	starts []int // of each word, and where one more would start
}

func (w *words) read(text string) {
	w.text, w.starts = text, append(w.starts[:0], 0)
	for i := range len(text) {
		if text[i] == ' ' {
			w.starts = append(w.starts, i+1)
		}
	}
	w.starts = append(w.starts, len(text)+1)
}

func (w *words) count() int { return len(w.starts) - 1 }

// run returns the words from one position up to another.
func (w *words) run(from, to int) string {
	if from == to {
		return ""
	}
	return w.text[w.starts[from] : w.starts[to]-1]
}

// appendKeys appends the hash of the whole text, and then the keys that near-duplicates are likely to share.
func (w *words) appendKeys(keys []uint64) []uint64 {
	keys = append(keys, xxh3.HashString(w.text))
	n := w.count()
	switch {
	case n < tinyWords:
		return keys
	case n > shortWords:
		return w.appendLeastShingles(keys)
	}
	for part := range parts {
		from, to := part*n/parts, (part+1)*n/parts
		seed := xxh3.HashStringSeed(w.run(0, from), uint64(n))
		for _, start := range w.starts[from:to] {
			seed = seed*31 + uint64(max(w.text[start], '9')) // All digits count alike.
		}
		keys = append(keys, xxh3.HashStringSeed(w.run(to, n), seed))
	}
	return keys
}

// ends returns the keys of a text's first and last words, or false if it is too short or too long to need them. Words added at
// one end may change how the words near them are anonymized, but leave the other end alone. So a shared end links two texts only
// if the rest of one of them has a placeholder, which is what masked reports.
func (w *words) ends() (keys [2]uint64, masked [2]bool, ok bool) {
	n := w.count()
	if n <= shingleWords || n > searchedWords {
		return keys, masked, false
	}
	keys = [2]uint64{xxh3.HashStringSeed(w.run(0, shingleWords), 2), xxh3.HashStringSeed(w.run(n-shingleWords, n), 3)}
	return keys, [2]bool{strings.Contains(w.run(shingleWords, n), "<"), strings.Contains(w.run(0, n-shingleWords), "<")}, true
}

func (w *words) appendLeastShingles(keys []uint64) []uint64 {
	least := make([]uint64, 0, parts+1)
	for from := 0; from+shingleWords <= w.count(); from++ {
		hash := xxh3.HashStringSeed(w.run(from, from+shingleWords), 1)
		if at, found := slices.BinarySearch(least, hash); !found && at < parts {
			least = slices.Insert(least, at, hash)
			least = least[:min(len(least), parts)]
		}
	}
	for _, pair := range [parts][2]int{{0, 1}, {0, 2}, {1, 2}, {2, 3}} {
		if pair[1] < len(least) {
			keys = append(keys, xxh3.HashStringSeed("pair", least[pair[0]]+3*least[pair[1]]))
		}
	}
	return keys
}

// inner yields the bounds of the runs that are this text with words taken from its ends, the longest first.
func (w *words) inner() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		n := w.count()
		for added := 1; added <= 2*mostAdded && (n-added)*leastShare >= n; added++ {
			for from := max(added-mostAdded, 0); from <= min(added, mostAdded); from++ {
				if !yield(from, from+n-added) {
					return
				}
			}
		}
	}
}

// additions returns the hashes of the words before and after a run. Each is 0 if there are none, or if the run is so
// long that it is a copy whatever was added. A short run lies inside other texts by chance, so it counts only if
// what was added is a stock phrase, such as "RE".
func (w *words) additions(from, to int) (hashes [2]uint32) {
	for i, added := range [2]string{w.run(0, from), w.run(to, w.count())} {
		if added != "" && to-from < shingleWords {
			hashes[i] = uint32(xxh3.HashString(added)) | 1
		}
	}
	return hashes
}
