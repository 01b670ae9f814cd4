package linear

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

// word returns a made-up word for each number.
func word(number int) string {
	random, letters := rand.New(rand.NewPCG(uint64(number), 1)), make([]byte, 6)
	for i := range letters {
		letters[i] = byte('a' + random.IntN(26))
	}
	return string(letters)
}

func example(text string, labels ...int32) family.Example {
	return family.Example{Row: family.Row{Text: text}, Labels: labels}
}

// topics returns texts that have two of their class's five words among four that mean nothing.
func topics(seed uint64, rows, classes int) []family.Example {
	random, examples := rand.New(rand.NewPCG(seed, 0)), make([]family.Example, rows)
	for i := range examples {
		class := random.IntN(classes)
		words := []string{word(class*5 + random.IntN(5)), word(class*5 + random.IntN(5))}
		for range 4 {
			words = slices.Insert(words, random.IntN(len(words)), word(-1-random.IntN(200)))
		}
		examples[i] = example(strings.Join(words, " "), int32(class))
	}
	return examples
}

func training(examples []family.Example, classes int) family.Training {
	task := family.Task{Classes: make([]string, classes)}
	return family.Training{Task: task, Examples: family.InMemory(examples), Seed: 1, Host: fitting.Cores(1)}
}

func scores(m family.Model, classes int, examples ...family.Example) []float32 {
	rows, out := make([]family.Row, len(examples)), make([]float32, len(examples)*classes)
	for i, e := range examples {
		rows[i] = e.Row
	}
	if err := m.NewScorer().Score(context.Background(), rows, out); err != nil {
		panic(err)
	}
	return out
}

func predictions(m family.Model, examples []family.Example, classes int) (best []int32) {
	for row := range slices.Chunk(scores(m, classes, examples...), classes) {
		best = append(best, int32(slices.Index(row, slices.Max(row))))
	}
	return best
}

func accuracy(m family.Model, examples []family.Example, classes int) float64 {
	right := 0
	for i, class := range predictions(m, examples, classes) {
		if class == examples[i].Labels[0] {
			right++
		}
	}
	return float64(right) / float64(len(examples))
}

func written(b *bundle.Bundle) []byte {
	var buffer bytes.Buffer
	err := b.Write(&buffer)
	return must.Get(buffer.Bytes(), err)
}

func saved(m family.Model) []byte {
	b := bundle.New()
	return written(must.Get(b, m.Save(b)))
}

func read(data []byte) *bundle.Bundle {
	return must.Get(bundle.Read(bytes.NewReader(data), int64(len(data))))
}

// recorder is a host of one core that takes every checkpoint it can.
type recorder struct {
	fitting.Cores
	from        *bundle.Bundle
	checkpoints [][]byte
	reports     []fitting.Status
}

func (r *recorder) Report(status fitting.Status) { r.reports = append(r.reports, status) }
func (r *recorder) Restore() *bundle.Bundle      { return r.from }
func (r *recorder) CheckpointDue() bool          { return true }

func (r *recorder) Checkpoint(state *bundle.Bundle) error {
	r.checkpoints = append(r.checkpoints, written(state))
	return nil
}
