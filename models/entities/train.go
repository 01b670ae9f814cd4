package entities

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/neural/lexicon"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// MaxTypes is the most types that a model may have.
	MaxTypes = 200

	batchSentences = 32
	minSteps       = 600 // which a small set takes more epochs to reach
	usualEpochs    = 10
	maxWords       = 100_000
	// Requests are often typed without capitals, and new names have no row or vector. Training imitates both.
	loweredShare    = 0.15
	spellingDropout = 0.5  // of words with a vector
	wordDropout     = 0.15 // of those with none
	vectorDropout   = 0.05
)

// Config says how to train a base.
type Config struct {
	Epochs       int     `json:"epochs,omitempty"` // 0 chooses by the number of texts
	Hidden       int     `json:"hidden"`           // units in each direction
	Dropout      float64 `json:"dropout"`
	LearningRate float64 `json:"learning_rate"`
	Adversarial  float64 `json:"adversarial"` // size of the perturbation of the embeddings, relative to them; 0 halves the time
	Seed         uint64  `json:"seed,omitempty"`
}

// Default returns the settings that suit most data.
func Default() Config {
	return Config{Hidden: 96, Dropout: 0.3, LearningRate: 0.006, Adversarial: 0.08}
}

// Check refuses settings that are out of range.
func (c Config) Check() error {
	switch {
	case c.Epochs < 0 || c.Epochs > 1000:
		return usererr.New("epochs is %d; it must be from 1 to 1000, or 0 to let Sluice choose", c.Epochs)
	case !(c.LearningRate > 0 && c.LearningRate <= 1):
		return usererr.New("learning_rate is %g; it must be above 0 and at most 1", c.LearningRate)
	}
	return usererr.First(
		usererr.Between("hidden", c.Hidden, 1, 1024),
		usererr.Between("dropout", c.Dropout, 0, 0.9),
		usererr.Between("adversarial", c.Adversarial, 0, 1),
	)
}

// CheckTypes refuses examples with no type, or too many.
func CheckTypes(types []string) error {
	if len(types) == 0 {
		return usererr.New("no example has a span").Then("mark at least one, as in: upgrade me to [Unlimited Plus](plan)")
	}
	if len(types) > MaxTypes {
		return usererr.New("the examples have %d types of span; the limit is %d", len(types), MaxTypes).
			Then("check that each label names a type")
	}
	return nil
}

// Train fits a base to examples.
func Train(ctx context.Context, examples []Example, vectors *WordVectors, enc Encoder, config Config, host fitting.Host) (*Model, error) {
	types := TypesOf(examples)
	if err := usererr.First(config.Check(), CheckTypes(types)); err != nil {
		return nil, err
	}
	sentences := mark(examples, types)
	if len(sentences) == 0 {
		return nil, usererr.New("the examples have no words")
	}
	t := &tagger{
		taggerHeader: taggerHeader{Config: config, Types: types, Transitions: countTransitions(sentences)},
		vectors:      vectors, lexicon: newLexicon(sentences), weights: nn.NewWeights(config.Seed),
	}
	source := &trainingSet{batcher: t.newBatcher(), sentences: sentences}
	if enc.Encoder != nil {
		if err := source.encode(ctx, enc, host); err != nil {
			return nil, err
		}
	}
	network, logits := t.logits(t.firstTable)
	network.SoftmaxLoss(logits, 0)
	schedule := nn.Schedule{
		Seed: config.Seed, Epochs: config.Epochs,
		Optimizer: "adam", LearningRate: config.LearningRate, Clip: 5, Adversarial: config.Adversarial,
	}
	if schedule.Epochs == 0 {
		schedule.Epochs = max(usualEpochs, minSteps/source.Steps())
	}
	if err := nn.Train(ctx, network, source, schedule, host); err != nil {
		return nil, err
	}
	return &Model{vectors: t.vectors, base: t}, nil
}

func newLexicon(sentences []marked) *lexicon.Lexicon {
	counter := tokenize.Counter{Cap: 10 * maxWords}
	for _, m := range sentences {
		for _, t := range m.sentence {
			counter.Add([]byte(t.key), 1)
		}
	}
	words, _ := counter.Vocabulary(2, maxWords)
	l, _ := lexicon.New(words, true, lexicon.Origin{})
	return l
}

// firstTable starts words and subwords near zero, so that they only correct what the vectors say.
func (t *tagger) firstTable(table nn.Matrix, r *rand.Rand) {
	own := t.wordRows()
	nn.Uniform(lexicon.Scale/10)(table.RowRange(0, own), r)
	nn.Uniform(lexicon.Scale)(table.RowRange(own, table.Rows), r)
}

// trainingSet implements nn.Source.
type trainingSet struct {
	batcher
	sentences []marked
	encoded   [][]int8 // by sentence, if there is an encoder
	order     []int
	epoch     int // of order
}

// Rows implements nn.Source.
func (l *trainingSet) Rows() int { return len(l.sentences) }

// Steps implements nn.Source.
func (l *trainingSet) Steps() int { return (len(l.sentences) + batchSentences - 1) / batchSentences }

// Fill implements nn.Source.
func (l *trainingSet) Fill(batch *nn.Batch, epoch, step int) error {
	random := func(index int) *rand.Rand {
		return rand.New(rand.NewPCG(l.Config.Seed, uint64(epoch)<<32|uint64(index)))
	}
	if l.order == nil || l.epoch != epoch {
		l.order, l.epoch = random(math.MaxInt32).Perm(len(l.sentences)), epoch
	}
	r := random(step)
	l.begin(batch)
	rows := l.order[step*len(l.order)/l.Steps() : (step+1)*len(l.order)/l.Steps()]
	for _, row := range rows {
		m := l.sentences[row]
		if l.encoded == nil && r.Float64() < loweredShare {
			m.sentence = m.lowered()
		}
		l.add(batch, m.sentence, r)
		for _, tag := range m.tags() {
			batch.Labels.Append(tag)
		}
	}
	if l.encoded != nil {
		l.fillEncoded(batch, rows)
	}
	return nil
}

func (m marked) tags() []int32 {
	tags := make([]int32, len(m.sentence))
	for _, span := range m.mentions {
		for i := span.from; i < span.to; i++ {
			tags[i] = int32(1 + places*span.kind)
		}
		tags[span.from] += placeFirst
		tags[span.to-1] += placeLast
	}
	return tags
}
