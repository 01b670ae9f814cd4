package mixed

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

// crossed has the groups A and B, N which contains A, a category F, and the predictors x and z.
func crossed(seed uint64, rows, levelsA, levelsB int) frame {
	random, f := rand.New(rand.NewPCG(seed, 1)), frame{}
	effects := func(n int) []float64 {
		values, spread := make([]float64, n), []float64{0, 0.4, 1, 5}[random.IntN(4)]
		for i := range values {
			values[i] = spread * random.NormFloat64()
		}
		return values
	}
	a0, a1, b0, b1, n0 := effects(levelsA), effects(levelsA), effects(levelsB), effects(levelsB), effects(levelsA)
	for range rows {
		a, b, x, z := random.IntN(levelsA), random.IntN(levelsB), 1+random.NormFloat64(), random.Float64()
		f.add("A", float64(a))
		f.add("B", float64(b))
		f.add("N", float64(a/2))
		f.add("F", float64(random.IntN(3)))
		f.add("x", x)
		f.add("z", z)
		f.add("y", 3+a0[a]+b0[b]+n0[a/2]+(1+a1[a]+b1[b])*x+random.NormFloat64())
	}
	return f
}

// textbook is a model written out in dense matrices, from the columns as given.
type textbook struct {
	x, z *mat.Dense
	y    *mat.VecDense
}

func (f frame) product(term string, row int) float64 {
	value := 1.0
	for name := range strings.SplitSeq(term, ":") {
		if level, isF := strings.CutPrefix(name, "F"); isF && float64(level[0]-'0') != f["F"][row] {
			return 0
		} else if !isF && name != interceptName {
			value *= f[name][row]
		}
	}
	return value
}

func (f frame) level(group string, row int) string {
	var levels []string
	for name := range strings.SplitSeq(group, ":") {
		levels = append(levels, strconv.Itoa(int(f[name][row])))
	}
	return strings.Join(levels, ":")
}

func newTextbook(f frame, s Summary) textbook {
	n := len(f["y"])
	b := textbook{mat.NewDense(n, len(s.Fixed), nil), mat.NewDense(n, len(s.Modes), nil), mat.NewVecDense(n, f["y"])}
	for row := range n {
		for j, fixed := range s.Fixed {
			b.x.Set(row, j, f.product(fixed.Term, row))
		}
		for j, mode := range s.Modes {
			if f.level(mode.Group, row) == mode.Level {
				b.z.Set(row, j, f.product(mode.Term, row))
			}
		}
	}
	return b
}

// covariance is that of the random effects, as a summary reports it.
func covariance(s Summary) *mat.Dense {
	sd := func(m Mode) float64 {
		return s.Components[slices.IndexFunc(s.Components, func(c Component) bool { return c.Group == m.Group && c.Term == m.Term })].SD
	}
	g := mat.NewDense(len(s.Modes), len(s.Modes), nil)
	for i, a := range s.Modes {
		g.Set(i, i, sd(a)*sd(a))
		for j, b := range s.Modes {
			for _, c := range s.Correlations {
				sameLevel := a.Group == c.Group && b.Group == c.Group && a.Level == b.Level
				if c.Value != nil && sameLevel && c.Terms == [2]string{a.Term, b.Term} {
					g.Set(i, j, *c.Value*sd(a)*sd(b))
					g.Set(j, i, g.At(i, j))
				}
			}
		}
	}
	return g
}

// check compares a summary with generalized least squares at its variances.
func (b textbook) check(t tester, s Summary, criterion float64) {
	n, p := b.x.Dims()
	g := covariance(s)
	var v, precision, information, fixedCovariance, beta, residual, squares, modes, explained mat.Dense
	v.Product(b.z, g, b.z.T())
	v.Add(&v, mat.NewDiagDense(n, slices.Repeat([]float64{s.ResidualSD * s.ResidualSD}, n)))
	if err := precision.Inverse(&v); err != nil {
		t.Fatalf("%v", err)
	}
	information.Product(b.x.T(), &precision, b.x)
	if err := fixedCovariance.Inverse(&information); err != nil {
		t.Fatalf("%v", err)
	}
	beta.Product(&fixedCovariance, b.x.T(), &precision, b.y)
	residual.Mul(b.x, &beta)
	residual.Sub(b.y, &residual)
	squares.Product(residual.T(), &precision, &residual)
	modes.Product(g, b.z.T(), &precision, &residual)
	explained.Product(g, b.z.T(), &precision, b.z, g)
	want, _ := mat.LogDet(&v)
	want += squares.At(0, 0) + float64(n)*math.Log(2*math.Pi)
	if s.Method == REML {
		logDet, _ := mat.LogDet(&information)
		want += logDet - float64(p)*math.Log(2*math.Pi)
	}
	requireNear(t, "the criterion", criterion, want, 1e-6)
	for i, fixed := range s.Fixed {
		requireNear(t, fixed.Term, fixed.Estimate, beta.At(i, 0), 1e-6)
		requireNear(t, "the error of "+fixed.Term, fixed.SE, math.Sqrt(fixedCovariance.At(i, i)), 1e-6)
	}
	for i, mode := range s.Modes {
		requireNear(t, "a mode", mode.Estimate, modes.At(i, 0), 1e-6)
		requireNear(t, "a mode's variance", mode.SD*mode.SD, g.At(i, i)-explained.At(i, i), 1e-6)
	}
}

func (s Summary) criterion() float64 {
	if s.Method == ML {
		return s.Likelihood.Deviance
	}
	return *s.REMLCriterion
}

var formulas = []string{
	"y ~ x + (1 | A)",
	"y ~ x*z + (1 + x | A) + (1 + x | B)",
	"y ~ x*F + (x || A) + (1 | B)",
	"y ~ 0 + F + x + (1 | N/A) + (0 + x | B)",
	"y ~ z + (1 + x | A) + (1 + x | N) + (1 | B)",
	"y ~ x + (x + z | B) + (0 + F | N)",
}

func TestFitsAgreeWithDenseAlgebraAndAreMinima(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		f := crossed(seed, 90, rapid.IntRange(6, 20).Draw(t, "A"), rapid.IntRange(3, 12).Draw(t, "B"))
		m := f.mustFit(t, rapid.SampledFrom(formulas).Draw(t, "formula"), rapid.SampledFrom([]Method{REML, ML}).Draw(t, "method"))
		newTextbook(f, m.Summary).check(t, m.Summary, m.criterion())
		random, step := rand.New(rand.NewPCG(seed, 2)), make([]float64, len(parameters(m.shapes)))
		for range 20 {
			for i := range step {
				step[i] = 0.003 * random.NormFloat64()
			}
			if nearby := m.objective.evaluate(moved(m.shapes, step), true); nearby < m.criterion()-1e-6 {
				t.Fatalf("the criterion is %.8f at the fit, but %.8f nearby", m.criterion(), nearby)
			}
		}
	})
}

func TestADenseBlockOfManySweepsAgreesWithDenseAlgebra(t *testing.T) {
	f := crossed(3, 330, 70, 60)
	m := f.mustFit(t, formulas[1], REML)
	newTextbook(f, m.Summary).check(t, m.Summary, m.criterion())
}

// In a balanced one-way design, REML gives the analysis of variance's estimates, or zero where those are negative.
func TestBalancedDesignGivesTheAnalysisOfVariance(t *testing.T) {
	const groups, each = 8, 5
	singular := 0
	for seed := range uint64(30) {
		random, f := rand.New(rand.NewPCG(seed, 0)), frame{}
		var means []float64
		within := 0.0
		for g := range groups {
			effect := 0.3 * random.NormFloat64()
			for range each {
				f.add("A", float64(g))
				f.add("y", effect+random.NormFloat64())
			}
			mean, variance := stat.MeanVariance(f["y"][g*each:], nil)
			means, within = append(means, mean), within+variance/groups
		}
		between := stat.Variance(means, nil) - within/each
		m := f.mustFit(t, "y ~ (1 | A)", REML)
		requireNear(t, "the groups' spread", m.Components[0].SD, math.Sqrt(max(between, 0)), 1e-4)
		if m.Singular != (between < 0) {
			t.Errorf("seed %d: singular is %v with a variance of %g", seed, m.Singular, between)
		}
		if m.Singular {
			singular++
		}
	}
	if singular == 0 || singular == 30 {
		t.Errorf("%d fits are singular; the test needs both kinds", singular)
	}
}

func TestUnitsAndOriginsDoNotMatter(t *testing.T) {
	f := crossed(5, 400, 20, 10)
	far := f.with("x", func(i int) float64 { return 1.7e9 + 1e3*f["x"][i] }).with("y", func(i int) float64 { return 1e8 + f["y"][i] })
	const text = "y ~ x + (x | A) + (x | B)"
	a, b := f.mustFit(t, text, REML), far.mustFit(t, text, REML)
	requireNear(t, "the criterion", b.criterion(), a.criterion()+2*math.Log(1e3), 1e-4)
	requireNear(t, "the slope", 1e3*b.Fixed[1].Estimate, a.Fixed[1].Estimate, 1e-5)
	requireNear(t, "its spread", 1e3*b.Components[1].SD, a.Components[1].SD, 1e-4)
}

func TestManyNestedLevelsStaySparse(t *testing.T) {
	m := crossed(1, 60_000, 20_000, 5).mustFit(t, "y ~ x + (1 | N/A) + (1 | B)", REML)
	if m.objective.dense != 5+3 {
		t.Errorf("%d unknowns are dense; only B, X and y should be", m.objective.dense)
	}
}

func TestColumnsAreNamedAndCodedAsInR(t *testing.T) {
	f := crossed(2, 200, 8, 2)
	for text, want := range map[string]string{
		"F*x":       "(Intercept) F1 F2 x F1:x F2:x",
		"x:F":       "(Intercept) x:F0 x:F1 x:F2",
		"0 + F + B": "F0 F1 F2 B1",
		"B/F":       "(Intercept) B1 B0:F1 B1:F1 B0:F2 B1:F2",
		"0":         "",
	} {
		var names []string
		for _, fixed := range f.mustFit(t, "y ~ "+text+" + (1 | A)", REML).Fixed {
			names = append(names, fixed.Term)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestRedundantColumnsAreDroppedByName(t *testing.T) {
	f := crossed(2, 200, 8, 4)
	f = f.with("c", func(int) float64 { return 0.1 }).with("w", func(i int) float64 { return 2*f["x"][i] - f["z"][i] + 1 })
	m := f.mustFit(t, "y ~ c + x + z + w + (1 | A)", REML)
	if want := []Dropped{{"c", "is constant"}, {"w", "is collinear with x, z"}}; !slices.Equal(m.Dropped, want) {
		t.Errorf("dropped %v, want %v", m.Dropped, want)
	}
	newTextbook(f, m.Summary).check(t, m.Summary, m.criterion())
}

func TestUnusableRowsAreCountedAndTheirLevelsForgotten(t *testing.T) {
	f := crossed(2, 200, 8, 4)
	f = f.with("y", func(i int) float64 { return math.Exp(f["y"][i] / 10) })
	f["y"][3], f["y"][150], f["x"][150], f["x"][7], f["A"][7] = 0, -1, math.NaN(), math.NaN(), 99
	m := f.mustFit(t, "log(y) ~ x + (1 | A)", REML)
	if m.Rows != 197 || m.Groups[0].Levels != 8 || len(m.Excluded) != 2 ||
		m.Excluded[0].Reason != "x is missing" || !slices.Equal(m.Excluded[0].Examples, []int32{8, 151}) ||
		m.Excluded[1].Reason != "y is zero or negative under log()" || m.Excluded[1].Rows != 1 {
		t.Errorf("got %d rows, %v and %v", m.Rows, m.Groups, m.Excluded)
	}
}

func TestHopelessModelsAreRefusedByName(t *testing.T) {
	f := crossed(2, 200, 8, 4)
	f = f.with("One", func(int) float64 { return 0 }).with("Row", func(i int) float64 { return float64(i) }).
		with("c", func(int) float64 { return 7 }).with("gone", func(int) float64 { return math.NaN() }).
		with("byA", func(i int) float64 { return math.Sin(f["A"][i]) }).with("huge", func(i int) float64 { return 1e200 * f["x"][i] })
	for text, want := range map[string]string{
		"y ~ (1 | One)":      "One has only one level",
		"y ~ (1 | Row)":      "Row has 200 random effects for 200 rows",
		"c ~ (1 | A)":        "response c is constant",
		"y ~ (c | A)":        "c is constant, so its effect cannot vary by A",
		"y ~ gone + (1 | A)": "gone is missing",
		"byA ~ (1 | A)":      "fits byA exactly",
		"y ~ huge + (1 | A)": "huge are too large",
	} {
		if _, err := f.fit(text, REML); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestShrinkagePullsEachLevelsOwnMeanTowardsZero(t *testing.T) {
	f := crossed(7, 300, 12, 2)
	m := f.mustFit(t, "y ~ (1 | A)", REML)
	d, err := m.Diagnose()
	if err != nil {
		t.Fatal(err)
	}
	s, ratio := d.Shrinkage[0], m.ResidualSD*m.ResidualSD/(m.Components[0].SD*m.Components[0].SD)
	for level, alone := range s.Alone {
		requireNear(t, "a mode", s.Shrunken[level], alone*s.Rows[level]/(s.Rows[level]+ratio), 1e-8)
	}
	requireNear(t, "the rows", floats.Sum(s.Rows), 300, 0)
	requireNear(t, "a residual", d.Fitted[200]+m.ResidualSD*d.Scaled[200], f["y"][200], 1e-9)
}
