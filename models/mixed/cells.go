package mixed

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	draws     = 500 // gives an interval's width to about 3%
	noDivisor = -1
)

// breakdown reduces the rows to one cell for each of its levels. A cell keeps its expected total time with and without the
// treatments, and the gradient of each total in the effects. The log of their ratio is nearly linear in the effects, so a draw
// costs one sparse product for a cell instead of an exp for each row.
type breakdown struct {
	*part                 // its two columns are the scenarios
	divisor   int         // the column by which times are divided, or noDivisor
	slopes    []*products // by part of the design
	totals    [][2]float64
	savings   []Saving // the usages are sums until the end
	rowLevels []int32  // of the latest chunk
}

func (m *Model) newBreakdown(g *grouping, divisor int) *breakdown {
	b := &breakdown{
		part: &part{grouping: g, names: []string{"observed", "withheld"}}, divisor: divisor,
		totals: make([][2]float64, len(g.levels)), savings: make([]Saving, len(g.levels)),
	}
	for _, p := range m.parts() {
		b.slopes = append(b.slopes, newProducts(b.part, p))
	}
	return b
}

func (b *breakdown) add(chunk Chunk, scenarios [2]scenario, l link) error {
	b.rowLevels = b.assign(chunk, b.rowLevels)
	for i, p := range b.slopes {
		if err := p.locate(b.rowLevels, scenarios[0].rows[i].levels); err != nil {
			return err
		}
	}
	weights := make([]float64, len(b.rowLevels))
	for w, scenario := range scenarios {
		for i, time := range scenario.times {
			share := 1.0
			if b.divisor != noDivisor {
				if share = 1 / chunk.Values[b.divisor][i]; share < 0 || !isFinite(share) {
					share = 0
				}
			}
			b.totals[b.rowLevels[i]][w] += share * time
			weights[i] = share * l.slope(time)
		}
		left := weighted(b.rowLevels, int32(w), weights)
		for i, p := range b.slopes {
			p.add(left, scenario.rows[i])
		}
	}
	return nil
}

// cell is the gradient of one level's log ratio, or of its difference, in the system's unknowns, and the sum of its squared draws.
type cell struct {
	at       []int32
	gradient []float64
	squares  float64
}

func (m *Model) cells(b *breakdown, difference bool) []cell {
	cells, lambdas := make([]cell, len(b.levels)), m.objective.lambdas(m.shapes)
	sizes := make([]int, len(cells))
	for _, p := range b.slopes {
		for _, pair := range p.pairs {
			sizes[pair[0]] += p.right.width()
		}
	}
	for i, size := range sizes {
		cells[i] = cell{at: make([]int32, 0, size), gradient: make([]float64, 0, size)}
	}
	for g, p := range b.slopes {
		k := p.right.width()
		slope := make([]float64, k)
		for i, pair := range p.pairs {
			c, totals, sums := &cells[pair[0]], b.totals[pair[0]], p.matrix(i)
			if difference {
				totals = [2]float64{1, 1}
			}
			floats.ScaleTo(slope, 1/totals[0], sums[:k])
			floats.AddScaled(slope, -1/totals[1], sums[k:])
			for j, value := range slope {
				if g < len(lambdas) {
					value = 0
					for row, x := range slope {
						value += x * lambdas[g][row*k+j]
					}
				}
				if value != 0 {
					c.at, c.gradient = append(c.at, m.objective.place[g][pair[1]]+int32(j)), append(c.gradient, value)
				}
			}
		}
	}
	return cells
}

// drawIntervals completes the savings of each breakdown.
func (c *counterfactual) drawIntervals(ctx context.Context, q Question) ([][]Saving, error) {
	breakdowns, difference := c.breakdowns, q.Effects && c.link == 0
	cells := make([][]cell, len(breakdowns))
	for i, b := range breakdowns {
		cells[i], b.slopes = c.cells(b, difference), nil
	}
	err := c.draw(ctx, q.Seed, func(departure []float64) {
		for _, some := range cells {
			for i := range some {
				change := dotGathered(some[i].gradient, departure, some[i].at)
				some[i].squares += change * change
			}
		}
	})
	results := make([][]Saving, len(breakdowns))
	for i, b := range breakdowns {
		for level, saving := range b.savings {
			totals, margin := b.totals[level], z95*math.Sqrt(cells[i][level].squares/draws)
			usage := saving.MeanUsage
			saving.Level, saving.MeanUsage, saving.Usage = b.levels[level], usage/float64(saving.Rows), saving.Usage/totals[1]
			known := !q.Effects || usage > 0
			if change := totals[0] - totals[1]; difference {
				saving.Effect = Range{change / usage, (change - margin) / usage, (change + margin) / usage}
			} else {
				ratio := totals[0] / totals[1]
				saving.Share = Range{1 - ratio, 1 - ratio*math.Exp(margin), 1 - ratio/math.Exp(margin)}
				known = known && totals[0] > 0 && totals[1] > 0 && isFinite(saving.Share.Low) && saving.Share.High < 1
				if q.Effects {
					saving.Effect = saving.effect()
				}
			}
			if known {
				results[i] = append(results[i], saving)
			}
		}
	}
	return results, err
}

// draw visits draws of the unknowns' departure from their estimates. Fixed and random effects are drawn jointly,
// since each is uncertain mostly in a way that the other makes up for.
func (m *Model) draw(ctx context.Context, seed uint64, visit func(departure []float64)) error {
	s := m.objective.system
	var cholesky mat.Cholesky
	if s.dense > 1 && !cholesky.Factorize(s.covariance(0)) {
		return errors.New("mixed: the posterior covariance is not positive definite")
	}
	random, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, s.unknowns())
	dense := x[s.sparse : len(x)-1]
	for range draws {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range len(x) - 1 {
			x[i] = m.ResidualSD * random.NormFloat64()
		}
		for i, normal := range slices.Backward(dense) { // times the transposed factor, in place
			row := cholesky.RawU().(*mat.TriDense).RawTriangular().Data[i*len(dense):][i:len(dense)]
			dense[i] = 0
			floats.AddScaled(dense[i:], normal, row)
		}
		for _, a := range m.dropped {
			dense[s.firstFixed()+a.column] = 0
		}
		s.substituteBack(x)
		visit(x)
	}
	return nil
}
