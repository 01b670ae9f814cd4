package mixed

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sluiceml/sluice/models/mixed/formula"
)

// associationLevel is the p-value below which a category counts as associated with usage.
const associationLevel = 0.001

// Confounders returns those of some categories, which the sample has and the formula lacks, that go with both the usage
// and the residuals. The likeliest to bias the treatments' effect come first. It holds the whole sample in memory.
//
// The order is that of the omitted-variable bias, with each level's mean residual for its coefficient. That is only a
// screen: refit to learn how far an estimate moves. A category that restates the response or the usage is no confounder.
func (m *Model) Confounders(treatments []string, candidates []formula.Input) ([]formula.Input, error) {
	e, err := newExposure(m.sample, treatments)
	if err != nil {
		return nil, err
	}
	var usage, response, residuals []float64
	codes, rows := make([][]float64, len(candidates)), m.newRows()
	err = m.sample.Scan(func(chunk Chunk) error {
		m.fill(rows, chunk)
		fitted := m.predict(rows, nil)
		usage, response = append(usage, e.usage(chunk)...), append(response, rows.response()...)
		residuals = append(residuals, floats.SubTo(fitted, rows.response(), fitted)...)
		for c, candidate := range candidates {
			codes[c] = append(codes[c], chunk.Values[columnIndex(m.sample.columns, candidate)]...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var found []formula.Input
	bias, byUsage, byResponse := map[formula.Input]float64{}, rank(usage), rank(response)
	for c, candidate := range candidates {
		levels := newCategory(codes[c])
		if levels.isAssociated(usage) && levels.isAssociated(residuals) && !levels.restates(byUsage) && !levels.restates(byResponse) {
			found, bias[candidate] = append(found, candidate), math.Abs(levels.between(usage, residuals))
		}
	}
	slices.SortStableFunc(found, func(a, b formula.Input) int { return cmp.Compare(bias[b], bias[a]) })
	return found, nil
}

// category is each row's level, and each level's rows.
type category struct{ codes, counts []float64 }

func newCategory(codes []float64) category {
	c := category{codes, make([]float64, int(floats.Max(codes))+1)}
	for _, code := range codes {
		c.counts[int(code)]++
	}
	return c
}

// between returns the part of the covariance of x and y that lies between the levels.
func (c category) between(x, y []float64) (covariance float64) {
	sums, meanX, meanY := make([][2]float64, len(c.counts)), stat.Mean(x, nil), stat.Mean(y, nil)
	for i, code := range c.codes {
		sums[int(code)][0] += x[i] - meanX
		sums[int(code)][1] += y[i] - meanY
	}
	for level, sum := range sums {
		covariance += sum[0] * sum[1] / max(c.counts[level], 1)
	}
	return covariance / float64(len(x))
}

// explains returns the share of the variance of x that lies between the levels.
func (c category) explains(x []float64) float64 { return c.between(x, x) / stat.PopVariance(x, nil) }

// isAssociated is the large-sample test of a one-way analysis of variance.
func (c category) isAssociated(x []float64) bool {
	statistic := float64(len(x)) * c.explains(x)
	return len(c.counts) > 1 && statistic > 0 && distuv.ChiSquared{K: float64(len(c.counts) - 1)}.Survival(statistic) < associationLevel
}

// ranking is some values' ranks, which ties share, and the rows from the least value up, with ties in no order.
type ranking struct {
	ranks []float64
	order []int
}

func rank(values []float64) ranking {
	r := ranking{make([]float64, len(values)), rand.New(rand.NewPCG(1, 1)).Perm(len(values))}
	slices.SortStableFunc(r.order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for start, end := 0, 0; start < len(values); start = end {
		for end < len(values) && values[r.order[end]] == values[r.order[start]] {
			end++
		}
		for _, row := range r.order[start:end] {
			r.ranks[row] = float64(start+end) / 2
		}
	}
	return r
}

// restates reports whether the category is only another form of the values. Either its levels nearly determine the values, as
// seconds do minutes, or the values determine its levels, as a time does "short" and "long". In both cases, rows that are
// neighbours by value share a level far more often than by chance.
func (c category) restates(values ranking) bool {
	const mostExplained, fewestChanges = 0.85, 0.1
	rows, changes := float64(len(c.codes)), 0.0
	for i, row := range values.order[1:] {
		if c.codes[row] != c.codes[values.order[i]] {
			changes++
		}
	}
	byChance := rows - floats.Dot(c.counts, c.counts)/rows
	return c.explains(values.ranks) > mostExplained || changes < fewestChanges*byChance
}
