package impact

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// Rows near zero usage below which the counterfactual is an extrapolation.
const (
	leastSupportRows  = 30
	leastSupportShare = 0.02
)

// Saving is what was saved on some rows. Shares are of 1.
type Saving struct {
	Level     string      `json:"level,omitempty"`
	Rows      int64       `json:"rows"`
	NearZero  int64       `json:"rows_near_zero_usage"`
	MeanUsage float64     `json:"mean_usage"`
	Usage     float64     `json:"usage"`  // weighted by time
	Impact    float64     `json:"impact"` // savings = usage × impact
	Share     mixed.Range `json:"savings"`
	Hours     mixed.Range `json:"hours"`
}

// Breakdown is the savings in each level of a group.
type Breakdown struct {
	Group  string   `json:"group"`
	Levels []Saving `json:"levels"`
}

// Savings compares the time taken with the time had nobody used the treatments.
type Savings struct {
	Treatments []string           `json:"treatments"`
	Overall    float64            `json:"overall"`
	Low        float64            `json:"low"`
	High       float64            `json:"high"`
	ByMonth    map[string]float64 `json:"by_month"`
	Total      Saving             `json:"total"`
	Months     []Saving           `json:"months,omitempty"`
	Groups     []Breakdown        `json:"by_group"`
	// ByTreatment has, if there are several, what each saved while the others stay as they were.
	ByTreatment []Saving     `json:"by_treatment,omitempty"`
	Throughput  *mixed.Range `json:"throughput,omitempty"`
	Naive       *mixed.Range `json:"naive,omitempty"`
	Supported   bool         `json:"supported"` // whether enough rows lie near zero usage
	Unit        string       `json:"unit"`      // in which the handle time was read
	// Formula and Fixed are those of the model behind the savings, which may add the groups' habits.
	Formula string              `json:"formula"`
	Fixed   []mixed.Coefficient `json:"fixed"`
}

func (s *study) measureSavings(ctx context.Context, model *mixed.Model) error {
	groups := s.breakdowns()
	question := mixed.Question{Treatments: s.job.Treatments, Breakdowns: groups, Concurrency: s.job.Concurrency, Seed: s.job.Seed}
	if s.job.Time != "" {
		question.Breakdowns = append(slices.Clone(groups), formula.Group{Name: "month", Inputs: []formula.Input{monthInput(s.job)}})
	}
	model, found, err := s.ask(ctx, model, question)
	if err != nil {
		return err
	}
	unit, err := s.unit(found.Overall.Time / float64(found.Overall.Rows))
	if err != nil {
		return err
	}
	share := found.Overall.Share
	s.Savings = &Savings{
		Treatments: s.job.Treatments, Overall: share.Estimate, Low: share.Low, High: share.High, ByMonth: map[string]float64{},
		Total: inHours(unit, found.Overall)[0], Throughput: found.Throughput, Naive: found.Naive, Unit: unit.name,
		Formula: model.Formula, Fixed: model.Fixed, Supported: true,
	}
	for i, group := range groups {
		s.Savings.Groups = append(s.Savings.Groups, Breakdown{group.Name, inHours(unit, found.By[i]...)})
	}
	if s.job.Time != "" {
		s.Savings.Months = inHours(unit, found.By[len(groups)]...)
		for _, month := range s.Savings.Months {
			s.Savings.ByMonth[month.Level] = month.Share.Estimate
		}
	}
	for i := 0; len(s.job.Treatments) > 1 && i < len(s.job.Treatments); i++ {
		alone, err := model.Savings(ctx, mixed.Question{Treatments: s.job.Treatments[i : i+1], Seed: s.job.Seed})
		if err != nil {
			return err
		}
		alone.Overall.Level = s.job.Treatments[i]
		s.Savings.ByTreatment = append(s.Savings.ByTreatment, inHours(unit, alone.Overall)...)
	}
	s.describeSavings()
	return nil
}

// ask answers from the model with the groups' habits if the data allow it, and returns the model that it used.
func (s *study) ask(ctx context.Context, model *mixed.Model, question mixed.Question) (*mixed.Model, *mixed.Savings, error) {
	if s.job.Habits {
		var found *mixed.Savings
		adjusted, unadjusted, err := model.WithHabits(ctx, question.Treatments)
		if err == nil {
			found, err = adjusted.Savings(ctx, question)
		}
		for _, habit := range unadjusted {
			s.warn("%s hardly varies within each %s, so the savings compare one with another. They are causal only if it was handed out at random.",
				habit.Treatment, habit.Group)
		}
		switch {
		case err == nil && adjusted.Converged:
			return adjusted, found, nil
		case err != nil && !usererr.Is(err):
			return nil, nil, err
		}
		s.warn("The data cannot support an adjustment for the groups' habits of use, so the savings have none.")
	}
	found, err := model.Savings(ctx, question)
	return model, found, err
}

// breakdowns returns the groups that the flags name, and then the formula's others.
func (s *study) breakdowns() []formula.Group {
	var groups []formula.Group
	add := func(group formula.Group) {
		if group.Name != "" && !slices.ContainsFunc(groups, func(g formula.Group) bool { return formula.SameColumn(g.Name, group.Name) }) {
			groups = append(groups, group)
		}
	}
	for _, column := range []string{s.job.Agent, s.job.Issue} {
		add(formula.Group{Name: column, Inputs: []formula.Input{{Column: column, Role: formula.Category}}})
	}
	for _, random := range s.formula.Random {
		add(random.Group)
	}
	return groups
}

func (s *study) describeSavings() {
	for _, saving := range append([]Saving{s.Savings.Total}, s.Savings.ByTreatment...) {
		if saving.NearZero < leastSupportRows || float64(saving.NearZero) < leastSupportShare*float64(saving.Rows) {
			s.Savings.Supported = false
			s.warn("Too few rows lie near zero usage of %s to support the counterfactual: %s of %s. The savings are an extrapolation.",
				cmp.Or(saving.Level, s.Savings.subject()), report.Count(saving.NearZero), report.Count(saving.Rows))
		}
	}
	knowsTime := slices.ContainsFunc(s.formula.Inputs(), func(input formula.Input) bool {
		return input.Role == formula.Month || formula.SameColumn(input.Column, s.job.Time) || formula.SameColumn(input.Column, "month")
	})
	switch {
	case knowsTime:
	case len(s.Savings.Months) > 1:
		s.note("The formula has no month effects, so a general trend would be credited to the treatment. To prevent that, add + month(%s).", formula.Quote(s.job.Time))
	case s.job.Time == "" && s.job.Formula == "":
		s.note("With no --time, a general trend in handle time would be credited to the treatment.")
	}
}

type timeUnit struct {
	name      string
	hours     float64
	spellings []string
}

// unit returns seconds for a column of durations, or else the job's unit, or else the one that a word of the column's
// name spells, or else seconds. mean is that of the column's numbers.
func (s *study) unit(mean float64) (timeUnit, error) {
	units := []timeUnit{
		{"seconds", 1.0 / 3600, []string{"s", "sec", "secs", "seconds"}},
		{"milliseconds", 0.001 / 3600, []string{"ms", "millis", "milliseconds"}},
		{"minutes", 1.0 / 60, []string{"min", "mins", "minutes"}},
		{"hours", 1, []string{"h", "hr", "hrs", "hours"}},
		{"days", 24, []string{"days"}},
	}
	column := s.formula.Response.Columns()[0]
	if slices.ContainsFunc(s.durations, func(name string) bool { return formula.SameColumn(name, column) }) {
		return units[0], nil
	}
	words := strings.FieldsFunc(strings.ToLower(cmp.Or(s.job.Unit, column)), func(r rune) bool { return !unicode.IsLetter(r) })
	for _, unit := range units {
		if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(unit.spellings, word) }) {
			return unit, nil
		}
	}
	if mean < 1 {
		return timeUnit{}, usererr.New("%s is %.2g on average, which is too little for seconds", column, mean).
			Then("set --unit; a duration that pandas has written into a workbook is in days")
	}
	s.note("Hours take %s to be in seconds; if it is not, set --unit.", column)
	return units[0], nil
}

func inHours(unit timeUnit, found ...mixed.Saving) []Saving {
	savings := make([]Saving, len(found))
	for i, f := range found {
		f.Time *= unit.hours
		savings[i] = Saving{f.Level, f.Rows, f.NearZero, f.MeanUsage, f.Usage, f.Impact(), f.Share, f.TimeSaved()}
	}
	return savings
}
