package entities

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	// MaxEncodedTokens is the most tokens on which a base is trained with an encoder. Their vectors are computed once, and
	// stay in memory at a byte a value.
	MaxEncodedTokens = 2_000_000

	sampleTokens      = 4000 // on which the encoder's values are measured
	stepsPerDeviation = 24   // so a byte holds five standard deviations
)

// Encodable reports whether examples have at most MaxEncodedTokens.
func Encodable(examples []Example) bool {
	var r reader
	tokens := 0
	for _, example := range examples {
		if tokens += len(r.tokens(example.Text)); tokens > MaxEncodedTokens {
			return false
		}
	}
	return true
}

// encode gives the tagger an encoder, and runs it over all the sentences.
func (l *trainingSet) encode(ctx context.Context, enc Encoder, host fitting.Host) error {
	// An encoder may read capitals, so the same sentences go without them in every epoch.
	random := rand.New(rand.NewPCG(l.Config.Seed, math.MaxUint64))
	for i, m := range l.sentences {
		if random.Float64() < loweredShare {
			l.sentences[i].sentence = m.lowered()
		}
	}
	sentences := unmarked(l.sentences)
	var sample []sentence
	for i, stride := 0, countTokens(l.sentences)/sampleTokens+1; i < len(sentences); i += stride {
		sample = append(sample, sentences[i])
	}
	l.context, l.Encoder, l.encoded = newContextual(enc, sample), enc.header(), make([][]int8, len(sentences))

	newWorker := func() func(from, to int) error {
		r := l.context.newReader()
		return func(from, to int) error {
			values := l.quantize(r.read(sentences[from:to]).Data)
			for i := from; i < to; i++ {
				size := len(sentences[i]) * r.Width()
				l.encoded[i], values = values[:size], values[size:]
			}
			return nil
		}
	}
	return fitting.InParallel(ctx, host, 0, len(sentences), newWorker, func(done int) error {
		host.Report(fitting.Status{Done: int64(done), Total: int64(len(sentences)), Unit: "texts"})
		return nil
	})
}

// step is what one stands for in an encoded vector. The values of a vector of length 1 have a variance of 1/width.
func (l *trainingSet) step() float64 {
	return 1 / (stepsPerDeviation * math.Sqrt(float64(l.context.Width())))
}

func (l *trainingSet) quantize(values []float32) []int8 {
	steps, step := make([]int8, len(values)), l.step()
	for i, value := range values {
		steps[i] = int8(min(max(math.RoundToEven(float64(value)/step), -math.MaxInt8), math.MaxInt8))
	}
	return steps
}

func (l *trainingSet) fillEncoded(batch *nn.Batch, rows []int) {
	values, step := l.contextRows(batch).Data, float32(vectorGain*l.step())
	for _, row := range rows {
		for i, steps := range l.encoded[row] {
			values[i] = float32(steps) * step
		}
		values = values[len(l.encoded[row]):]
	}
}
