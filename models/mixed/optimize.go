package mixed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	maxSteps      = 300
	maxHalvings   = 16
	settledGain   = 1e-8 // a predicted fall in the criterion that is not worth a step
	roundingGain  = 1e-3 // a predicted fall that rounding can hide from the line search
	leastScale    = 1e-6 // the derivatives divide by the scales
	singularScale = 1e-4 // lme4's tolerance
)

// minimize runs Newton's method from the given shapes, and reports whether it converged.
func (o *objective) minimize(ctx context.Context, shapes []shape) ([]shape, bool, error) {
	value := o.evaluate(shapes, !o.reml)
	if !isFinite(value) {
		return shapes, false, nil
	}
	shapes, value = o.rescale(shapes, value)
	for range maxSteps {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		step, gain := o.model(shapes).newtonStep()
		if gain < settledGain {
			return moved(shapes, step), true, nil
		}
		next, lower := o.search(shapes, value, step, gain)
		if next == nil {
			return shapes, gain < roundingGain || o.isStationary(shapes), nil
		}
		shapes, value = next, lower
	}
	return shapes, false, nil
}

// isStationary tells a minimum, where the approximate Hessian saw a saddle, from a search that failed.
func (o *objective) isStationary(shapes []shape) bool {
	o.evaluate(shapes, !o.reml)
	q := o.model(shapes)
	floats.Div(q.gradient, q.units)
	return floats.Dot(q.gradient, q.gradient) < roundingGain
}

// rescale brings each scale to the right size by the fixed-point update of Fellner and Schall, which, unlike a
// Newton step, works from far away.
func (o *objective) rescale(shapes []shape, value float64) ([]shape, float64) {
	const rounds, reach, near = 4, 20, 1.5
	for range rounds {
		u, next, furthest := o.solution(), slices.Clone(shapes), 1.0
		for b, s := range shapes {
			observed, expected := o.moments(s, u)
			change := mat.NewDense(s.width, s.width, nil)
			for i, scale := range s.scales {
				ratio := math.Sqrt((observed.At(i, i) + 1e-9) / (max(expected.At(i, i), 0) + 1e-9))
				ratio = min(max(ratio, 1.0/reach), reach)
				change.Set(i, i, scale*(ratio-1))
				furthest = max(furthest, ratio)
			}
			next[b] = s.moved(change)
		}
		lower := o.evaluate(next, !o.reml)
		if lower > value {
			return shapes, o.evaluate(shapes, !o.reml)
		}
		if shapes, value = next, lower; furthest < near {
			break
		}
	}
	return shapes, value
}

// newtonStep returns the step to the model's minimum and the fall that it predicts.
// Where the model curves down, the step goes downhill far enough to leave the saddle.
func (q quadratic) newtonStep() (step []float64, gain float64) {
	const flat, concave = 1e-7, -1e-3
	n := len(q.gradient)
	scaled, gradient := mat.NewSymDense(n, nil), floats.DivTo(make([]float64, n), q.gradient, q.units)
	for i := range n {
		for j := range i + 1 {
			scaled.SetSym(i, j, q.hessian.At(i, j)/(q.units[i]*q.units[j]))
		}
	}
	step = make([]float64, n)
	var eigen mat.EigenSym
	if !eigen.Factorize(scaled, true) {
		return step, math.Inf(1)
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for i, curvature := range eigen.Values(nil) {
		direction := mat.Col(nil, i, &vectors)
		slope := floats.Dot(direction, gradient)
		length := math.Abs(slope) / max(math.Abs(curvature), flat)
		if curvature < concave {
			length = max(length, 0.5)
			gain -= curvature * length * length / 2
		}
		gain += math.Abs(slope) * length / 2
		floats.AddScaled(step, -math.Copysign(length, slope), direction)
	}
	floats.Div(step, q.units)
	return step, gain
}

// search shortens the step until the criterion falls, and leaves the system there. It returns nil if none does.
func (o *objective) search(shapes []shape, value float64, step []float64, gain float64) ([]shape, float64) {
	longest := 1.0
	for a, p := range parameters(shapes) {
		longest = max(longest, math.Abs(step[a])/(2*shapes[p.shape].scales[0]+0.5))
	}
	floats.Scale(1/longest, step)
	for range maxHalvings {
		next := moved(shapes, step)
		if lower := o.evaluate(next, !o.reml); value-lower > 1.75*gain {
			return o.lengthenStep(shapes, step, lower)
		} else if lower < value {
			return next, lower
		}
		floats.Scale(0.4, step)
		if gain *= 0.4; gain < 100*settledGain {
			break
		}
	}
	return nil, value
}

// lengthenStep lengthens a step that gained far more than predicted: with few levels, the average information can
// overstate the curvature many times.
func (o *objective) lengthenStep(shapes []shape, step []float64, value float64) ([]shape, float64) {
	best := moved(shapes, step)
	for range maxHalvings {
		floats.Scale(3, step)
		next := moved(shapes, step)
		lower := o.evaluate(next, !o.reml)
		if lower >= value {
			break
		}
		best, value = next, lower
	}
	return best, o.evaluate(best, !o.reml)
}

func moved(shapes []shape, step []float64) []shape {
	next := make([]shape, len(shapes))
	for b, s := range shapes {
		change := mat.NewDense(s.width, s.width, nil)
		for row := range s.width {
			step = step[copy(change.RawRowView(row)[:row+1], step):]
		}
		next[b] = s.moved(change)
	}
	return next
}

// moved returns the shapes after a step, with their principal axes found anew. A Cholesky factor in a fixed order, as lme4 has,
// is ill-conditioned when an early variance nears zero, and optimizers stall there.
func (s shape) moved(change *mat.Dense) shape {
	var factor, axes mat.Dense
	factor.Add(change, mat.NewDiagDense(s.width, s.scales))
	factor.Mul(s.axes, &factor)
	var svd mat.SVD
	if !isFinite(mat.Sum(&factor)) || !svd.Factorize(&factor, mat.SVDFullU) {
		return s
	}
	svd.UTo(&axes)
	s.axes, s.scales = &axes, svd.Values(nil)
	for i, scale := range s.scales {
		s.scales[i] = max(scale, leastScale)
	}
	return s
}

// snapToZero sets the scales that have reached the boundary to zero, and reports whether there were any.
func (s shape) snapToZero() bool {
	first := slices.IndexFunc(s.scales, func(scale float64) bool { return scale < singularScale })
	if first >= 0 {
		clear(s.scales[first:])
	}
	return first >= 0
}
