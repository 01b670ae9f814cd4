package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
	"github.com/sluiceml/sluice/models/text/anonymize/internal/tagger"
)

func TestGradientsAgreeWithDifferences(t *testing.T) {
	e := example{text: "Anna Keller lives at 12 Mill Road, I think"}
	e.labels = slices.Repeat([]tagger.Label{tagger.Person, tagger.Other, tagger.Address}, len(e.text))
	trainer := newTrainer(lexicon.Words(), nil)
	loss := func() float64 {
		trainer.random = rand.New(rand.NewPCG(1, 1))
		trainer.network.Pack()
		return trainer.addGradient(e)
	}
	for name, pair := range map[string][2]kernels.Matrix{
		"dense": {trainer.network.Dense, trainer.dense.gradient}, "embeddings": {trainer.network.Embeddings, trainer.embeddings.gradient},
	} {
		clear(pair[1].Data)
		loss()
		// Along the gradient, the loss must rise by the gradient's length.
		direction := slices.Clone(pair[1].Data)
		length := math.Sqrt(float64(kernels.Dot(direction, direction)))
		const step = 1e-3
		kernels.Axpy(float32(step/length), direction, pair[0].Data)
		above := loss()
		kernels.Axpy(float32(-2*step/length), direction, pair[0].Data)
		if slope := (above - loss()) / (2 * step); !(math.Abs(slope/length-1) < 0.02) {
			t.Errorf("%s: the slope is %g, and the gradient's length %g", name, slope, length)
		}
	}
}
