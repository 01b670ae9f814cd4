package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// Limits on what Diagnose keeps.
const (
	keptResiduals = 20_000
	keptLevels    = 2000
)

// Diagnostics is the data for checking a fit's assumptions.
type Diagnostics struct {
	// Fitted and Scaled, the residual over its standard deviation, are those of evenly spaced rows.
	Fitted, Scaled []float64
	// Quartiles are the least and greatest scaled residual of all rows, around the quartiles of Scaled.
	Quartiles [5]float64
	Shrinkage []Shrinkage
}

// Shrinkage compares the modes of one effect with what each level's own rows would say, for evenly spaced levels.
type Shrinkage struct {
	Group, Term           string
	Rows, Alone, Shrunken []float64
}

// Diagnose reads the sample once.
func (m *Model) Diagnose() (*Diagnostics, error) {
	d := &Diagnostics{}
	least, greatest, stride := math.Inf(1), math.Inf(-1), (m.Rows+keptResiduals-1)/keptResiduals
	// For each group, the products of its columns with the residuals, and with ones to count its rows.
	var sums []*products
	counts := make([][]float64, len(m.groups))
	for g, group := range m.groups {
		sums = append(sums, newProducts(&part{grouping: group.grouping, names: []string{"residual"}}, group))
		counts[g] = make([]float64, len(group.levels))
	}
	var fitted, residuals []float64
	rows, seen := m.newRows(), int64(0)
	err := m.sample.Scan(func(chunk Chunk) error {
		m.fill(rows, chunk)
		fitted = m.predict(rows, fitted)
		residuals = floats.SubTo(resize(residuals, len(fitted)), rows.response(), fitted)
		floats.AddConst(m.responseCentre(), residuals)
		least, greatest = min(least, floats.Min(residuals)), max(greatest, floats.Max(residuals))
		for i := (stride - seen%stride) % stride; i < int64(len(fitted)); i += stride {
			d.Fitted, d.Scaled = append(d.Fitted, fitted[i]), append(d.Scaled, residuals[i]/m.ResidualSD)
		}
		seen += int64(len(fitted))
		for g, p := range sums {
			if err := p.locate(rows[g].levels, rows[g].levels); err != nil {
				return err
			}
			p.add(weighted(rows[g].levels, 0, residuals), rows[g])
			for _, level := range rows[g].levels {
				counts[g][level]++
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sorted := slices.Sorted(slices.Values(d.Scaled))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	d.Quartiles = [5]float64{least / m.ResidualSD, quantile(0.25), quantile(0.5), quantile(0.75), greatest / m.ResidualSD}
	for _, s := range m.shapes {
		d.Shrinkage = append(d.Shrinkage, m.shrinkage(s, sums[s.index], counts[s.index])...)
	}
	return d, nil
}

// shrinkage refits each level's effects in a block by least squares, with all other effects as fitted.
// It passes over a level whose own rows cannot settle them.
func (m *Model) shrinkage(s shape, residuals *products, counts []float64) []Shrinkage {
	result := make([]Shrinkage, s.width)
	for i := range result {
		result[i].Group, result[i].Term = s.group.name, s.group.names[s.first+i]
	}
	own, width := m.objective.cross.between(s.index, s.index), s.group.width()
	for level := 0; level < len(counts); level += (len(counts) + keptLevels - 1) / keptLevels {
		var cholesky mat.Cholesky
		var step mat.VecDense
		gram := mat.NewSymDense(width, own.matrix(level)).SliceSym(s.first, s.first+s.width)
		if !cholesky.Factorize(gram) || cholesky.Cond() > 1/rankTolerance ||
			cholesky.SolveVecTo(&step, mat.NewVecDense(s.width, residuals.matrix(level)[s.first:][:s.width])) != nil {
			continue
		}
		shrunken := slices.Clone(m.coefficients[s.index][level*width+s.first:][:s.width])
		alone := floats.AddTo(make([]float64, s.width), shrunken, step.RawVector().Data)
		s.uncentre(shrunken)
		s.uncentre(alone)
		for i := range result {
			r := &result[i]
			r.Rows, r.Alone, r.Shrunken = append(r.Rows, counts[level]), append(r.Alone, alone[i]), append(r.Shrunken, shrunken[i])
		}
	}
	return result
}
