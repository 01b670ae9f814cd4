package pretrained

import (
	"context"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/fitting"
)

// maxStates bounds the values of the frozen layers' states that are kept in memory, at two bytes each.
const maxStates = 1 << 30

func (m *model) frozenLayers() int { return max(m.base.Layers-m.Config.TunedLayers, 0) }

// fineTune trains the upper layers together with the head that is roughly fitted.
func (l *trainingSet) fineTune(ctx context.Context, host fitting.Host) error {
	const headRate = 30 // times the encoder's
	c := l.Config
	l.examples = l.examples[:min(l.Rows(), max(maxStates/(l.base.Width()*int(l.Tokens+1)), 1))]
	if err := l.readLowerLayers(ctx, host); err != nil {
		return err
	}
	start := bundle.New()
	start.Add(l.base.Pretrained())
	start.Add(l.stored)
	network := nn.New(nn.WeightsFrom(start, l.seed))
	pooled := l.base.UpperLayers(network, l.frozenLayers(), c.Dropout)
	network.SetRate(headRate)
	l.batchSize = c.BatchSize
	schedule := nn.Schedule{Seed: l.seed, Epochs: c.Epochs, Optimizer: "adam", LearningRate: c.LearningRate}
	return l.train(ctx, network, network.UnitLength(pooled, inputLength), schedule, host)
}

func (l *trainingSet) readLowerLayers(ctx context.Context, host fitting.Host) error {
	texts := textsOf(l.examples)
	l.states = make([][]uint16, len(texts))
	newWorker := func() func(from, to int) error {
		session := l.base.Lower(l.frozenLayers()).NewSession()
		return func(from, to int) error {
			return session.Read(ctx, texts[from:to], func(text int, _ []tokenizer.Token, states kernels.Matrix) {
				l.states[from+text] = appendRounded(make([]uint16, 0, len(states.Data)), states.Data)
			})
		}
	}
	return fitting.InParallel(ctx, host, 0, len(texts), newWorker, func(int) error { return nil })
}

func (l *trainingSet) fillStates(batch *nn.Batch, rows []int) {
	width := l.base.Width()
	for _, i := range rows {
		batch.Texts.Values = append(batch.Texts.Values, make([]int32, len(l.states[i])/width)...)
		batch.Texts.End()
	}
	batch.States.Resize(len(batch.Texts.Values), width)
	for at, i := range rows {
		from, _ := batch.Texts.Span(at)
		expand(batch.States.Data[from*width:], l.states[i])
	}
}
