package main

import (
	"encoding/binary"
	"log"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/tagger"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

const (
	epochs       = 5
	batchSize    = 48 // examples
	learningRate = 0.004

	// The examples' names come from the lexicon's own sources, and real ones often do not. So training hides this share
	// of names from the lexicon, and of the others from its lists.
	unknownNames, unlistedNames = 0.14, 0.3
	unknownWords                = 0.015
	withoutEmbedding            = 0.15
)

// trainer fits a network by Adam, on one goroutine so that the result can be repeated.
type trainer struct {
	network               tagger.Network
	embeddings, dense     moments
	touched               map[int32]bool // the embeddings that have a gradient
	reader                tagger.Reader
	pass                  tagger.Pass
	features              [][]int32 // by token
	stateGrads, sumsGrads kernels.Matrix
	multiplier            kernels.Multiplier
	random                *rand.Rand
}

// moments is what Adam keeps beside a matrix of weights.
type moments struct{ gradient, mean, square kernels.Matrix }

func newTrainer(table lexicon.Table, words []uint64) *trainer {
	t := &trainer{reader: tagger.Reader{Words: table}, random: rand.New(rand.NewPCG(1, 1)), touched: map[int32]bool{}}
	t.network.Vocabulary = hashindex.New(words)
	t.network.Embeddings, t.embeddings = t.newWeights(tagger.VocabularyRows+len(words), tagger.Width, 0.03)
	t.network.Dense, t.dense = t.newWeights(tagger.DenseRows, tagger.Hidden, 0.08)
	t.network.Pack()
	return t
}

// train returns the content of network.bin.
func train(table lexicon.Table, examples []example) ([]byte, error) {
	words := chooseVocabulary(table, examples)
	t := newTrainer(table, words)
	for epoch := range epochs {
		t.random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		loss := 0.0
		for i, e := range examples {
			loss += t.addGradient(e)
			if (i+1)%batchSize == 0 {
				done := float32(epoch*len(examples)+i) / float32(epochs*len(examples))
				t.update(learningRate * min(50*done, 1-done))
			}
		}
		log.Printf("%d words, epoch %d: loss %.3f an example", len(words), epoch+1, loss/float64(len(examples)))
	}

	out, err := binary.Append(nil, binary.LittleEndian, t.network.Dense.Data)
	out = binary.LittleEndian.AppendUint32(out, uint32(len(words)))
	for _, hash := range words {
		out = binary.LittleEndian.AppendUint64(out, hash)
	}
	for _, value := range t.network.Embeddings.Data {
		out = append(out, signedByte(float64(value)/tagger.Unit))
	}
	return out, err
}

func (t *trainer) newWeights(rows, cols int, deviation float64) (kernels.Matrix, moments) {
	zeros := func() kernels.Matrix { return kernels.NewMatrix(rows, cols) }
	weights := zeros()
	for i := range weights.Data {
		weights.Data[i] = float32(t.random.NormFloat64() * deviation)
	}
	return weights, moments{zeros(), zeros(), zeros()}
}

// describe sets t.features to those of an example's tokens, with some of what is known of them hidden.
func (t *trainer) describe(e example) {
	t.reader.Read(e.text, e.known)
	for len(t.features) < len(t.reader.Tokens) {
		t.features = append(t.features, nil)
	}
	for i := range t.reader.Tokens {
		token := &t.reader.Tokens[i]
		draw, isName := t.random.Float64(), e.labels[token.Start] == tagger.Person
		hidden := draw < unknownWords && token.Entry.Get(lexicon.Frequency) < 5 || isName && draw < unknownNames
		unknown := hidden && e.text[token.Start] < 0xE3 // Chinese, Japanese and Korean start at this byte.
		if unknown {
			token.Entry = 0
		} else if isName && draw < unlistedNames {
			token.Entry &^= lexicon.Given | lexicon.Surname
		}
		t.features[i] = t.reader.AppendFeatures(t.features[i][:0], i)
		if word := t.network.Vocabulary.Find(token.Hash); word >= 0 && !unknown && t.random.Float64() > withoutEmbedding {
			t.features[i] = append(t.features[i], int32(tagger.VocabularyRows)+word)
		}
	}
}

// addGradient returns an example's cross-entropy.
func (t *trainer) addGradient(e example) (loss float64) {
	t.describe(e)
	tokens, n, p := t.reader.Tokens, &t.network, &t.pass
	if len(tokens) == 0 {
		return 0
	}
	embedded := p.Begin(len(tokens))
	for i, rows := range t.features[:len(tokens)] {
		kernels.Gather(embedded.Row(i), n.Embeddings, rows, tagger.Ones[:len(rows)])
	}
	n.Forward(p)
	for i, token := range tokens {
		kernels.Softmax(p.Scores.Row(i))
		if label := e.labels[token.Start]; label == unsure {
			clear(p.Scores.Row(i))
		} else {
			loss -= math.Log(float64(p.Scores.Row(i)[label]) + 1e-9)
			p.Scores.Row(i)[label]--
		}
	}
	t.backward()
	for i, rows := range t.features[:len(tokens)] {
		kernels.Scatter(t.stateGrads.Row(tagger.Margin+i), t.embeddings.gradient, rows, tagger.Ones[:len(rows)])
		for _, row := range rows {
			t.touched[row] = true
		}
	}
	return loss
}

// backward takes the gradient of the scores from t.pass, and leaves that of the embedded tokens in t.stateGrads.
func (t *trainer) backward() {
	p, weights, gradient := &t.pass, t.network.Dense, t.dense.gradient
	add := func(c kernels.Matrix, a, b kernels.Operand) { t.multiplier.Product(c, a, b, kernels.Full, true) }
	t.stateGrads.Resize(p.States[0].Rows, tagger.Width)
	clear(t.stateGrads.Data)
	add(tagger.Output(gradient).ColRange(0, int(tagger.Labels)), tagger.Shifted(p.States[len(tagger.Dilations)], 0).T(), p.Scores.N())
	add(tagger.Shifted(t.stateGrads, 0), p.Scores.N(), tagger.Output(weights).ColRange(0, int(tagger.Labels)).T())
	for layer := len(tagger.Dilations) - 1; layer >= 0; layer-- {
		sums := p.Sums[layer]
		t.sumsGrads.Resize(sums.Rows, tagger.Hidden)
		clear(t.sumsGrads.Data)
		for i := range sums.Rows {
			row, state := t.sumsGrads.Row(i), t.stateGrads.Row(tagger.Margin+i)
			kernels.AddWherePositive(row[:tagger.Width], state, sums.Row(i)[:tagger.Width])
			kernels.AddWherePositive(row[tagger.Width:], state, sums.Row(i)[tagger.Width:])
			kernels.Affine(row[tagger.Width:], -1, 0)
			kernels.Axpy(1, row, tagger.Bias(gradient, layer))
		}
		for tap := range tagger.Taps {
			by := (tap - 1) * tagger.Dilations[layer]
			add(tagger.Tap(gradient, layer, tap), tagger.Shifted(p.States[layer], by).T(), t.sumsGrads.N())
			add(tagger.Shifted(t.stateGrads, by), t.sumsGrads.N(), tagger.Tap(weights, layer, tap).T())
		}
	}
}

func (t *trainer) update(rate float32) {
	step := kernels.AdamStep{Scale: 1.0 / batchSize, Beta1: 0.9, Beta2: 0.995, Rate: rate, Epsilon: 1e-6}
	step.Apply(t.network.Dense.Data, t.dense.gradient.Data, t.dense.mean.Data, t.dense.square.Data)
	t.network.Pack()
	// An embedding that is seldom used moves little, and so does not learn its few examples by heart.
	step.Beta1, step.Epsilon = 0, 1e-3
	for row := range t.touched {
		i, m := int(row), &t.embeddings
		step.Apply(t.network.Embeddings.Row(i), m.gradient.Row(i), m.mean.Row(i), m.square.Row(i))
	}
	clear(t.touched)
}
