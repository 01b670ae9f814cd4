package impact

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// This file puts an analysis into words, the same way for the terminal and the report.

const (
	naiveDetail = "ignoring who used it, and for what"
	causeTitle  = "Is it cause and effect?"
)

func (a Analysis) answer() string {
	var answer string
	var supported bool
	switch {
	case a.Savings != nil:
		answer, supported = a.Savings.answer(), a.Savings.Supported
	case a.Effect != nil:
		answer, supported = a.Effect.answer(), a.Effect.Supported
	default:
		groups := steps.Pluck(a.Groups, func(g mixed.Group) string { return report.Count(g.Levels) + " levels of " + g.Name })
		method := strings.ToUpper(string(a.Method))
		return fmt.Sprintf("Fitted by %s to %s rows, with %s.", method, report.Count(a.Rows), strings.Join(groups, " and "))
	}
	if !supported {
		answer += " This is an extrapolation: few conversations went without it."
	}
	if len(a.Confounders) > 0 {
		columns, options := steps.Pluck(a.Confounders, func(c Confounder) string { return c.Column }),
			steps.Pluck(a.Confounders, Confounder.option)
		answer += fmt.Sprintf(" But the model ignores %s: with %s, %s.",
			strings.Join(columns, " and "), strings.Join(options, " "), a.adjustedEstimate(a.Confounders[len(a.Confounders)-1]))
	}
	return answer
}

func (s *Savings) answer() string {
	extent := func(sign float64) string {
		rows := " over " + report.Count(s.Total.Rows) + " conversations"
		if s.Total.Hours == nil {
			return rows
		}
		return ", or " + hours(sign*s.Total.Hours.Estimate) + " hours" + rows
	}
	switch {
	case s.Low > 0:
		return fmt.Sprintf("Using %s saved %s of handle time (95%% interval %s)%s.", s.subject(), report.Percent(s.Overall),
			span(s.Total.Share), extent(1))
	case s.High < 0:
		return fmt.Sprintf("Using %s added %s to handle time (95%% interval %s)%s.",
			s.subject(), report.Percent(-s.Overall), span(mixed.Range{Low: -s.High, High: -s.Low}), extent(-1))
	}
	return fmt.Sprintf("Using %s made no clear difference to handle time: the savings lie between %s and %s (95%% interval).",
		s.subject(), report.Percent(s.Low), report.Percent(s.High))
}

// adjustedEstimate says what the estimate would be if the model allowed for a confounder.
func (a Analysis) adjustedEstimate(c Confounder) string {
	if a.Effect != nil {
		return "the effect would be about " + a.Effect.withUnit(a.Effect.signed(c.Estimate))
	}
	return "the savings would be about " + report.Percent(c.Estimate)
}

// option is the flag and its column, quoted for a shell if need be.
func (c Confounder) option() string {
	if formula.Quote(c.Column) == c.Column {
		return c.Flag + " " + c.Column
	}
	return c.Flag + " '" + strings.ReplaceAll(c.Column, "'", `'\''`) + "'"
}

func (e Exposure) support() report.Paragraph {
	return report.Paragraph(fmt.Sprintf("%s of the %s conversations had little or no usage. They show what happens without it.",
		report.Count(e.NearZero), report.Count(e.Rows)))
}

func span(r mixed.Range) string { return report.Percent(r.Low) + " to " + report.Percent(r.High) }

func hours(value float64) string {
	if math.Abs(value) < 100 {
		return report.Decimal(value, 1)
	}
	if math.Abs(value) > 1e15 {
		return significant(value)
	}
	return report.Count(int64(math.Round(value)))
}

// significant keeps about as many digits as lme4 prints.
func significant(value float64) string { return strconv.FormatFloat(value, 'g', 5, 64) }

// Facts lists the headline figures of the savings.
func (s *Savings) Facts() report.KeyFigures {
	facts := report.KeyFigures{{Label: "Time saved", Value: report.Percent(s.Overall), Detail: span(s.Total.Share)}}
	if saved := s.Total.Hours; saved != nil {
		facts = append(facts, report.KeyFigure{Label: "Hours saved", Value: hours(saved.Estimate),
			Detail: hours(saved.Low) + " to " + hours(saved.High)})
	}
	facts = append(facts, report.KeyFigure{
		Label: "Impact", Value: report.Percent(s.Total.Impact), Detail: "per unit of usage, which was " + report.Decimal(s.Total.Usage, 2),
	})
	if s.Throughput != nil {
		facts = append(facts, report.KeyFigure{
			Label: "Throughput gained", Value: report.Percent(s.Throughput.Estimate), Detail: span(*s.Throughput),
		})
	}
	if s.Naive != nil {
		facts = append(facts, report.KeyFigure{Label: "Naive estimate", Value: report.Percent(s.Naive.Estimate), Detail: naiveDetail})
	}
	return facts
}

// Table lists savings under a heading for their levels.
func (s *Savings) Table(heading string, savings []Saving) report.Table {
	table := report.Table{Columns: slices.Concat(report.Texts(heading),
		report.Numbers("Rows", "Usage", "Impact", "Savings", "95% interval"))}
	if s.Total.Hours != nil {
		table.Columns = append(table.Columns, report.Numbers("Hours")...)
	}
	for _, s := range savings {
		row := []string{s.Level, report.Count(s.Rows), report.Decimal(s.Usage, 2), report.Percent(s.Impact),
			report.Percent(s.Share.Estimate), span(s.Share)}
		if s.Hours != nil {
			row = append(row, hours(s.Hours.Estimate))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// FixedTable lists fixed effects.
func FixedTable(fixed []mixed.Coefficient) report.Table {
	return report.Table{
		Columns: slices.Concat(report.Texts("Term"), report.Numbers("Estimate", "Std. Error", "t value", "2.5%", "97.5%")),
		Rows: steps.Pluck(fixed, func(c mixed.Coefficient) []string {
			tValue := report.Decimal(c.Estimate/c.SE, 2)
			return []string{c.Term, significant(c.Estimate), significant(c.SE), tValue, significant(c.Low), significant(c.High)}
		}),
	}
}

// RandomTable lists the variance components, each with its correlations to those above it.
func (a Analysis) RandomTable() report.Table {
	table := report.Table{Columns: slices.Concat(report.Texts("Groups", "Name"), report.Numbers("Variance", "Std.Dev.", "Corr"))}
	for _, c := range append(slices.Clone(a.Components), mixed.Component{Group: "Residual", SD: a.ResidualSD}) {
		var correlations []string
		for _, r := range a.Correlations {
			if r.Group == c.Group && r.Terms[1] == c.Term {
				correlations = append(correlations, report.Decimal(*cmp.Or(r.Value, new(math.NaN())), 2))
			}
		}
		row := []string{c.Group, c.Term, significant(c.SD * c.SD), significant(c.SD), strings.Join(correlations, " ")}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// FitFacts lists what lme4 prints above its tables.
func (a Analysis) FitFacts() report.Facts {
	facts := report.Facts{{Name: "Formula", Value: a.Formula}}
	if l := a.Likelihood; l != nil {
		facts = append(facts, report.Fact{Name: "Deviance", Value: fmt.Sprintf("%.1f (AIC %.1f, BIC %.1f)", l.Deviance, l.AIC, l.BIC)})
	} else {
		facts = append(facts, report.Fact{Name: "REML criterion", Value: report.Decimal(*a.REMLCriterion, 1)})
	}
	r, groups := a.Residuals, steps.Pluck(a.Groups, func(g mixed.Group) string { return g.Name + ", " + strconv.Itoa(g.Levels) })
	return append(facts,
		report.Fact{Name: "Number of obs", Value: fmt.Sprintf("%d, groups: %s", a.Rows, strings.Join(groups, "; "))},
		report.Fact{
			Name:  "Scaled residuals",
			Value: fmt.Sprintf("min %.2f, 1Q %.2f, median %.2f, 3Q %.2f, max %.2f", r[0], r[1], r[2], r[3], r[4]),
		})
}
