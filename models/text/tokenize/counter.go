package tokenize

import (
	"bytes"
	"cmp"
	"slices"
)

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
