package encoder

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// smoothing evens out the inputs of a product, which are then x*gain + offset, and the weights make up for it.
//
// A few outputs of a layer norm are tens of times larger than the rest, and would leave the others few of their 8 bits.
// This is SmoothQuant (Xiao et al. 2023) with centring (Wei et al. 2023), but measured on random tokens: the same
// outputs are large whatever the text, and so no user's text goes into an encoder.
type smoothing struct{ gain, offset []float32 }

func (t *tensors) smoothing(name string, inputs int) *smoothing {
	return &smoothing{t.matrix(name+"/gain", 1, inputs).Data, t.matrix(name+"/offset", 1, inputs).Data}
}

// product is a dense layer that is ready to multiply.
type product struct {
	packed    kernels.Packed
	bias      []float32
	smoothing *smoothing // may be nil
}

// smoothedWeights spares each layer fresh memory, whose first touch takes longer than the packing.
var smoothedWeights = sync.Pool{New: func() any { return new(kernels.Matrix) }}

func (d dense) pack(s *smoothing, precision kernels.Precision, lowest float32) *product {
	p, weights := &product{bias: slices.Clone(d.bias), smoothing: s}, d.weights
	if s != nil {
		scratch := smoothedWeights.Get().(*kernels.Matrix)
		defer smoothedWeights.Put(scratch)
		scratch.Resize(weights.Rows, weights.Cols)
		weights = *scratch
		for i := range weights.Rows {
			copy(weights.Row(i), d.weights.Row(i))
			kernels.Affine(weights.Row(i), 1/s.gain[i], 0)
			kernels.Axpy(-s.offset[i], weights.Row(i), p.bias)
		}
	}
	p.packed.PackAbove(weights.N(), precision, lowest)
	return p
}

// addSmoothing runs the encoder in float32, and stores a smoothing for each product that follows a layer norm.
func addSmoothing(b *bundle.Bundle, stored manifest) error {
	e, err := open(b, stored, 0)
	if err != nil {
		return err
	}
	s, r := e.NewSession(), &tensors{from: b}
	s.addRandomTexts()
	s.embed()
	measure := func(name string, units int) {
		found := measureSmoothing(s.states, r.dense(name, e.Hidden, units).weights)
		bundle.PutTensor(b, name+"/gain", found.gain, 1, e.Hidden)
		bundle.PutTensor(b, name+"/offset", found.offset, 1, e.Hidden)
	}
	for i := range stored.Layers {
		exact := e.readLayer(r, nil, i)
		measure(layerName(i)+"qkv", 3*e.Hidden)
		s.attend(exact)
		measure(layerName(i)+"up", e.Inner)
		s.feedForward(exact)
	}
	return r.err
}

// addRandomTexts takes tokens from the start of the vocabulary, where the common ones are.
func (s *Session) addRandomTexts() {
	const reserved, common = 1000, 30_000
	size, random := s.encoder.tokenizer.Size(), rand.New(rand.NewPCG(1, 1))
	first, marks := min(reserved, size/8), s.encoder.tokenizer.Append(nil, "", 0)
	for _, length := range []int{2, 6, 12, 24, 40} {
		words := make([]tokenizer.Token, max(min(length, s.encoder.MaxTokens-len(marks)), 1))
		for i := range words {
			words[i].ID = int32(first + random.IntN(min(size, common)-first))
		}
		text := slices.Insert(slices.Clone(marks), min(1, len(marks)), words...)
		s.add(text[:min(len(text), s.encoder.MaxTokens)])
	}
}

// measureSmoothing shares each input's size evenly between the input and its weights.
func measureSmoothing(inputs, weights kernels.Matrix) smoothing {
	mean, sizes := make([]float32, inputs.Cols), make([]float64, inputs.Cols)
	for i := range inputs.Rows {
		kernels.Axpy(1/float32(inputs.Rows), inputs.Row(i), mean)
	}
	// An input matters where it is near its token's peak, which fourth powers stress.
	for i := range inputs.Rows {
		row := slices.Clone(inputs.Row(i))
		kernels.Axpy(-1, mean, row)
		peak := max(slices.Max(row), -slices.Min(row), 1e-10)
		for j, value := range row {
			sizes[j] += math.Pow(float64(value/peak), 4)
		}
	}
	usual := max(slices.Sorted(slices.Values(sizes))[len(sizes)/2], 1e-10)
	s := smoothing{make([]float32, inputs.Cols), make([]float32, inputs.Cols)}
	for j, size := range sizes {
		weight := math.Sqrt(float64(kernels.Dot(weights.Row(j), weights.Row(j))) + 1e-10)
		s.gain[j] = float32(math.Sqrt(weight / math.Pow(max(size, usual), 0.25)))
		s.offset[j] = -mean[j] * s.gain[j]
	}
	return s
}
