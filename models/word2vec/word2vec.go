// Package word2vec learns word vectors from a stream of documents.
//
// It is skip-gram and CBOW with negative sampling and subsampling (Mikolov et al. 2013, "Distributed Representations
// of Words and Phrases and their Compositionality"). As in Ji et al. 2016, "Parallelizing Word2Vec in Shared and
// Distributed Memory", the neighbours of a word share its noise words, whose vectors then stay in the cache. Unlike
// them we still update after each neighbour, and unlike the authors' program we keep a noise word that happens to
// be the true one, as the paper's objective does.
package word2vec

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/vectors"
)

// finalRateShare is the share of the learning rate that is left at the end.
const finalRateShare = 0.004

// Train returns a vector for each word that occurs at least config.MinCount times, in config.MinRows documents:
// possibly for none. It reads corpus twice, or once more than there are epochs if it has over 32 million words.
func Train(ctx context.Context, config Config, corpus Corpus, host fitting.Host) (*vectors.Table, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	encoded, err := countWords(ctx, config, corpus, host)
	if err != nil {
		return nil, err
	}
	return train(ctx, config, encoded, host)
}

func train(ctx context.Context, config Config, corpus *encodedCorpus, host fitting.Host) (*vectors.Table, error) {
	if corpus.words == 0 {
		return &vectors.Table{Dim: config.Dim}, nil
	}
	t := &training{model: newModel(config, corpus), corpus: corpus, host: host}
	if err := t.restore(); err != nil {
		return nil, fmt.Errorf("resuming word2vec: %w", err)
	}
	err := t.run(ctx)
	t.running.Wait()
	t.panics.Raise()
	if err != nil {
		return nil, err
	}
	return t.table()
}

// position is the next chunk to train on. A chunk's random numbers and learning rate follow from it alone.
type position struct {
	Epoch int   `json:"epoch"`
	Chunk int   `json:"chunk"`
	Words int64 `json:"words"` // trained on so far, in all epochs
}

// training hands chunks to learners.
type training struct {
	*model
	corpus *encodedCorpus
	host   fitting.Host
	next   position

	running  sync.WaitGroup
	panics   fitting.Relay
	idle     chan *learner
	learners int
}

func (t *training) run(ctx context.Context) error {
	for t.next.Epoch < t.config.Epochs {
		skip := t.next.Chunk
		err := t.corpus.chunks(func(chunk []int32) error {
			if skip--; skip < 0 && ctx.Err() == nil {
				return t.step(chunk)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		t.next.Epoch, t.next.Chunk = t.next.Epoch+1, 0
	}
	return nil
}

func (t *training) step(chunk []int32) error {
	total := t.corpus.words * int64(t.config.Epochs)
	random := newRandom(t.config.Seed, uint64(t.next.Epoch+1)<<40|uint64(t.next.Chunk))
	rate := float32(t.config.LearningRate * max(1-float64(t.next.Words)/float64(total), finalRateShare))
	l := t.idleLearner()
	t.panics.Raise()
	learn := func() {
		t.panics.Do(func() { l.learn(chunk, rate, random) })
		t.idle <- l
	}
	if t.learners == 1 {
		learn()
	} else {
		t.running.Go(learn)
	}

	t.next.Chunk++
	for _, word := range chunk {
		if word != boundary {
			t.next.Words++
		}
	}
	done := min(t.next.Words, total)
	t.host.Report(fitting.Status{Done: done, Total: total, Unit: "words", Epoch: t.next.Epoch + 1, Epochs: t.config.Epochs})
	if t.host.CheckpointDue() {
		return t.checkpoint()
	}
	return nil
}

// idleLearner waits for a learner, of which there are as many as the host now has threads.
func (t *training) idleLearner() *learner {
	wanted := t.host.Threads()
	if t.config.Deterministic {
		wanted = 1
	}
	if wanted != t.learners {
		t.running.Wait()
		t.learners, t.idle = wanted, make(chan *learner, wanted)
		for range wanted {
			t.idle <- newLearner(t.model)
		}
	}
	return <-t.idle
}

func (t *training) checkpoint() error {
	t.running.Wait()
	t.panics.Raise()
	state := bundle.New()
	bundle.PutTensor(state, "input", t.input.Data)
	bundle.PutTensor(state, "output", t.output.Data)
	if err := bundle.PutJSON(state, "position", t.next); err != nil {
		return err
	}
	return t.host.Checkpoint(state)
}

func (t *training) restore() (err error) {
	state := t.host.Restore()
	if state == nil {
		return nil
	}
	for name, weights := range map[string][]float32{"input": t.input.Data, "output": t.output.Data} {
		saved, err := bundle.Tensor[float32](state, name, len(weights))
		if err != nil {
			return err
		}
		copy(weights, saved)
	}
	t.next, err = bundle.JSON[position](state, "position")
	return err
}

// table packs the input vectors together, in place.
func (t *training) table() (*vectors.Table, error) {
	words, dim := t.corpus.vocabulary.Len(), t.config.Dim
	table := &vectors.Table{Words: make([]string, words), Dim: dim, Values: t.input.Data[:words*dim]}
	for i := range words {
		table.Words[i] = string(t.corpus.vocabulary.Word(i))
		copy(table.Row(i), t.input.Row(i))
	}
	for _, value := range table.Values {
		if !(math.Abs(float64(value)) < 1e6) {
			return nil, usererr.New("word2vec diverged at a learning_rate of %g", t.config.LearningRate).Then("lower it")
		}
	}
	return table, nil
}
