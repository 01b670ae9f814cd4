package mixed

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// system is the penalized least-squares problem at one value of Λ, where the random effects are b = Λu:
//
//	⎡ ΛᵀZᵀZΛ + I   ΛᵀZᵀX   ΛᵀZᵀy ⎤
//	⎢              XᵀX     Xᵀy   ⎥
//	⎣                      yᵀy   ⎦
//
// Once factored, each cluster's panel holds its rows [R W] of the upper Cholesky factor, and the dense matrix holds
// minus the inverse of what the clusters leave, with the solution and the residual sum of squares in y's column.
type system struct {
	*layout
	cross   crossProducts
	targets [][][]target // as cross, then by pair
	values  []float64    // the panels, then the dense matrix
	sweeper *sweeper

	logDetRandom, logDetFixed float64
	// covariances holds, by group, the (levels, width, width) covariances of u, in units of the residual variance.
	covariances [][]float64
}

func newSystem(l *layout, cross crossProducts) *system {
	s := &system{layout: l, cross: cross, values: make([]float64, l.storage+l.dense*l.dense), sweeper: newSweeper(l.dense)}
	s.targets = make([][][]target, len(cross))
	for i := range cross {
		for j, p := range cross[i] {
			targets := make([]target, len(p.pairs))
			for k, pair := range p.pairs {
				targets[k] = l.locate(member{int32(i), pair[0]}, member{int32(i + j), pair[1]})
			}
			s.targets[i] = append(s.targets[i], targets)
		}
	}
	for _, p := range l.parts[:len(l.parts)-1] {
		s.covariances = append(s.covariances, make([]float64, p.effects()*p.width()))
	}
	return s
}

func (s *system) panel(c *cluster) []float64 { return s.values[c.start:][:c.size*c.width()] }

func (s *system) matrix() []float64 { return s.values[s.storage:] }

func (s *system) unknowns() int { return s.sparse + s.dense }

// firstFixed is the index of X's first column in the dense matrix.
func (s *system) firstFixed() int { return s.dense - s.parts[len(s.parts)-1].width() }

func (s *system) sumOfSquares() float64 { return s.values[len(s.values)-1] }

// factor solves the system for each group's Λ, and reports whether rounding let it.
// If givenFixed, the covariances take the fixed effects as known.
func (s *system) factor(lambdas [][]float64, givenFixed bool) bool {
	s.assemble(lambdas)
	s.logDetRandom = 0
	for i := range s.clusters {
		s.logDetRandom += s.eliminateCluster(&s.clusters[i])
	}
	s.logDetRandom += s.sweeper.sweep(s.matrix(), 0, s.firstFixed())
	if givenFixed {
		s.findCovariances(s.firstFixed())
	}
	s.logDetFixed = s.sweeper.sweep(s.matrix(), s.firstFixed(), s.dense-1)
	if !givenFixed {
		s.findCovariances(s.dense - 1)
	}
	return isFinite(s.logDetRandom+s.logDetFixed) && s.sumOfSquares() > 0
}

func (s *system) assemble(lambdas [][]float64) {
	clear(s.values)
	fixed := len(s.parts) - 1
	for i := range fixed {
		for j := i; j < fixed; j++ {
			s.addScaled(s.cross.between(i, j), s.targets[i][j-i], lambdas[i], lambdas[j])
		}
		s.addScaled(s.cross.between(i, fixed), s.targets[i][fixed-i], lambdas[i], nil)
		for _, t := range s.targets[i][0] {
			for k := range s.parts[i].width() {
				s.values[t.start+k*int(t.down+t.across)]++
			}
		}
	}
	gram, t := s.cross.fixed(), s.targets[fixed][0][0]
	for row, width := 0, gram.left.width(); row < width; row++ {
		copy(s.values[t.start+row*s.dense:], gram.sums[row*width:][:width])
	}
}

// addScaled stores leftᵀ·M·right for each matrix M of p. A nil right is the identity.
func (s *system) addScaled(p *products, targets []target, left, right []float64) {
	rows, columns := p.left.width(), p.right.width()
	row := make([]float64, columns)
	for pair, t := range targets {
		m := p.sums[pair*rows*columns:]
		for i := range rows {
			for j := range row {
				sum := 0.0
				for k := range rows {
					sum += left[k*rows+i] * m[k*columns+j]
				}
				row[j] = sum
			}
			for j, sum := range row {
				if right != nil {
					sum = 0
					for k, x := range row {
						sum += x * right[k*columns+j]
					}
				}
				s.values[t.start+i*int(t.down)+j*int(t.across)] = sum
			}
		}
	}
}

// eliminateCluster factors a panel, takes WᵀW from the dense matrix, and returns the block's log determinant.
func (s *system) eliminateCluster(c *cluster) float64 {
	panel, width, dense := s.panel(c), c.width(), s.matrix()
	logDet := 0.0
	for r := range c.size {
		logDet += math.Log(panel[r*width+r])
		eliminate(panel, c.size, width, r)
	}
	// Two rows at a time halve the scattered writes.
	for r := 0; r < c.size; r += 2 {
		v, w, paired := panel[r*width+c.size:(r+1)*width], panel[r*width+c.size:(r+1)*width], 0.0
		if r+1 < c.size {
			w, paired = panel[(r+1)*width+c.size:(r+2)*width], 1
		}
		for i, at := range c.neighbours {
			subtractScattered(dense[int(at)*s.dense:], c.neighbours[i:], v[i], v[i:], paired*w[i], w[i:])
		}
	}
	return logDet
}

func subtractScattered(row []float64, at []int32, a float64, x []float64, b float64, y []float64) {
	x, y = x[:len(at)], y[:len(at)]
	for j, column := range at {
		row[column] -= a*x[j] + b*y[j]
	}
}

// solution returns u, then β, then -1 for y.
func (s *system) solution() []float64 {
	x := make([]float64, s.unknowns())
	for i := range s.dense - 1 {
		x[s.sparse+i] = s.matrix()[(i+1)*s.dense-1]
	}
	x[len(x)-1] = -1
	s.substituteBack(x)
	return x
}

// substituteBack completes the solution of Rx = z, given z for the clusters and x for the dense unknowns.
func (s *system) substituteBack(x []float64) {
	for i := range s.clusters {
		c := &s.clusters[i]
		own, panel := x[c.first:][:c.size], s.panel(c)
		for r := c.size - 1; r >= 0; r-- {
			row := panel[r*c.width():][:c.width()]
			known := floats.Dot(row[r+1:c.size], own[r+1:]) + dotGathered(row[c.size:], x[s.sparse:], c.neighbours)
			own[r] = (own[r] - known) / row[r]
		}
	}
}

func dotGathered(x, y []float64, at []int32) float64 {
	x = x[:len(at)]
	var even, odd float64
	j := 1
	for ; j < len(at); j += 2 {
		even += x[j-1] * y[at[j-1]]
		odd += x[j] * y[at[j]]
	}
	if j == len(at) {
		even += x[j-1] * y[at[j-1]]
	}
	return even + odd
}

// solve multiplies x in place by the inverse of the system without y.
func (s *system) solve(x []float64) {
	rest := x[s.sparse:]
	for i := range s.clusters {
		c := &s.clusters[i]
		own, panel := x[c.first:][:c.size], s.panel(c)
		for r := range own {
			row := panel[r*c.width():][:c.width()]
			own[r] /= row[r]
			floats.AddScaled(own[r+1:], -own[r], row[r+1:c.size])
			for j, at := range c.neighbours {
				rest[at] -= own[r] * row[c.size+j]
			}
		}
	}
	n := s.dense - 1
	product := make([]float64, s.dense)
	for i := range n {
		row := s.matrix()[i*s.dense:][i:n]
		product[i] -= floats.Dot(row, rest[i:n])
		floats.AddScaled(product[i+1:n], -rest[i], row[1:])
	}
	copy(rest, product)
	s.substituteBack(x)
}
