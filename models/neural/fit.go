package neural

import (
	"context"
	"math/rand/v2"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/neural/lexicon"
)

// Fit implements family.Config.
func (c Config) Fit(ctx context.Context, training family.Training) (family.Model, error) {
	earlier, _ := training.From.(*Model)
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if err := checkTask(training.Task); err != nil {
		return nil, err
	}
	c, err := c.shapedFor(training.Vectors, earlier)
	if err != nil {
		return nil, err
	}
	data, err := countCorpus(ctx, c, training)
	if err != nil {
		return nil, err
	}
	if data.rows == 0 {
		return nil, usererr.New("there are no rows to train a network on")
	}

	m := &Model{header: header{format, c, training.Task, float64(data.tokens) / float64(data.rows)}, weights: nn.NewWeights(training.Seed)}
	options, _ := data.options.Vocabulary(1, maxOptionValues)
	m.options = options.Digests()
	origin := lexicon.Origin{Vectors: training.Vectors}
	if earlier != nil {
		origin = lexicon.Origin{Earlier: earlier.lexicon, EarlierTable: earlier.weights.Named()[tokenTable]}
	}
	first := start{outputBias: data.outputBias}
	m.lexicon, first.tokens = lexicon.New(data.words.Vocabulary(), c.Subwords, origin)
	network, logits := m.build(first)
	if earlier != nil {
		m.inherit(earlier)
	}
	if training.Task.MultiLabel {
		network.SigmoidLoss(logits, c.LabelSmoothing)
	} else {
		network.SoftmaxLoss(logits, c.LabelSmoothing)
	}
	schedule := nn.Schedule{
		Seed: training.Seed, Epochs: c.Epochs,
		Optimizer: c.Optimizer, LearningRate: c.LearningRate, Clip: c.Clip, Adversarial: c.Adversarial,
	}
	if err := nn.Train(ctx, network, &batches{corpus: data, model: m, seed: training.Seed}, schedule, training.Host); err != nil {
		return nil, err
	}
	return m, nil
}

func checkTask(task family.Task) error {
	if len(task.Classes) == 0 {
		return usererr.New("there are no classes to train a network on")
	}
	return usererr.Between("the number of option columns", task.Options, 0, maxOptionColumns)
}

func (s *corpus) outputBias(bias nn.Matrix, random *rand.Rand) {
	if s.task.MultiLabel {
		nn.Rates(s.classCounts, s.rows)(bias, random)
	}
}
