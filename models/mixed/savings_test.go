package mixed

import (
	"context"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const usualModel = "log(y) ~ use*Month + busy + (use | Agent) + (use | Issue)"

func conversations(centre generate.Centre) frame {
	f := frame{}
	for row := range centre.Conversations() {
		f.add("y", row.Seconds)
		f.add("use", row.Usage)
		f.add("busy", float64(row.Concurrency))
		f.add("Agent", float64(row.Agent))
		f.add("Issue", float64(row.Issue))
		f.add("Month", float64(row.Month))
	}
	return f
}

func (f frame) savings(text string) (*Model, *Savings, error) {
	month := formula.Input{Column: "Month", Role: formula.Month}
	m, err := f.fit(text, REML, month, formula.Input{Column: "busy", Role: formula.Number})
	if err != nil {
		return nil, nil, err
	}
	if m, _, err = m.WithHabits(context.Background(), []string{"use"}); err != nil {
		return nil, nil, err
	}
	q := Question{Treatments: []string{"use"}, Breakdowns: []formula.Group{{Inputs: []formula.Input{month}}}, Concurrency: "busy"}
	s, err := m.Savings(context.Background(), q)
	return m, s, err
}

func (f frame) mustSave(t *testing.T, text string) (*Model, *Savings) {
	t.Helper()
	m, s, err := f.savings(text)
	if err != nil {
		t.Fatal(err)
	}
	return m, s
}

func TestSavingsAreFoundWhereAPlainRegressionGetsTheSignWrong(t *testing.T) {
	centre := generate.Centre{Rows: 30_000, Agents: 80, Issues: 20, Months: 4, Effect: -0.3, Improvement: -0.05, Seed: 1}
	_, s := conversations(centre).mustSave(t, usualModel)
	overall, byMonth := centre.Savings()
	requireNear(t, "overall", s.Overall.Share.Estimate, overall, 0.015)
	for month, want := range byMonth {
		requireNear(t, "a month", s.By[0][month].Share.Estimate, want, 0.025)
	}
	if s.Naive.High > 0 {
		t.Errorf("the naive estimate is %v", s.Naive)
	}
	var observed, unaided, saved float64
	for row := range centre.Conversations() {
		observed, unaided = observed+row.Expected/float64(row.Concurrency), unaided+row.Unaided/float64(row.Concurrency)
		saved += row.Seconds * (row.Unaided/row.Expected - 1)
	}
	requireNear(t, "throughput", s.Throughput.Estimate, unaided/observed-1, 0.02)
	requireNear(t, "time saved", s.Overall.TimeSaved().Estimate/saved, 1, 0.1)
}

// With so few rows for each agent, only about 70 would without WithHabits.
func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials = 100
	covered := 0
	for seed := range uint64(trials) {
		centre := generate.Centre{Rows: 1500, Agents: 60, Issues: 8, Months: 2, Effect: -0.5, Seed: seed}
		_, s := conversations(centre).mustSave(t, usualModel)
		if truth, _ := centre.Savings(); s.Overall.Share.Low < truth && truth < s.Overall.Share.High {
			covered++
		}
	}
	if covered < 88 || covered == trials {
		t.Errorf("%d of %d intervals cover the truth", covered, trials)
	}
}

func TestCellsGiveTheIntervalOfDrawsOnEveryRow(t *testing.T) {
	m, s := conversations(generate.Centre{Rows: 600, Agents: 25, Issues: 8, Months: 2, Effect: -0.5, Seed: 3}).mustSave(t, usualModel)
	e, err := newExposure(m.sample, []string{"use"})
	if err != nil {
		t.Fatal(err)
	}
	var logRatios []float64
	mode, rows := m.objective.solution(), m.newRows()
	err = m.draw(context.Background(), 0, func(departure []float64) {
		x, totals := make([]float64, len(mode)), [2]float64{}
		for i := range x {
			x[i] = mode[i] + departure[i]
		}
		m.coefficients = m.effects(x, m.objective.lambdas(m.shapes))
		if err := m.sample.Scan(func(chunk Chunk) error {
			for w, version := range []Chunk{chunk, e.withheld(chunk)} {
				m.fill(rows, version)
				for _, fitted := range m.predict(rows, nil) {
					totals[w] += math.Exp(fitted)
				}
			}
			return nil
		}); err != nil {
			t.Fatal(err)
		}
		logRatios = append(logRatios, math.Log(totals[0]/totals[1]))
	})
	if err != nil {
		t.Fatal(err)
	}
	share := s.Overall.Share
	spread := math.Log((1-share.Low)/(1-share.Estimate)) / z95
	mean, sd := stat.MeanStdDev(logRatios, nil)
	requireNear(t, "the spread", spread, sd, 0.03*sd)
	requireNear(t, "the centre", math.Log(1-share.Estimate), mean, 0.2*sd)
}

func TestWithNoLogSavingsAreTheSlopeTimesUsage(t *testing.T) {
	f := conversations(generate.Centre{Rows: 2000, Agents: 25, Issues: 8, Months: 2, Effect: -0.5, Seed: 3})
	m, s := f.mustSave(t, "y ~ use + (1 | Agent) + (1 | Issue)")
	requireNear(t, "time saved", s.Overall.TimeSaved().Estimate, -m.Fixed[1].Estimate*s.Overall.MeanUsage*2000, 1e-3)
	share := s.Overall.Share
	ratio := (share.High - share.Estimate) / share.Estimate / (z95 * m.Fixed[1].SE / -m.Fixed[1].Estimate)
	requireNear(t, "the draws' spread over the slope's", ratio, 1-share.Estimate, 0.1)
}

func TestALaunchForEveryoneAtOnceCannotBeToldFromTheMonth(t *testing.T) {
	f := conversations(generate.Centre{Rows: 2000, Agents: 25, Issues: 8, Months: 2, Effect: -0.5, Seed: 3})
	_, _, err := f.with("use", func(i int) float64 { return f["Month"][i] }).savings("log(y) ~ use + Month + (1 | Agent)")
	if !usererr.Is(err) || !strings.Contains(err.Error(), "Month1 is collinear with use") {
		t.Errorf("got %v", err)
	}
	// Months before a gradual launch are no obstacle, although they too cost a column.
	m, s := f.with("use", func(i int) float64 { return f["Month"][i] * f["use"][i] }).mustSave(t, usualModel)
	if len(m.Dropped) != 1 || s.By[0][0].Share != (Range{}) || s.By[0][1].Share.Low <= 0 {
		t.Errorf("dropped %v, and saved %v", m.Dropped, s.By[0])
	}
}

func TestATreatmentGivenToWholeAgentsIsComparedBetweenThem(t *testing.T) {
	f := conversations(generate.Centre{Rows: 2000, Agents: 25, Issues: 8, Months: 2, Seed: 3})
	f = f.with("use", func(i int) float64 { return math.Mod(f["Agent"][i], 2) })
	m := f.mustFit(t, "log(y) ~ use + (1 | Agent)", REML)
	adjusted, unadjusted, err := m.WithHabits(context.Background(), []string{"use"})
	if err != nil || adjusted != m || len(unadjusted) != 1 || unadjusted[0] != (Habit{"use", "Agent"}) {
		t.Errorf("got %v, %v", unadjusted, err)
	}
}
