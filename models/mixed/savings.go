package mixed

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// nearZero is the share of the mean usage up to which a row shows what happens without the treatment.
const nearZero = 0.25

// Question asks what would have happened had nobody used some treatments.
type Question struct {
	Treatments  []string        // they must pass CheckTreatments
	Breakdowns  []formula.Group // groups for whose levels the answer is also wanted
	Concurrency string          // a column in the role Number, or ""
	Seed        uint64
	// Effects asks for each level's Effect in place of its Share, which only a positive response has.
	Effects bool
}

// Range is an estimate with its 95% interval.
type Range struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Saving is what the treatments saved on some rows.
type Saving struct {
	Level     string
	Rows      int64
	NearZero  int64   // rows with little or no usage
	MeanUsage float64 // of the treatments' sum
	// Usage weights each row by its expected time with no treatment, as the savings do.
	Usage float64
	Time  float64 // the total that was recorded, in the column's unit
	// Share is 1 - expected total time as observed / expected total time with no treatment.
	Share Range
	// Effect is the change in the response's column for each unit of usage, in the column's own unit.
	Effect Range
}

// Impact is the share saved for each unit of usage, so that savings = usage × impact. It is 0 with no usage.
func (s Saving) Impact() float64 {
	if s.Usage == 0 {
		return 0
	}
	return s.Share.Estimate / s.Usage
}

// TimeSaved scales the recorded time, rather than the model's: the mean of exp is not exp of the mean, but the
// factor between them cancels in Share.
func (s Saving) TimeSaved() Range {
	saved := func(share float64) float64 { return s.Time * share / (1 - share) }
	return Range{saved(s.Share.Estimate), saved(s.Share.Low), saved(s.Share.High)}
}

// effect is the time added for each unit of usage.
func (s Saving) effect() Range {
	saved, usage := s.TimeSaved(), s.MeanUsage*float64(s.Rows)
	return Range{-saved.Estimate / usage, -saved.High / usage, -saved.Low / usage}
}

// Savings answers a Question.
type Savings struct {
	Overall Saving
	// By has the levels of each breakdown that have a figure. A Share needs a positive total, and an Effect some usage.
	By    [][]Saving
	Naive *Range // the share, or the effect, by a plain regression on usage
	OnOff bool   // whether every row's usage is 0 or 1
	// Throughput is the relative change in conversations for each hour of agents' time, where a conversation
	// takes up its time divided by its concurrency. Rows with no positive concurrency do not count.
	Throughput *Range
}

// link undoes the response's logarithm. It is the logarithm of the base, or 0 for a response that is the time itself.
type link float64

func (l link) time(response float64) float64 {
	if l == 0 {
		return response
	}
	return math.Exp(float64(l) * response)
}

// slope is the derivative of time with respect to the response.
func (l link) slope(time float64) float64 {
	if l == 0 {
		return 1
	}
	return float64(l) * time
}

// scenario is a chunk's rows as observed, or with the treatments withheld.
type scenario struct {
	rows  designRows
	times []float64 // expected, up to one factor for all rows
}

// counterfactual is the state of the pass that reduces the rows to cells.
type counterfactual struct {
	*Model
	exposure   exposure
	link       link
	pooled     *pooled
	scenarios  [2]scenario
	breakdowns []*breakdown // all rows, then the question's, then any for throughput
}

// Savings reads the sample twice, and draws intervals from the posterior of all effects, given the variances.
func (m *Model) Savings(ctx context.Context, q Question) (*Savings, error) {
	c, err := m.newCounterfactual(q)
	if err != nil {
		return nil, err
	}
	if err := m.sample.Scan(c.add); err != nil {
		return nil, err
	}
	levels, err := c.drawIntervals(ctx, q)
	if err != nil {
		return nil, err
	}
	if len(levels[0]) == 0 && q.Effects {
		return nil, usererr.New("the effect of %s has no size, as its total is not a positive number",
			strings.Join(q.Treatments, " and ")).
			Then("give how much it was used, with 0 for not at all, and check for extreme values")
	}
	if len(levels[0]) == 0 {
		return nil, usererr.New("the model expects a total %s that is not a positive number", m.formula.Response).
			Then("model the log() of the time, and check for extreme values")
	}
	savings := &Savings{Overall: levels[0][0], By: levels[1:][:len(q.Breakdowns)], Naive: c.pooled.savings(), OnOff: c.pooled.onOff}
	if q.Effects {
		savings.Naive = c.pooled.effect(savings.Overall, c.link)
	}
	if last := levels[len(levels)-1]; q.Concurrency != "" && len(last) > 0 {
		last[0].Time = 1
		savings.Throughput = new(last[0].TimeSaved())
	}
	return savings, nil
}

func (m *Model) newCounterfactual(q Question) (*counterfactual, error) {
	scale, _ := logScale(m.formula.Response)
	c := &counterfactual{Model: m, link: link(scale), scenarios: [2]scenario{{rows: m.newRows()}, {rows: m.newRows()}}}
	var err error
	if c.exposure, err = newExposure(m.sample, q.Treatments); err != nil {
		return nil, err
	}
	if c.pooled, err = m.fitPooled(c.exposure); err != nil {
		return nil, err
	}
	c.breakdowns = []*breakdown{m.newBreakdown(singleGroup(), noDivisor)}
	for _, group := range q.Breakdowns {
		g, err := newGrouping(group, m.sample)
		if err != nil {
			return nil, err
		}
		c.breakdowns = append(c.breakdowns, m.newBreakdown(g, noDivisor))
	}
	if q.Concurrency != "" {
		divisor := columnIndex(m.sample.columns, formula.Input{Column: q.Concurrency, Role: formula.Number})
		c.breakdowns = append(c.breakdowns, m.newBreakdown(singleGroup(), divisor))
	}
	return c, nil
}

func (c *counterfactual) add(chunk Chunk) error {
	for w, version := range []Chunk{chunk, c.exposure.withheld(chunk)} {
		scenario := &c.scenarios[w]
		c.fill(scenario.rows, version)
		scenario.times = c.predict(scenario.rows, scenario.times)
		for i, fitted := range scenario.times {
			if !isFinite(fitted) {
				return usererr.New("the formula is undefined where %s is 0", strings.Join(c.exposure.names, " or ")).
					Then("use log1p() or sqrt() of a treatment instead of its log()")
			}
			scenario.times[i] = c.link.time(fitted)
		}
	}
	if err := c.checkEstimable(); err != nil {
		return err
	}
	usage := c.exposure.usage(chunk)
	c.pooled.add(usage, c.link)
	recorded := chunk.Values[columnIndex(c.sample.columns, formula.Input{Column: c.formula.Response.Columns()[0], Role: formula.Number})]
	for _, b := range c.breakdowns {
		if err := b.add(chunk, c.scenarios, c.link); err != nil {
			return err
		}
		for i, level := range b.rowLevels {
			saving := &b.savings[level]
			saving.Rows++
			saving.MeanUsage += usage[i]
			saving.Usage += usage[i] * c.scenarios[1].times[i]
			saving.Time += recorded[i]
			if math.Abs(usage[i]) <= nearZero*c.pooled.meanSize {
				saving.NearZero++
			}
		}
	}
	return nil
}

// checkEstimable refuses an answer that would depend on which of some collinear columns was dropped.
func (c *counterfactual) checkEstimable() error {
	for _, a := range c.dropped {
		var sums [2][]float64
		for w, scenario := range c.scenarios {
			sums[w] = make([]float64, len(scenario.times))
			scenario.rows[len(c.groups)].addProducts(sums[w], a.null, 0)
		}
		if !slices.EqualFunc(sums[0], sums[1], func(x, y float64) bool { return math.Abs(x-y) < 1e-6 }) {
			return usererr.New("the effect of %s cannot be told from the other terms: %s %s",
				strings.Join(c.exposure.names, " and "), c.fixed.names[a.column], a.reason).
				Then("add rows that are alike in those terms but differ in usage, or leave the terms out; " +
					"if everyone got it at once, it cannot be told from a trend")
		}
	}
	return nil
}
