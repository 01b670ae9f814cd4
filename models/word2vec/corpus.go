package word2vec

import (
	"cmp"
	"context"

	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// Corpus calls yield with each document, and returns the first error of yield or its own. Every call must give the
// same documents in the same order. A text need stay valid only until yield returns.
type Corpus func(yield func(text string) error) error

const (
	chunkSize      = 1 << 14 // entries in one unit of work
	boundary       = -1      // the entry between two documents
	maxCachedWords = 32 << 20
)

// encodedCorpus is a corpus as word numbers. One that is small enough is kept in memory after its first pass.
type encodedCorpus struct {
	source     Corpus
	vocabulary *tokenize.Vocabulary
	counts     []int64
	words      int64 // the sum of counts
	cacheLimit int64
	cache      [][]int32
}

func countWords(ctx context.Context, config Config, source Corpus, host fitting.Host) (*encodedCorpus, error) {
	counter := tokenize.Counter{Cap: max(4*config.MaxWords, 1<<20)}
	var splitter tokenize.Splitter
	var read, reported int64
	err := source(func(text string) error {
		for _, token := range splitter.Split(text, 0) {
			counter.Add(token.Text, 1)
			read++
		}
		counter.EndRow()
		if read-reported >= chunkSize {
			reported = read
			host.Report(fitting.Status{Done: read, Unit: "words counted"})
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	counter.ForgetRare(int64(cmp.Or(config.MinRows, defaultMinRows)))
	c := &encodedCorpus{source: source, cacheLimit: maxCachedWords}
	c.vocabulary, c.counts = counter.Vocabulary(int64(config.MinCount), config.MaxWords)
	for _, count := range c.counts {
		c.words += count
	}
	return c, nil
}

// chunks makes one pass. Its receiver may keep a chunk, and must not change it.
func (c *encodedCorpus) chunks(yield func(chunk []int32) error) error {
	if c.cache != nil {
		for _, chunk := range c.cache {
			if err := yield(chunk); err != nil {
				return err
			}
		}
		return nil
	}
	return c.encode(func(chunk []int32) error {
		if c.words <= c.cacheLimit {
			c.cache = append(c.cache, chunk)
		}
		return yield(chunk)
	})
}

func (c *encodedCorpus) encode(yield func(chunk []int32) error) error {
	var splitter tokenize.Splitter
	chunk := make([]int32, 0, chunkSize)
	err := c.source(func(text string) error {
		for _, token := range splitter.Split(text, 0) {
			if len(chunk) >= chunkSize-1 { // the last place is for a boundary
				if err := yield(chunk); err != nil {
					return err
				}
				chunk = make([]int32, 0, chunkSize)
			}
			if word := c.vocabulary.Index(token.Text); word >= 0 {
				chunk = append(chunk, int32(word))
			}
		}
		if len(chunk) > 0 && chunk[len(chunk)-1] != boundary {
			chunk = append(chunk, boundary)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return yield(chunk)
}
