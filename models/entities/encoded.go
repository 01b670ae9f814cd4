package entities

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/neural/nn"
)

const (
	// MaxEncodedTokens is the most tokens on which a base is trained with an encoder. Their vectors are computed once, and
	// stay in memory at a byte a value.
	MaxEncodedTokens = 2_000_000

	sampleTokens    = 4000 // on which the encoder's values are measured
	stepsADeviation = 24   // so a byte holds five standard deviations
)

// CheckEncodable refuses more text than a base can be trained on with an encoder.
func CheckEncodable(examples []Example) error {
	var r reader
	tokens := 0
	for _, example := range examples {
		if tokens += len(r.tokens(example.Text)); tokens > MaxEncodedTokens {
			return usererr.New("the texts come to over %d tokens, which is the limit with an encoder", MaxEncodedTokens).
				Then("train on fewer, or with --encoder none")
		}
	}
	return nil
}

// encode gives the tagger an encoder, and runs it over all the sentences.
func (l *lessons) encode(ctx context.Context, enc Encoder, host fitting.Host) error {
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

	var taken atomic.Int64
	work := func(report bool) {
		r := l.context.newReader()
		for ctx.Err() == nil {
			from := int(taken.Add(batchSentences)) - batchSentences
			if from >= len(sentences) {
				return
			}
			if report {
				host.Report(fitting.Status{Done: int64(from), Total: int64(len(sentences)), Unit: "texts encoded"})
			}
			part := sentences[from:min(from+batchSentences, len(sentences))]
			values := l.quantize(r.read(part).Data)
			for i, s := range part {
				l.encoded[from+i], values = values[:len(s)*r.Width()], values[len(s)*r.Width():]
			}
		}
	}
	var workers sync.WaitGroup
	var relay fitting.Relay
	for i := range host.Threads() {
		workers.Go(func() { relay.Do(func() { work(i == 0) }) })
	}
	workers.Wait()
	relay.Raise()
	return ctx.Err()
}

// step is what one stands for in an encoded vector. The values of a vector of length 1 have a variance of 1/width.
func (l *lessons) step() float64 {
	return 1 / (stepsADeviation * math.Sqrt(float64(l.context.Width())))
}

func (l *lessons) quantize(values []float32) []int8 {
	steps, step := make([]int8, len(values)), l.step()
	for i, value := range values {
		steps[i] = int8(min(max(math.RoundToEven(float64(value)/step), -math.MaxInt8), math.MaxInt8))
	}
	return steps
}

func (l *lessons) fillEncoded(batch *nn.Batch, rows []int) {
	values, step := l.contextRows(batch).Data, float32(vectorGain*l.step())
	for _, row := range rows {
		for i, steps := range l.encoded[row] {
			values[i] = float32(steps) * step
		}
		values = values[len(l.encoded[row]):]
	}
}
