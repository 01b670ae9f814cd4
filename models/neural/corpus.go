package neural

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/neural/lexicon"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	maxOptionValues = 100_000
	cachedTokens    = 16 << 20 // of blocks that stay in memory from one epoch to the next
	keyWeight       = 40       // tokens that take as much memory as one key with its rows
)

// block is a block of examples as numbers. Its distinct tokens are numbered within it.
type block struct {
	texts, labels nn.Ragged
	keys          *tokenize.Vocabulary
	optionRows    []family.Row // without their texts

	tokens, options nn.Bags // once described: one for each key, and for each example and option column
}

// corpus is a training set that has been read once.
type corpus struct {
	config   Config
	task     family.Task
	examples family.Examples
	sizes    []int    // of the blocks
	cache    []*block // nil where a block must be read again

	rows, tokens int
	words        lexicon.Counter
	options      tokenize.Counter
	classCounts  []int
}

// countCorpus counts the words, option values and classes of a training set.
func countCorpus(ctx context.Context, c Config, training family.Training) (*corpus, error) {
	s := &corpus{config: c, task: training.Task, examples: training.Examples, classCounts: make([]int, len(training.Task.Classes))}
	s.options.Cap = 4 * maxOptionValues
	weight := 0
	for i := range s.examples.Blocks() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b, err := s.read(i)
		if err != nil {
			return nil, err
		}
		s.count(b)
		training.Host.Report(fitting.Status{Done: int64(s.rows), Unit: "rows counted"})
		s.sizes = append(s.sizes, b.texts.Len())
		if weight += len(b.texts.Values) + keyWeight*(b.keys.Len()+len(b.optionRows)*s.task.Options); weight > cachedTokens && i > 0 {
			b = nil
		}
		s.cache = append(s.cache, b)
	}
	return s, nil
}

func (s *corpus) read(index int) (*block, error) {
	examples, err := s.examples.Block(index)
	if err != nil {
		return nil, err
	}
	reader := s.config.newReader()
	b := &block{keys: &reader.Keys}
	for _, example := range examples {
		if err := s.checkLabels(example.Labels); err != nil {
			return nil, err
		}
		reader.Read(example.Text, &b.texts)
		b.labels.Append(example.Labels...)
		if s.task.Options > 0 {
			b.optionRows = append(b.optionRows, family.Row{Options: example.Options})
		}
	}
	return b, nil
}

func (s *corpus) checkLabels(labels []int32) error {
	if len(labels) != 1 && !s.task.MultiLabel {
		return fmt.Errorf("an example has %d labels, and the task is not multi-label", len(labels))
	}
	for _, label := range labels {
		if label < 0 || int(label) >= len(s.task.Classes) {
			return fmt.Errorf("an example has class %d of %d", label, len(s.task.Classes))
		}
	}
	return nil
}

func (s *corpus) count(b *block) {
	s.rows, s.tokens = s.rows+b.texts.Len(), s.tokens+len(b.texts.Values)
	s.words.Add(b.keys, &b.texts)
	for _, label := range b.labels.Values {
		s.classCounts[label]++
	}
	var key []byte
	for _, row := range b.optionRows {
		for column := range s.task.Options {
			if key = optionKey(key[:0], row, column); len(key) > 0 {
				s.options.Add(key, 1)
			}
		}
	}
}

// block returns a block whose keys and options are described by the rows of a model's tables.
func (s *corpus) block(index int, m *Model) (*block, error) {
	b := s.cache[index]
	if b == nil {
		var err error
		if b, err = s.read(index); err != nil {
			return nil, err
		}
		if b.texts.Len() != s.sizes[index] {
			return nil, fmt.Errorf("block %d of the training set changed while it was being read", index)
		}
	}
	if b.keys != nil {
		for token := range b.keys.Len() {
			m.lexicon.Describe(b.keys.Word(token), &b.tokens)
			b.tokens.End()
		}
		for _, row := range b.optionRows {
			m.describeOptions(row, &b.options)
		}
		b.keys, b.optionRows = nil, nil
	}
	return b, nil
}
