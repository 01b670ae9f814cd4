package neural

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

var (
	architectures = []string{CNN, BiLSTM, LSTM}
	topics        = []string{"refund", "delivery", "password", "invoice"}
)

// small is quick to train, and has sizes that fill no vector or panel exactly.
func small(architecture string) Config {
	c := Default(architecture)
	c.Embedding, c.Filters, c.Hidden, c.BatchSize, c.Epochs, c.LearningRate = 37, 99, 19, 16, 5, 0.01
	return c
}

// tickets generates texts in which one word among fillers gives the class.
func tickets(n int, seed uint64, keywords []string) []family.Example {
	r, examples := rand.New(rand.NewPCG(seed, 0)), make([]family.Example, n)
	for i := range examples {
		words := make([]string, 1+r.IntN(9))
		for j := range words {
			words[j] = fmt.Sprint("w", r.IntN(40))
		}
		class := r.IntN(len(keywords))
		words[r.IntN(len(words))] = keywords[class]
		examples[i] = family.Example{Row: family.Row{Text: strings.Join(words, " ")}, Labels: []int32{int32(class)}}
	}
	return examples
}

// blocks is a training set of several blocks.
type blocks [][]family.Example

func (b blocks) Len() int                              { return len(slices.Concat(b...)) }
func (b blocks) Blocks() int                           { return len(b) }
func (b blocks) Block(i int) ([]family.Example, error) { return b[i], nil }

func trainingOn(examples []family.Example) family.Training {
	return family.Training{Task: family.Task{Classes: topics}, Examples: family.InMemory(examples), Seed: 1, Host: fitting.Cores(1)}
}

func fit(t testing.TB, c Config, training family.Training) *Model {
	t.Helper()
	m, err := c.Fit(t.Context(), training)
	if err != nil {
		t.Fatal(err)
	}
	return m.(*Model)
}

func score(m *Model, examples []family.Example) []float32 {
	var rows []family.Row
	for _, example := range examples {
		rows = append(rows, example.Row)
	}
	scores := make([]float32, len(rows)*len(m.Task.Classes))
	if err := m.NewScorer().Score(context.Background(), rows, scores); err != nil {
		panic(err)
	}
	return scores
}

func requireAccuracy(t *testing.T, m *Model, examples []family.Example, low, high float64) {
	t.Helper()
	right := 0
	for i, scores := range slices.Collect(slices.Chunk(score(m, examples), len(m.Task.Classes))) {
		if slices.Index(scores, slices.Max(scores)) == int(examples[i].Labels[0]) {
			right++
		}
	}
	if got := float64(right) / float64(len(examples)); got < low || got > high {
		t.Errorf("accuracy is %.3f, want %g to %g", got, low, high)
	}
}

func encoded(t testing.TB, b *bundle.Bundle) []byte {
	var file bytes.Buffer
	if err := b.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func decoded(t testing.TB, file []byte) *bundle.Bundle {
	b, err := bundle.Read(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func saved(t testing.TB, m *Model) []byte {
	b := bundle.New()
	if err := m.Save(b); err != nil {
		t.Fatal(err)
	}
	return encoded(t, b)
}
