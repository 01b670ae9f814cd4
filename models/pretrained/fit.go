package pretrained

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

// MostRows is how many rows a fit learns from. A head gains little from more, and each takes an encoder's time.
const MostRows = 100_000

// Fit implements family.Config.
func (c Config) Fit(ctx context.Context, training family.Training) (family.Model, error) {
	if training.Encoder == nil {
		return nil, errors.New("the pretrained family needs an encoder")
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	examples, err := firstRows(training.Examples)
	if err != nil {
		return nil, err
	}
	m := newModel(c, training, examples)
	data := &trainingSet{model: m, examples: append(examples, nameExamples(training.Task)...), seed: training.Seed}
	if data.features, err = featuresOf(ctx, m.base, textsOf(data.examples), training.Host); err != nil {
		return nil, err
	}
	if c.SelfTrain && len(training.Unlabelled) > 0 {
		if err := data.addSelfLabelled(ctx, training); err != nil {
			return nil, err
		}
	}
	m.standardizeMiddle(data.features)
	if err := data.fitHead(ctx, training.Host); err != nil {
		return nil, err
	}
	if c.TunedLayers > 0 {
		err = data.fineTune(ctx, training.Host)
	}
	if err == nil {
		err = m.open()
	}
	if err != nil || m.Task.MultiLabel {
		return m, err
	}
	m.learnNearness(data)
	return m, m.openPrototypes()
}

func firstRows(examples family.Examples) (rows []family.Example, err error) {
	for i := 0; i < examples.Blocks() && len(rows) < MostRows; i++ {
		block, err := examples.Block(i)
		if err != nil {
			return nil, err
		}
		rows = append(rows, block[:min(len(block), MostRows-len(rows))]...)
	}
	return rows, nil
}

func textsOf(examples []family.Example) []string {
	texts := make([]string, len(examples))
	for i, example := range examples {
		texts[i] = example.Text
	}
	return texts
}

// namesOf returns each class's name as words, or "" if it has none.
func namesOf(classes []string) []string {
	names := make([]string, len(classes))
	for class, name := range classes {
		names[class] = family.Words(name)
	}
	return names
}

func nameExamples(task family.Task) (examples []family.Example) {
	for class, name := range namesOf(task.Classes) {
		if name != "" {
			examples = append(examples, family.Example{Row: family.Row{Text: name}, Labels: []int32{int32(class)}})
		}
	}
	return examples
}

// trainingSet implements nn.Source.
type trainingSet struct {
	*model
	examples []family.Example
	features []features
	states   [][]uint16 // in fine-tuning, each example's tokens below the tuned layers

	seed      uint64
	batchSize int
	epoch     int
	order     []int // of the examples in that epoch
}

func (l *trainingSet) Rows() int  { return len(l.examples) }
func (l *trainingSet) Steps() int { return (l.Rows() + l.batchSize - 1) / l.batchSize }

func (l *trainingSet) Fill(batch *nn.Batch, epoch, step int) error {
	if len(l.order) != l.Rows() || l.epoch != epoch {
		l.epoch, l.order = epoch, rand.New(rand.NewPCG(l.seed, uint64(epoch))).Perm(l.Rows())
	}
	rows := l.order[step*l.Rows()/l.Steps() : (step+1)*l.Rows()/l.Steps()]
	l.startBatch(batch, len(rows))
	if l.states != nil {
		l.fillStates(batch, rows)
	}
	for at, i := range rows {
		if l.states == nil {
			batch.Texts.Append(0)
			l.setInput(batch.States.Row(at), l.features[i])
		}
		l.addOptions(batch, l.examples[i].Options)
		batch.Labels.Append(l.examples[i].Labels...)
	}
	return nil
}

// fitHead takes a second or so, and so is neither reported nor checkpointed.
func (l *trainingSet) fitHead(ctx context.Context, host fitting.Host) error {
	const batchSize, epochs, minSteps, maxSteps = 64, 12, 500, 8000
	l.batchSize = batchSize
	steps := min(max(epochs*l.Steps(), minSteps), maxSteps)
	schedule := nn.Schedule{Seed: l.seed, Epochs: max(steps/l.Steps(), 1), Optimizer: "adam", LearningRate: 0.002}
	start := bundle.New()
	if l.Config.Hidden == 0 {
		// A linear head starts at zero, or else what the few rows never touch would stay random.
		inputs := l.inputWidth() + l.Task.Options*optionSize
		bundle.PutTensor(start, outputLayer+"/weights", make([]float32, inputs*l.Width()), inputs, l.Width())
		schedule.LearningRate = 0.005
	}
	if l.Config.TunedLayers > 0 { // A head that already fits the rows would leave the encoder little to learn from.
		schedule.Epochs, schedule.LearningRate = max(minSteps/4/l.Steps(), 1), 0.01
	}
	network := nn.New(nn.WeightsFrom(start, l.seed))
	return l.train(ctx, network, network.Input(l.inputWidth()), schedule, fitting.Cores(host.Threads()))
}

// train puts the head on x, fits the network, and keeps its weights.
func (l *trainingSet) train(ctx context.Context, network *nn.Network, x *nn.Node, schedule nn.Schedule, host fitting.Host) error {
	if logits := l.head(network, x, l.outputBias); l.Task.MultiLabel {
		network.SigmoidLoss(logits, 0)
	} else {
		network.SoftmaxLoss(logits, 0)
	}
	err := nn.Train(ctx, network, l, schedule, host)
	network.Weights().Save(l.stored)
	return err
}

func (l *trainingSet) outputBias(bias nn.Matrix, random *rand.Rand) {
	if !l.Task.MultiLabel {
		return
	}
	counts := make([]int, l.Width())
	for _, example := range l.examples {
		for _, label := range example.Labels {
			counts[label]++
		}
	}
	nn.Rates(counts, l.Rows())(bias, random)
}

// standardizeMiddle gives each value of the middle vectors a mean of 0 and the same spread. A few would dwarf the rest.
func (m *model) standardizeMiddle(rows []features) {
	width, share := m.base.Width(), 1/float32(len(rows))
	m.middle = kernels.NewMatrix(2, width)
	gain, offset, value := m.middle.Row(0), m.middle.Row(1), make([]float32, width)
	for _, row := range rows {
		expand(value, row[width:])
		kernels.Axpy(share, value, offset)
		kernels.MulAdd(gain, value, value, gain)
	}
	for j, mean := range slices.Clone(offset) {
		gain[j] = 1 / float32(math.Sqrt(float64(max(gain[j]*share-mean*mean, 0)+1e-3/float32(width))))
		offset[j] = -mean * gain[j]
	}
	bundle.PutTensor(m.stored, "middle", m.middle.Data, 2, width)
}
