package family

import (
	"context"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/vectors"
)

// Row is one input.
type Row struct {
	Text    string   // anonymized; several text columns are joined by line breaks; may be empty
	Options []string // one value per option column, and then per number column; may be empty or unseen
}

// Withheld is an option's value that no table has, since values are trimmed. It tells a model nothing, where a blank may.
const Withheld = " "

// Example is a row with its answer.
type Example struct {
	Row
	Labels []int32 // indices into Task.Classes: exactly one, or any number if the task is multi-label
}

// Examples is a training set, shuffled once and cut into blocks that each fit in memory.
type Examples interface {
	Len() int
	Blocks() int
	// Block returns the examples of one block. Callers may keep them, and must not change them.
	Block(i int) ([]Example, error)
}

// InMemory is a training set of one block.
type InMemory []Example

// Len implements Examples.
func (m InMemory) Len() int { return len(m) }

// Blocks implements Examples.
func (m InMemory) Blocks() int { return 1 }

// Block implements Examples.
func (m InMemory) Block(int) ([]Example, error) { return m, nil }

// Task is what a model is asked to predict. A class may have no example.
type Task struct {
	Classes    []string `json:"classes"`
	MultiLabel bool     `json:"multi_label"`
	Options    int      `json:"options"` // how many values a row has beside its text
	// Numbers is how many of the last of those are numbers. A family never sees one: package bins makes options of them.
	Numbers int `json:"numbers,omitempty"`
}

// Training is all that a fit depends on, beside its config.
type Training struct {
	Task       Task
	Examples   Examples
	Seed       uint64
	Vectors    *vectors.Table   // word vectors to start from, or nil
	Encoder    *encoder.Encoder // the job's, or nil
	Unlabelled []string         // a sample of the corpus
	From       Model            // a model to fine-tune, or nil; its classes may differ, and one of another family is ignored
	Host       fitting.Host
}

// Model is a fitted config. It is read-only, and shared between goroutines.
type Model interface {
	// Cost estimates the microseconds that one core takes to score a typical row, from sizes and never from a clock.
	Cost() float64
	// Width is the number of scores that it gives to a row: one for each class.
	Width() int
	NewScorer() Scorer
	Save(b *bundle.Bundle) error
}

// Scorer holds one goroutine's scratch space.
type Scorer interface {
	// Score writes uncalibrated scores (logits or margins) to out, which is (len(rows), classes).
	// A row's scores are the same, bit for bit, whichever rows it is scored with or after.
	// A slow scorer stops soon after ctx ends. After an error, out means nothing and the scorer can be used again.
	Score(ctx context.Context, rows []Row, out []float32) error
}
