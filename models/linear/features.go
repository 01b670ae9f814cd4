package linear

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/hashindex"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Caps that bound a fit's memory, however many rows there are.
const (
	maxCountedRows   = 1 << 20 // the features come from these first rows,
	maxCountedTokens = 1 << 23 // or from as many as have these tokens
	maxCountedWords  = 1 << 19
	maxCountedKeys   = 3 << 20
	maxFeatures      = 1<<19 - 2
	maxCells         = 1 << 28 // features times classes
)

// features numbers the keys that a model knows. Feature 0 is the bias.
type features struct {
	hashindex.Index
	idf []float32
}

// sample describes the rows from which the features come.
type sample struct {
	rows, tokens int
	classRows    []int
}

// featureCounter counts the features of the examples, in a first pass.
type featureCounter struct {
	sample
	words   tokenize.Counter
	index   hashindex.Index
	tallies []tally // one for each key of index
}

// tally is a document frequency: the number of rows that have a feature.
type tally struct {
	rows, lastRow int32
	loose         bool // A loose phrase that only one row has is of no use, and those are half of all keys.
}

func (t tally) isUseful() bool { return !t.loose || t.rows > 1 }

// countFeatures reads the first examples. It tells report how far it is, from 0 to 1.
func countFeatures(ctx context.Context, config Config, training family.Training, report func(share float64)) (*featureCounter, error) {
	c := &featureCounter{words: tokenize.Counter{Cap: maxCountedWords}}
	c.classRows = make([]int, len(training.Task.Classes))
	r := newReader(config)
	for example, err := range each(ctx, training.Examples) {
		if err != nil {
			return nil, err
		}
		c.add(&r, example)
		share := max(float64(c.rows)/float64(min(training.Examples.Len(), maxCountedRows)), float64(c.tokens)/maxCountedTokens)
		if report(min(share, 1)); share >= 1 {
			break
		}
	}
	words, rows := c.words.Vocabulary(1, 0)
	var grams []key
	for i, count := range rows {
		// A row is counted again for each of its words that has the n-gram.
		grams = config.charGrams(grams[:0], words.Word(i))
		for _, k := range grams {
			t := c.tally(k)
			t.rows = int32(min(int(t.rows)+int(count), c.rows))
		}
		c.trim()
	}
	return c, nil
}

func (c *featureCounter) add(r *reader, example family.Example) {
	r.read(example.Text)
	c.rows, c.tokens = c.rows+1, c.tokens+len(r.tokens)
	for _, label := range example.Labels {
		c.classRows[label]++
	}
	for i, word := range r.words {
		if c.count(word, false) {
			c.words.Add(r.tokens[i].Text, 1)
		}
	}
	r.touch(&c.index)
	for _, p := range r.phrases {
		c.count(p.key, p.loose)
	}
	for column, value := range example.Options {
		c.count(optionKey(column, value), false)
	}
	c.trim()
}

func (c *featureCounter) tally(k key) *tally {
	number, isNew := c.index.Add(k)
	if isNew {
		c.tallies = append(c.tallies, tally{})
	}
	return &c.tallies[number]
}

// count reports whether this is the first time that the current row has the key.
func (c *featureCounter) count(k key, loose bool) bool {
	t := c.tally(k)
	if t.lastRow == int32(c.rows) {
		return false
	}
	*t = tally{t.rows + 1, int32(c.rows), loose}
	return true
}

func (c *featureCounter) trim() {
	if len(c.tallies) > maxCountedKeys {
		c.index.Truncate(c.keepCommonest(maxCountedKeys / 2))
	}
}

// keepCommonest drops all but at most limit tallies, moves their keys to the front, and returns how many are left.
func (c *featureCounter) keepCommonest(limit int) int {
	keysWith := make([]int, c.rows+1)
	for _, t := range c.tallies {
		if t.isUseful() {
			keysWith[t.rows]++
		}
	}
	least, kept := int32(cutoff(keysWith, limit)), 0
	for i, t := range c.tallies {
		if t.rows >= least && t.isUseful() {
			c.tallies[kept], c.index.Keys[kept] = t, c.index.Keys[i]
			kept++
		}
	}
	c.tallies = c.tallies[:kept]
	return kept
}

// cutoff returns the lowest bin from which a histogram holds no more than limit.
func cutoff(histogram []int, limit int) int {
	for bin, count := range slices.Backward(histogram) {
		if limit -= count; limit < 0 {
			return bin + 1
		}
	}
	return 0
}

// inverseFrequency is the smoothed IDF, flattened a little: on short texts the common words matter too.
func inverseFrequency(rows, rowsWithFeature int) float32 {
	return float32(math.Pow(1+math.Log(float64(1+rows)/float64(1+rowsWithFeature)), 0.7))
}

// features ends the counting. It returns the commonest keys in falling order, so that the busiest weights share the
// processor's cache; those of equal count stay in the order of their first rows.
func (c *featureCounter) features(config Config) *features {
	type ranked struct{ rows, number int32 }
	ranking := make([]ranked, c.keepCommonest(min(maxFeatures, maxCells/max(1, len(c.classRows)))))
	for i, t := range c.tallies {
		ranking[i] = ranked{t.rows, int32(i)}
	}
	slices.SortFunc(ranking, func(a, b ranked) int { return cmp.Or(int(b.rows-a.rows), int(a.number-b.number)) })
	keys, idf := make([]key, 1, 1+len(ranking)), slices.Repeat([]float32{1}, 1+len(ranking))
	for i, r := range ranking {
		keys = append(keys, c.index.Keys[r.number])
		if i > 0 && r.rows == ranking[i-1].rows {
			idf[i+1] = idf[i]
		} else if !config.Presence {
			idf[i+1] = inverseFrequency(c.rows, int(r.rows))
		}
	}
	return &features{hashindex.New(keys), idf}
}
