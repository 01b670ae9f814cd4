package impact

import (
	"context"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

// Rows near zero usage below which the counterfactual is an extrapolation.
const (
	leastSupportRows  = 30
	leastSupportShare = 0.02
)

// Exposure is how much some rows used the treatments.
type Exposure struct {
	Level     string  `json:"level,omitempty"`
	Rows      int64   `json:"rows"`
	NearZero  int64   `json:"rows_near_zero_usage"`
	MeanUsage float64 `json:"mean_usage"`
}

func exposureOf(f mixed.Saving) Exposure { return Exposure{f.Level, f.Rows, f.NearZero, f.MeanUsage} }

// Breakdown is a figure for each level of a group.
type Breakdown[L Saving | Change] struct {
	Group  string `json:"group"`
	Levels []L    `json:"levels"`
}

// Finding is what savings and effects share.
type Finding[L Saving | Change] struct {
	Treatments []string       `json:"treatments"`
	Total      L              `json:"total"`
	Months     []L            `json:"months,omitempty"`
	Groups     []Breakdown[L] `json:"by_group"`
	// ByTreatment has, if there are several, what each did while the others stay as they were.
	ByTreatment []L          `json:"by_treatment,omitempty"`
	Naive       *mixed.Range `json:"naive,omitempty"`
	Supported   bool         `json:"supported"` // whether enough rows lie near zero usage
	// Formula and Fixed are those of the model behind the figures, which may add the groups' habits.
	Formula string              `json:"formula"`
	Fixed   []mixed.Coefficient `json:"fixed"`
}

func (f *Finding[L]) subject() string { return strings.Join(f.Treatments, " and ") }

// measure completes a question with the job's treatments and groups, and answers it overall and for each level.
func measure[L Saving | Change](ctx context.Context, s *analyzer, model *mixed.Model, question mixed.Question, level func(mixed.Saving) L,
) (Finding[L], *mixed.Savings, error) {
	groups := s.breakdowns()
	question.Treatments, question.Breakdowns, question.Seed = s.job.Treatments, groups, s.job.Seed
	if s.job.Time != "" {
		question.Breakdowns = append(slices.Clone(groups), formula.Group{Name: "month", Inputs: []formula.Input{monthInput(s.job)}})
	}
	model, found, err := s.ask(ctx, model, question)
	if err != nil {
		return Finding[L]{}, nil, err
	}
	f := Finding[L]{Treatments: s.job.Treatments, Total: level(found.Overall), Naive: found.Naive, Formula: model.Formula,
		Fixed: model.Fixed}
	f.Supported = s.checkSupport(f.subject(), found.Overall)
	for i, group := range groups {
		f.Groups = append(f.Groups, Breakdown[L]{group.Name, steps.Pluck(found.By[i], level)})
	}
	if s.job.Time != "" {
		f.Months = steps.Pluck(found.By[len(groups)], level)
	}
	for i := 0; len(s.job.Treatments) > 1 && i < len(s.job.Treatments); i++ {
		alone, err := model.Savings(ctx, mixed.Question{Treatments: s.job.Treatments[i : i+1], Seed: s.job.Seed,
			Effects: question.Effects})
		if err != nil {
			return f, nil, err
		}
		alone.Overall.Level = s.job.Treatments[i]
		f.ByTreatment = append(f.ByTreatment, level(alone.Overall))
		f.Supported = s.checkSupport(alone.Overall.Level, alone.Overall) && f.Supported
	}
	s.noteTrend(len(f.Months))
	return f, found, nil
}

// ask answers a question from the model that includes the groups' habits, if the data can support that model, and otherwise from
// the fitted one. It returns the model that it used.
func (s *analyzer) ask(ctx context.Context, model *mixed.Model, question mixed.Question) (*mixed.Model, *mixed.Savings, error) {
	if s.job.Habits {
		var found *mixed.Savings
		adjusted, unadjusted, err := model.WithHabits(ctx, question.Treatments)
		if err == nil {
			found, err = adjusted.Savings(ctx, question)
		}
		for _, habit := range unadjusted {
			s.warn("%s hardly varies within each %s, so the estimate compares one with another. It is causal only if it was handed out "+
				"at random.", habit.Treatment, habit.Group)
		}
		switch {
		case err == nil && adjusted.Converged:
			return adjusted, found, nil
		case err != nil && !usererr.Is(err):
			return nil, nil, err
		}
		s.warn("The data cannot support an adjustment for the groups' habits of use, so the estimate has none.")
	}
	found, err := model.Savings(ctx, question)
	return model, found, err
}

// breakdowns returns the groups that the flags name, and then the formula's others.
func (s *analyzer) breakdowns() []formula.Group {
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

func (s *analyzer) checkSupport(treatment string, rows mixed.Saving) bool {
	supported := rows.NearZero >= leastSupportRows && float64(rows.NearZero) >= leastSupportShare*float64(rows.Rows)
	if !supported {
		s.warn("Too few rows lie near zero usage of %s to support the counterfactual: %s of %s. The estimate is an extrapolation.",
			treatment, report.Count(rows.NearZero), report.Count(rows.Rows))
	}
	return supported
}

func (s *analyzer) noteTrend(months int) {
	knowsTime := slices.ContainsFunc(s.formula.Inputs(), func(input formula.Input) bool {
		return input.Role == formula.Month || formula.SameColumn(input.Column, s.job.Time) || formula.SameColumn(input.Column, "month")
	})
	switch {
	case knowsTime:
	case months > 1:
		s.note("The formula has no month effects, so a general trend would be credited to the treatment. To prevent that, add + "+
			"month(%s).", formula.Quote(s.job.Time))
	case s.job.Time == "" && s.job.Formula == "":
		s.note("With no --time, a general trend would be credited to the treatment.")
	}
}
