package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// z95 is the half-width of a 95% normal interval, in standard deviations.
const z95 = 1.959963984540054

// Summary is what a fit found, under lme4's names and in its order.
type Summary struct {
	Formula        string        `json:"formula"`
	Method         Method        `json:"method"`
	Rows           int64         `json:"rows"`
	Excluded       []Exclusion   `json:"excluded"`
	Groups         []Group       `json:"groups"`
	Fixed          []Coefficient `json:"fixed"`
	Dropped        []Dropped     `json:"dropped"`
	Components     []Component   `json:"variance_components"`
	Correlations   []Correlation `json:"correlations"`
	ResidualSD     float64       `json:"residual_sd"`
	REMLCriterion  *float64      `json:"reml_criterion,omitempty"`
	Likelihood     *Likelihood   `json:"likelihood,omitempty"` // of an ML fit
	Singular       bool          `json:"singular"`
	SingularGroups []string      `json:"singular_groups,omitempty"`
	Converged      bool          `json:"converged"`
	Evaluations    int           `json:"evaluations"`
	Modes          []Mode        `json:"conditional_modes"`
}

// Likelihood is what models fitted by ML are compared by.
type Likelihood struct {
	Deviance float64 `json:"deviance"`
	AIC      float64 `json:"aic"`
	BIC      float64 `json:"bic"`
}

// Group is a grouping of the rows.
type Group struct {
	Name   string `json:"name"`
	Levels int    `json:"levels"`
}

// Coefficient is a fixed effect, with its 95% Wald interval.
type Coefficient struct {
	Term     string  `json:"term"`
	Estimate float64 `json:"estimate"`
	SE       float64 `json:"se"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Dropped is a fixed effect that the data cannot estimate.
type Dropped struct {
	Term   string `json:"term"`
	Reason string `json:"reason"` // such as "is constant"
}

// Component is how far one effect varies between a group's levels.
type Component struct {
	Group string  `json:"group"`
	Term  string  `json:"term"`
	SD    float64 `json:"sd"`
}

// Correlation is that of two effects over a group's levels.
type Correlation struct {
	Group string    `json:"group"`
	Terms [2]string `json:"terms"`
	Value *float64  `json:"value"` // nil if either does not vary
}

// Mode is one level's shrunken departure from a fixed effect. As in lme4, SD takes the fixed effects as known.
type Mode struct {
	Group    string  `json:"group"`
	Level    string  `json:"level"`
	Term     string  `json:"term"`
	Estimate float64 `json:"estimate"`
	SD       float64 `json:"sd"`
}

// Interval returns the 95% interval of the mode.
func (m Mode) Interval() (low, high float64) { return m.Estimate - z95*m.SD, m.Estimate + z95*m.SD }

func (m *Model) summarize(method Method, criterion float64) {
	m.Formula, m.Method, m.Rows = m.formula.Text, method, m.sample.Rows
	m.ResidualSD, m.Evaluations = math.Sqrt(m.objective.variance()), m.objective.evaluations
	m.Singular = len(m.SingularGroups) > 0
	// Empty lists are [] in JSON, not null.
	m.Excluded = append([]Exclusion{}, m.sample.Excluded...)
	m.Fixed, m.Dropped, m.Correlations = []Coefficient{}, []Dropped{}, []Correlation{}
	m.summarizeFixed()
	for _, s := range m.shapes {
		if group := (Group{s.group.name, len(s.group.levels)}); !slices.Contains(m.Groups, group) {
			m.Groups = append(m.Groups, group)
		}
		lambda := s.uncentred(s.lambda())
		m.summarizeSpread(s, lambda)
		m.summarizeModes(s, lambda)
	}
	if method == REML {
		m.REMLCriterion = &criterion
		return
	}
	count := float64(len(m.Fixed) + len(parameters(m.shapes)) + 1)
	m.Likelihood = &Likelihood{criterion, criterion + 2*count, criterion + math.Log(float64(m.Rows))*count}
}

// uncentred applies uncentre to each column of a matrix, in place.
func (b *block) uncentred(a *mat.Dense) *mat.Dense {
	for j := range b.width {
		column := mat.Col(nil, j, a)
		b.uncentre(column)
		a.SetCol(j, column)
	}
	return a
}

// covariance returns that of the dense unknowns from first on, without y, in units of the residual variance.
func (s *system) covariance(first int) *mat.SymDense {
	n := s.dense - 1 - first
	values := make([]float64, n*n)
	for i := range n {
		floats.ScaleTo(values[i*n+i:(i+1)*n], -1, s.matrix()[(first+i)*(s.dense+1):][:n-i])
	}
	return mat.NewSymDense(n, values)
}

func (m *Model) summarizeFixed() {
	n := m.fixed.width() - 1
	if n == 0 {
		return
	}
	all := &block{group: m.fixed, width: n}
	covariance := mat.DenseCopyOf(m.objective.covariance(m.objective.firstFixed()))
	for _, a := range m.dropped {
		covariance.Set(a.column, a.column, 0)
		m.Dropped = append(m.Dropped, Dropped{m.fixed.names[a.column], a.reason})
	}
	covariance = all.uncentred(mat.DenseCopyOf(all.uncentred(covariance).T()))
	estimates := slices.Clone(m.coefficients[len(m.groups)][:n])
	all.uncentre(estimates)
	estimates[0] += m.responseCentre()
	for i, estimate := range estimates {
		if !slices.ContainsFunc(m.dropped, func(a alias) bool { return a.column == i }) {
			se := m.ResidualSD * math.Sqrt(covariance.At(i, i))
			m.Fixed = append(m.Fixed, Coefficient{m.fixed.names[i], estimate, se, estimate - z95*se, estimate + z95*se})
		}
	}
}

func (m *Model) summarizeSpread(s shape, lambda *mat.Dense) {
	names := s.group.names[s.first:][:s.width]
	for i, name := range names {
		row := lambda.RawRowView(i)
		m.Components = append(m.Components, Component{s.group.name, name, m.ResidualSD * floats.Norm(row, 2)})
		for j := i + 1; j < s.width; j++ {
			other := lambda.RawRowView(j)
			correlation := Correlation{Group: s.group.name, Terms: [2]string{name, names[j]}}
			if value := floats.Dot(row, other) / (floats.Norm(row, 2) * floats.Norm(other, 2)); isFinite(value) {
				correlation.Value = new(min(max(value, -1), 1))
			}
			m.Correlations = append(m.Correlations, correlation)
		}
	}
}

func (m *Model) summarizeModes(s shape, lambda *mat.Dense) {
	width, estimates := s.group.width(), make([]float64, s.width)
	for level, name := range s.group.levels {
		copy(estimates, m.coefficients[s.index][level*width+s.first:])
		s.uncentre(estimates)
		spread := m.objective.covariances[s.index][(level*width+s.first)*width+s.first:]
		for i, estimate := range estimates {
			row, variance := lambda.RawRowView(i), 0.0
			for j, weight := range row {
				variance += weight * floats.Dot(spread[j*width:][:s.width], row)
			}
			sd := m.ResidualSD * math.Sqrt(max(variance, 0))
			m.Modes = append(m.Modes, Mode{s.group.name, name, s.group.names[s.first+i], estimate, sd})
		}
	}
}
