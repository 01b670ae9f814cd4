package word2vec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/vectors"
)

func corpusOf(documents ...string) Corpus {
	return func(yield func(string) error) error {
		for _, document := range documents {
			if err := yield(document); err != nil {
				return err
			}
		}
		return nil
	}
}

// topics returns documents that each keep to one of 20 topics. A word's first letter names its topic.
func topics() Corpus {
	random := rand.New(rand.NewPCG(1, 2))
	documents := make([]string, 4000)
	for i := range documents {
		topic := 'a' + random.IntN(20)
		for range 12 {
			documents[i] += fmt.Sprintf("%c%d ", topic, random.IntN(10))
		}
	}
	return corpusOf(documents...)
}

func smallConfig() Config {
	config := Default()
	config.Dim, config.Epochs, config.Deterministic = 20, 3, true
	return config
}

func mustTrain(t *testing.T, config Config, corpus Corpus, host fitting.Host) *vectors.Table {
	t.Helper()
	table, err := Train(t.Context(), config, corpus, host)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestNeighboursShareATopic(t *testing.T) {
	for _, model := range []string{SkipGram, CBOW} {
		for _, negatives := range []int{3, 5, 13} {
			config := smallConfig()
			config.Model, config.Negatives, config.Epochs, config.Deterministic = model, negatives, 10, false
			table := mustTrain(t, config, topics(), fitting.Cores(2))
			if len(table.Words) != 200 {
				t.Fatalf("%d words", len(table.Words))
			}
			for i, word := range table.Words {
				if nearest := table.Nearest(i, 1)[0].Word; nearest[0] != word[0] {
					t.Fatalf("%s, %d negatives: %s is nearest to %s", model, negatives, nearest, word)
				}
			}
		}
	}
}

var errKilled = errors.New("killed")

// dyingHost fails just after each checkpoint.
type dyingHost struct {
	fitting.Cores
	saved []byte
}

func (h *dyingHost) CheckpointDue() bool { return true }

func (h *dyingHost) Checkpoint(state *bundle.Bundle) error {
	var file bytes.Buffer
	err := state.Write(&file)
	h.saved = file.Bytes()
	return errors.Join(err, errKilled)
}

func (h *dyingHost) Restore() *bundle.Bundle {
	if h.saved == nil {
		return nil
	}
	state, err := bundle.Read(bytes.NewReader(h.saved), int64(len(h.saved)))
	if err != nil {
		panic(err)
	}
	return state
}

func TestResultDependsOnlyOnCorpusAndConfig(t *testing.T) {
	config, corpus := smallConfig(), topics()
	want := mustTrain(t, config, corpus, fitting.Cores(1))

	host, attempts := &dyingHost{Cores: 3}, 0
	resumed, err := Train(t.Context(), config, corpus, host)
	for ; errors.Is(err, errKilled); attempts++ {
		resumed, err = Train(t.Context(), config, corpus, host)
	}
	if err != nil || attempts < 2*config.Epochs || !slices.Equal(resumed.Values, want.Values) {
		t.Errorf("differs after %d interruptions on three cores: %v", attempts, err)
	}

	encoded, err := countWords(t.Context(), config, corpus, fitting.Cores(1))
	if err != nil {
		t.Fatal(err)
	}
	encoded.cacheLimit = 0
	streamed, err := train(t.Context(), config, encoded, fitting.Cores(1))
	if err != nil || encoded.cache != nil || !slices.Equal(streamed.Values, want.Values) {
		t.Errorf("differs when streamed: %v", err)
	}

	config.Seed++
	if slices.Equal(mustTrain(t, config, corpus, fitting.Cores(1)).Values, want.Values) {
		t.Error("the seed changes nothing")
	}
}

func TestOddCorpora(t *testing.T) {
	for document, words := range map[string]int{"": 0, "too rare": 0, "a a a a a": 1, strings.Repeat("one long line ", chunkSize): 3} {
		if table := mustTrain(t, smallConfig(), corpusOf("", document, document, document), fitting.Cores(1)); len(table.Words) != words {
			t.Errorf("%.20q gives %d words, want %d", document, len(table.Words), words)
		}
	}
}

func TestAWordOfTwoRowsGetsNoVector(t *testing.T) {
	repeated := strings.Repeat("plumvortex refund ", 20)
	config, corpus := smallConfig(), corpusOf(repeated, repeated, "refund")
	if words := mustTrain(t, config, corpus, fitting.Cores(1)).Words; !slices.Equal(words, []string{"refund"}) {
		t.Error(words)
	}
	config.MinRows = 1
	if words := mustTrain(t, config, corpus, fitting.Cores(1)).Words; len(words) != 2 {
		t.Error(words)
	}
}

func TestStopsOnBadSettingsOrCancellation(t *testing.T) {
	config := smallConfig()
	config.Window = 0
	if _, err := Train(t.Context(), config, topics(), fitting.Cores(1)); !usererr.Is(err) || !strings.Contains(err.Error(), "window") {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, smallConfig(), topics(), fitting.Cores(1)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestNoiseFollowsTheSmoothedCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := rapid.SliceOfN(rapid.Int64Range(1, 1e6), 1, 12).Draw(t, "counts")
		const draws = 20_000
		table, random, drawn, total := newNoise(counts), newRandom(1, 1), make([]float64, len(counts)), 0.0
		for range draws {
			drawn[table.draw(random.next())]++
		}
		for _, count := range counts {
			total += math.Pow(float64(count), 0.75)
		}
		for word, count := range counts {
			if got, want := drawn[word]/draws, math.Pow(float64(count), 0.75)/total; math.Abs(got-want) > 0.025 {
				t.Fatalf("word %d has a share of %v, want %v", word, got, want)
			}
		}
	})
}
