package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sluiceml/sluice/internal/usererr"
)

// shape is a block's relative covariance by its principal axes: Λ = whiten · axes · diag(scales).
type shape struct {
	*block
	index  int        // of the block's group among the parts
	whiten *mat.Dense // makes the block's columns orthonormal over the rows, so that no unit of measure matters
	axes   *mat.Dense
	scales []float64 // descending
}

// startingShape gives every direction of a block the same moderate spread.
func startingShape(b *block, index int, own *products, rows int64) (shape, error) {
	pooled, width := make([]float64, b.width*b.width), b.group.width()
	for level := range own.pairs {
		for i := range b.width {
			floats.AddScaled(pooled[i*b.width:][:b.width], 1/float64(rows), own.matrix(level)[(b.first+i)*width+b.first:][:b.width])
		}
	}
	names := b.group.names[b.first:][:b.width]
	if found := aliases(pooled, names); len(found) > 0 {
		return shape{}, usererr.New("%s %s, so its effect cannot vary by %s", names[found[0].column], found[0].reason, b.group.name).
			Then("leave it out of the model")
	}
	whiten, _ := inverseRoot(pooled, b.width, b.width)
	axes := mat.DenseCopyOf(mat.NewDiagDense(b.width, slices.Repeat([]float64{1}, b.width)))
	return shape{b, index, mat.NewDense(b.width, b.width, whiten), axes, slices.Repeat([]float64{0.5}, b.width)}, nil
}

func (s shape) lambda() *mat.Dense {
	var lambda mat.Dense
	lambda.Product(s.whiten, s.axes, mat.NewDiagDense(s.width, s.scales))
	return &lambda
}

// objective is the profiled REML criterion or deviance, as a function of the blocks' shapes.
type objective struct {
	*system
	reml        bool
	freedom     float64 // the divisor of the residual sum of squares
	evaluations int
}

// lambdas returns each group's Λ, which is block diagonal.
func (o *objective) lambdas(shapes []shape) [][]float64 {
	lambdas := make([][]float64, len(o.covariances))
	for _, s := range shapes {
		width := s.group.width()
		if lambdas[s.index] == nil {
			lambdas[s.index] = make([]float64, width*width)
		}
		lambda := s.lambda()
		for i := range s.width {
			copy(lambdas[s.index][(s.first+i)*width+s.first:], lambda.RawRowView(i))
		}
	}
	return lambdas
}

// evaluate returns equation 34 or 41 of Bates et al. (2015), or +Inf where it cannot be computed.
func (o *objective) evaluate(shapes []shape, givenFixed bool) float64 {
	o.evaluations++
	if !o.factor(o.lambdas(shapes), givenFixed) {
		return math.Inf(1)
	}
	value := o.logDetRandom + o.freedom*(1+math.Log(2*math.Pi*o.variance()))
	if o.reml {
		value += o.logDetFixed
	}
	return value
}

func (o *objective) variance() float64 { return o.sumOfSquares() / o.freedom }

// moments returns the sums over a block's levels of uuᵀ/σ², and of what that is expected to be.
// Their difference is the criterion's slope in the covariance of u.
func (o *objective) moments(s shape, u []float64) (observed, expected *mat.Dense) {
	observed, expected = mat.NewDense(s.width, s.width, nil), mat.NewDense(s.width, s.width, nil)
	width, precision := s.group.width(), 1/o.variance()
	for i := range s.width {
		seen, due := observed.RawRowView(i), expected.RawRowView(i)
		for level, place := range o.place[s.index] {
			own, spread := u[int(place)+s.first:], o.covariances[s.index][(level*width+s.first+i)*width+s.first:]
			for j := range s.width {
				seen[j] += own[i] * own[j] * precision
				if i == j {
					due[j] += 1 - spread[j]
				} else {
					due[j] -= spread[j]
				}
			}
		}
	}
	return observed, expected
}

// parameter is the element (row, column) of a lower triangular Δ that moves a block to axes·(diag(scales) + Δ).
type parameter struct{ shape, row, column int }

func parameters(shapes []shape) []parameter {
	var all []parameter
	for b, s := range shapes {
		for row := range s.width {
			for column := range row + 1 {
				all = append(all, parameter{b, row, column})
			}
		}
	}
	return all
}

// quadratic is a model of the criterion around the shapes last evaluated.
type quadratic struct {
	gradient []float64
	hessian  *mat.SymDense
	units    []float64 // by parameter: the square root of the size of its curvature
}

// model returns the exact gradient, and a Hessian that is the average information (Gilmour, Thompson and Cullis 1995)
// plus the curvature of Δ ↦ ΛΛᵀ. The second part is what draws a variance to exactly zero in a few steps.
func (o *objective) model(shapes []shape) quadratic {
	u, params := o.solution(), parameters(shapes)
	q := quadratic{make([]float64, len(params)), o.information(shapes, params, u), make([]float64, len(params))}
	slopes := make([]*mat.Dense, len(shapes))
	for b, s := range shapes {
		observed, expected := o.moments(s, u)
		expected.Sub(expected, observed)
		slopes[b] = expected
	}
	for a, p := range params {
		scales, slope := shapes[p.shape].scales, slopes[p.shape]
		q.gradient[a] = 2 * slope.At(p.row, p.column) / scales[p.row]
		for b, other := range params[:a+1] {
			if other.shape != p.shape || other.column != p.column {
				continue
			}
			curvature := 2 * slope.At(p.row, other.row) / (scales[p.row] * scales[other.row])
			if a == b {
				q.units[a] = math.Sqrt(math.Abs(q.hessian.At(a, a)) + math.Abs(curvature) + 1e-4/(1+scales[0]*scales[0]))
			}
			q.hessian.SetSym(a, b, q.hessian.At(a, b)+curvature)
		}
	}
	return q
}

// information computes the average information matrix. ΛᵀZᵀPZΛ is the identity less the inverse of the system, so each parameter
// costs one solve.
func (o *objective) information(shapes []shape, params []parameter, u []float64) *mat.SymDense {
	// each visits the non-zero elements of the parameter's working variate, as coefficients of ZΛ.
	each := func(p parameter, visit func(at int, value float64)) {
		s := shapes[p.shape]
		for _, place := range o.place[s.index] {
			row, column := int(place)+s.first+p.row, int(place)+s.first+p.column
			visit(row, u[column]/s.scales[p.row])
			visit(column, u[row]/s.scales[p.row])
		}
	}
	information := mat.NewSymDense(len(params), nil)
	variate, solved, withResponse := make([]float64, len(u)), make([]float64, len(u)), make([]float64, len(params))
	for a, p := range params {
		clear(variate)
		each(p, func(at int, value float64) { variate[at] += value })
		withResponse[a] = floats.Dot(variate, u)
		copy(solved, variate)
		o.solve(solved)
		floats.Sub(variate, solved)
		for b, other := range params[:a+1] {
			sum := -withResponse[a] * withResponse[b] / o.sumOfSquares() // σ is profiled out
			each(other, func(at int, value float64) { sum += variate[at] * value })
			information.SetSym(a, b, sum/o.variance())
		}
	}
	return information
}
