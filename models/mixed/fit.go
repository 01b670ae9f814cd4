// Package mixed fits linear mixed models, and estimates from them what a treatment saved.
//
// The model and its criteria are those of Bates, Mächler, Bolker and Walker (2015), "Fitting linear mixed-effects
// models using lme4". As in MixedModels.jl, the rows are reduced to cross-products and the largest group is
// eliminated block by block. We depart from both in the optimizer: they search without derivatives, in hundreds of
// evaluations; we invert the dense block, which gives the exact gradient, and take about ten Newton steps.
package mixed

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// Method is the criterion that a fit minimizes.
type Method string

// The criteria.
const (
	REML Method = "reml" // restricted maximum likelihood
	ML   Method = "ml"   // maximum likelihood, for comparing models with different fixed effects
)

// Model is a fitted model. It reads its sample again for Savings and Diagnose.
type Model struct {
	Summary

	*design
	formula   *formula.Formula
	objective *objective
	shapes    []shape
	dropped   []alias
	// coefficients are, by part, the (levels, width) effects of the centred columns. The response's is 0.
	coefficients [][]float64
}

// Fit estimates the model on a sample that was selected for the same formula.
func Fit(ctx context.Context, f *formula.Formula, sample *Sample, method Method) (*Model, error) {
	return fit(ctx, f, sample, method, nil)
}

// fit starts from the shapes of a model with the same random effects, if there are any.
func fit(ctx context.Context, f *formula.Formula, sample *Sample, method Method, start []shape) (*Model, error) {
	d, err := newDesign(f, sample)
	if err != nil {
		return nil, err
	}
	m := &Model{design: d, formula: f}
	if err := m.prepare(method); err != nil {
		return nil, err
	}
	for i, s := range start {
		m.shapes[i].axes = s.axes
		for j, scale := range s.scales {
			m.shapes[i].scales[j] = max(scale, 100*singularScale)
		}
	}
	if m.shapes, m.Converged, err = m.objective.minimize(ctx, m.shapes); err != nil {
		return nil, err
	}
	for _, s := range m.shapes {
		if s.snapToZero() && !slices.Contains(m.SingularGroups, s.group.name) {
			m.SingularGroups = append(m.SingularGroups, s.group.name)
		}
	}
	criterion := m.objective.evaluate(m.shapes, true)
	squares := m.objective.cross.fixed().sums
	if !isFinite(criterion) || m.objective.sumOfSquares() < rankTolerance*squares[len(squares)-1] {
		return nil, usererr.New("the model fits %s exactly, so there is no noise to estimate", f.Response).
			Then("check that the response varies within groups, and is not computed from the predictors")
	}
	m.coefficients = m.effects(m.objective.solution(), m.objective.lambdas(m.shapes))
	m.summarize(method, criterion)
	return m, nil
}

func (m *Model) prepare(method Method) error {
	cross, err := m.reduce()
	if err != nil {
		return err
	}
	if m.dropped, err = m.dropAliases(cross); err != nil {
		return err
	}
	for _, b := range m.blocks {
		index := slices.Index(m.groups, b.group)
		s, err := startingShape(b, index, cross.between(index, index), m.sample.Rows)
		if err != nil {
			return err
		}
		m.shapes = append(m.shapes, s)
	}
	l, err := newLayout(m.parts(), cross)
	if err != nil {
		return err
	}
	m.objective = &objective{system: newSystem(l, cross), reml: method == REML, freedom: float64(m.sample.Rows)}
	if method == REML {
		m.objective.freedom -= float64(m.fixed.width() - 1 - len(m.dropped))
	}
	return nil
}

// effects turns the system's unknowns into coefficients by part.
func (m *Model) effects(x []float64, lambdas [][]float64) [][]float64 {
	var effects [][]float64
	for g, group := range m.groups {
		k, b := group.width(), make([]float64, group.effects())
		for level, place := range m.objective.place[g] {
			for i := range k {
				for j, u := range x[place:][:k] {
					b[level*k+i] += lambdas[g][i*k+j] * u
				}
			}
		}
		effects = append(effects, b)
	}
	beta := slices.Clone(x[len(x)-m.fixed.width():])
	beta[len(beta)-1] = 0
	for _, a := range m.dropped {
		beta[a.column] = 0
	}
	return append(effects, beta)
}

// predict returns the fitted response of each row, in the memory of buffer.
func (m *Model) predict(rows designRows, buffer []float64) []float64 {
	fitted := resize(buffer, len(rows[0].levels))
	centre := m.responseCentre()
	for i := range fitted {
		fitted[i] = centre
	}
	for i, p := range m.parts() {
		rows[i].addProducts(fitted, m.coefficients[i], p.width())
	}
	return fitted
}

func (m *Model) responseCentre() float64 { return m.fixed.terms[len(m.fixed.terms)-1].centre }
