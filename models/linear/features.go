package linear

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/tokenize"
)

// Caps that bound a fit's memory, however many rows there are.
const (
	maxCountedRows  = 1 << 20 // the features come from these first rows
	maxCountedWords = 1 << 19
	maxCountedKeys  = 1 << 22
	maxFeatures     = 1 << 19
	maxCells        = 1 << 28 // features times classes
)

// features numbers the keys that a model knows. Feature 0 is the bias.
type features struct {
	keys  []key
	idf   []float32
	index map[key]int32
}

func newFeatures(keys []key, idf []float32) *features {
	f := &features{keys: keys, idf: idf, index: make(map[key]int32, len(keys))}
	for i := 1; i < len(keys); i++ {
		f.index[keys[i]] = int32(i)
	}
	return f
}

// census is what a first reading learns of the examples.
type census struct {
	rows, tokens int
	classRows    []int
	words        tokenize.Counter
	keys         map[key]tally
}

// tally counts the rows that have a feature.
type tally struct{ rows, lastRow int32 }

func takeCensus(ctx context.Context, config Config, training family.Training) (*census, error) {
	c := &census{classRows: make([]int, len(training.Task.Classes)), words: tokenize.Counter{Cap: maxCountedWords}, keys: map[key]tally{}}
	r := newReader(config)
	for example, err := range each(ctx, training.Examples) {
		if err != nil {
			return nil, err
		}
		if c.add(&r, example); c.rows == maxCountedRows {
			break
		}
		training.Host.Report(fitting.Status{Done: int64(c.rows), Total: int64(min(training.Examples.Len(), maxCountedRows)), Unit: "rows"})
	}
	words, rows := c.words.Vocabulary(1, 0)
	var grams []key
	for i, count := range rows {
		// A row is counted again for each of its words that has the n-gram.
		grams = config.charGrams(grams[:0], words.Word(i))
		for _, k := range grams {
			c.keys[k] = tally{rows: int32(min(int(c.keys[k].rows)+int(count), c.rows))}
		}
		c.trim()
	}
	return c, nil
}

func (c *census) add(r *reader, example family.Example) {
	r.read(example.Text)
	c.rows, c.tokens = c.rows+1, c.tokens+len(r.tokens)
	for _, label := range example.Labels {
		c.classRows[label]++
	}
	for i, word := range r.words {
		if c.count(word) {
			c.words.Add(r.tokens[i].Text, 1)
		}
	}
	for _, p := range r.phrases {
		c.count(p.key)
	}
	for column, value := range example.Options {
		c.count(optionKey(column, value))
	}
	c.trim()
}

// count reports whether this is the first time that the current row has the key.
func (c *census) count(k key) bool {
	t := c.keys[k]
	if t.lastRow == int32(c.rows) {
		return false
	}
	c.keys[k] = tally{t.rows + 1, int32(c.rows)}
	return true
}

func (c *census) trim() {
	if len(c.keys) > maxCountedKeys {
		least := c.leastRows(maxCountedKeys / 2)
		maps.DeleteFunc(c.keys, func(_ key, t tally) bool { return t.rows < least })
	}
}

// leastRows returns the smallest count of rows that no more than limit keys reach.
func (c *census) leastRows(limit int) int32 {
	keysWith := make([]int, c.rows+1)
	for _, t := range c.keys {
		keysWith[t.rows]++
	}
	return int32(max(1, cutoff(keysWith, limit)))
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
	return float32(math.Pow(1+math.Log(float64(1+rows)/float64(1+rowsWithFeature)), 0.8))
}

// features returns the commonest keys, in falling order so that the busiest weights share the processor's cache.
func (c *census) features(config Config) *features {
	least := c.leastRows(min(maxFeatures, maxCells/max(1, len(c.classRows))))
	byRows := map[int32][]key{}
	for k, t := range c.keys {
		if t.rows >= least {
			byRows[t.rows] = append(byRows[t.rows], k)
		}
	}
	keys, idf := []key{0}, []float32{1}
	for _, rows := range slices.Backward(slices.Sorted(maps.Keys(byRows))) {
		weight := inverseFrequency(c.rows, int(rows))
		if config.Presence {
			weight = 1
		}
		slices.Sort(byRows[rows])
		for _, k := range byRows[rows] {
			keys, idf = append(keys, k), append(idf, weight)
		}
	}
	return newFeatures(keys, idf)
}
