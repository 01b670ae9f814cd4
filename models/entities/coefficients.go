package entities

import (
	"context"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

const (
	maxRounds = 60
	// tolerance is the share of the gradient's first squared length at which the coefficients are good enough.
	tolerance = 1e-4
)

// kernelFit finds the coefficients v that minimize ½ v·Kv - log P(the examples' spans | scores = prior + Kv), where
// the kernel K is the similarity of the examples' tokens. The problem is convex. It is solved by conjugate gradients in K's
// own metric, where a round costs one product with K, and a line search none. Vectors are (heads, rows, types), flat.
type kernelFit struct {
	*support
	examples      []marked
	starts        []int
	typed, shared [heads]kernels.Matrix
	truth         []float32
	lattice       lattice
	multiplier    kernels.Multiplier
	sums          []float32
}

func (s *support) view(flat []float32) (view scores) {
	for head := range view {
		view[head] = kernels.Dense(flat[head*s.rows()*s.types:], s.rows(), s.types)
	}
	return view
}

func (s *support) vector() []float32 { return make([]float32, heads*s.rows()*s.types) }

// fitCoefficients returns the coefficients of the examples from which s was made.
func (s *support) fitCoefficients(ctx context.Context, examples []marked, encoded *encoding) ([]float32, error) {
	v := &kernelFit{support: s, examples: examples, starts: encoded.starts, truth: s.vector(), lattice: lattice{moves: s.moves}}
	v.compareExamples(encoded)
	truth := s.view(v.truth)
	for at, m := range examples {
		first := v.starts[at] - margin
		for _, span := range m.mentions {
			for i := span.from; i < span.to; i++ {
				truth[inside].Row(first + i)[span.kind] = 1
			}
			truth[opening].Row(first + span.from)[span.kind], truth[closing].Row(first + span.to - 1)[span.kind] = 1, 1
		}
	}
	prior := s.vector()
	s.addPrior(encoded, s.view(prior))
	return v.solve(ctx, prior)
}

func (v *kernelFit) compareExamples(encoded *encoding) {
	for head := range heads {
		v.typed[head], v.shared[head] = kernels.NewMatrix(v.rows(), v.rows()), kernels.NewMatrix(v.rows(), v.rows())
	}
	var c comparison
	c.eachBlock(encoded, v.encoding, func(from, to int) {
		for head := range heads {
			c.blendRows(v.typed[head].RowRange(from-margin, to-margin), &v.typedBlends[head])
			c.blendRows(v.shared[head].RowRange(from-margin, to-margin), &v.sharedBlends[head])
		}
	})
}

// applyKernel sets out to Kx.
func (v *kernelFit) applyKernel(out, x []float32) {
	coefficients, scores := v.view(x), v.view(out)
	for head := range heads {
		v.multiplier.Product(scores[head], v.typed[head].N(), coefficients[head].N(), kernels.Full, false)
		v.sums = rowSums(v.sums[:0], coefficients[head])
		for row := range v.rows() {
			kernels.Affine(scores[head].Row(row), 1, kernels.Dot(v.shared[head].Row(row), v.sums))
		}
	}
}

// errors sets out to the probabilities under the scores, less the truth.
func (v *kernelFit) errors(out, flat []float32) {
	clear(out)
	scores, marginals := v.view(flat), v.view(out)
	for at, m := range v.examples {
		from := v.starts[at] - margin
		v.lattice.sum(scores.rows(from, from+len(m.sentence)))
		v.lattice.marginals(marginals.rows(from, from+len(m.sentence)))
	}
	kernels.Axpy(-1, v.truth, out)
}

func (v *kernelFit) solve(ctx context.Context, scores []float32) ([]float32, error) {
	coefficients, gradient, image := v.vector(), v.vector(), v.vector()
	direction, shift, trial := v.vector(), v.vector(), v.vector() // shift is K times direction, as image is of gradient
	var first, previous float32
	length := float32(1e-3)
	v.errors(gradient, scores)
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		kernels.Axpy(1, coefficients, gradient)
		overlap := kernels.Dot(gradient, image)
		v.applyKernel(image, gradient)
		squaredNorm, keep := kernels.Dot(gradient, image), float32(0)
		if first = max(first, squaredNorm); !(squaredNorm > tolerance*min(first, 1e4)) {
			break
		}
		if round > 0 { // Polak and Ribière's rule, unless that leads uphill.
			if keep = max((squaredNorm-overlap)/previous, 0); keep*kernels.Dot(gradient, shift) >= squaredNorm {
				keep = 0
			}
		}
		previous = squaredNorm
		kernels.Affine(direction, keep, 0)
		kernels.Axpy(-1, gradient, direction)
		kernels.Affine(shift, keep, 0)
		kernels.Axpy(-1, image, shift)
		fixed, growing := kernels.Dot(coefficients, shift), kernels.Dot(direction, shift)
		length = lineSearch(kernels.Dot(gradient, shift), length, func(length float32) float32 {
			copy(trial, scores)
			kernels.Axpy(length, shift, trial)
			v.errors(gradient, trial)
			return fixed + length*growing + kernels.Dot(gradient, shift)
		})
		kernels.Axpy(length, direction, coefficients)
		scores, trial = trial, scores
	}
	return coefficients, ctx.Err()
}

// lineSearch returns a step length at which a rising slope, negative at 0, is near zero. It is the last that it has tried.
func lineSearch(atZero, length float32, slopeAt func(float32) float32) float32 {
	const tries, nearZero = 20, 0.2
	low, lowSlope, high, highSlope := float32(0), atZero, float32(0), float32(0)
	for try := 1; ; try++ {
		slope := slopeAt(length)
		if try == tries || max(slope, -slope) <= -nearZero*atZero {
			return length
		}
		if slope < 0 {
			low, lowSlope = length, slope
		} else {
			high, highSlope = length, slope
		}
		if high == 0 {
			length *= min(atZero/min(atZero-slope, atZero/4), 4)
		} else if share := lowSlope / (lowSlope - highSlope); share > 0.1 {
			length = low + (high-low)*min(share, 0.9)
		} else {
			length = low + (high-low)*0.1
		}
	}
}
