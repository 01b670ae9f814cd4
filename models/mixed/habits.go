package mixed

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sluiceml/sluice/models/mixed/formula"
)

const (
	leastHabitLevels = 5     // with fewer, a group's effects are barely shrunk, and its habits would absorb them
	leastHabitShare  = 0.001 // of usage's variance, both between and within levels
)

// Habit is the mean usage of a treatment in each level of a group.
type Habit struct{ Treatment, Group string }

func (h Habit) column() string { return fmt.Sprintf("mean %s by %s", h.Treatment, h.Group) }

// habitColumn is a Habit's value for each level, less the mean of all rows.
type habitColumn struct {
	Habit
	group *part
	means []float64
}

// WithHabits refits the model with each group's habits as predictors (Mundlak 1978, "On the pooling of time series
// and cross section data"), and as modifiers of the treatment where its effect varies in that group.
//
// Random effects are assumed to be unrelated to the predictors. If slow agents use a treatment more, the part of their
// slowness that is shrunk away is charged to the treatment, and intervals miss. With the habits in the model, the effect
// comes from comparing each agent's own rows. Savings holds the habits fixed, as traits.
//
// It returns m itself if there is nothing to add. unadjusted lists the habits from which no row departs.
func (m *Model) WithHabits(ctx context.Context, treatments []string) (adjusted *Model, unadjusted []Habit, err error) {
	table, text := habitTable{sample: m.sample}, m.formula.Text
	for _, treatment := range treatments {
		habits, between, err := m.findHabits(treatment)
		if err != nil {
			return nil, nil, err
		}
		for i, h := range habits {
			switch {
			case between[i] > 1-leastHabitShare:
				unadjusted = append(unadjusted, h.Habit)
			case between[i] > leastHabitShare && len(h.means) >= leastHabitLevels:
				table.habits, text = append(table.habits, h), text+m.habitTerms(h.Habit)
			}
		}
	}
	if len(table.habits) == 0 {
		return m, unadjusted, nil
	}
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	adjusted, err = fit(ctx, f, table.widened(), m.Method, m.shapes)
	return adjusted, unadjusted, err
}

func (m *Model) habitTerms(h Habit) string {
	terms := " + " + formula.Quote(h.column())
	for _, random := range m.formula.Random {
		for _, index := range slices.Concat(random.Terms.Terms...) {
			if v := random.Variables[index]; random.Group.Name == h.Group && v.Mentions(h.Treatment) {
				return terms + " + " + v.String() + ":" + formula.Quote(h.column())
			}
		}
	}
	return terms
}

// findHabits also returns, for each group, the share of usage's variance that lies between its levels.
func (m *Model) findHabits(treatment string) (habits []habitColumn, between []float64, err error) {
	e, err := newExposure(m.sample, []string{treatment})
	if err != nil {
		return nil, nil, err
	}
	counts := make([][]float64, len(m.groups))
	for g, group := range m.groups {
		habits = append(habits, habitColumn{Habit{treatment, group.name}, group, make([]float64, len(group.levels))})
		counts[g] = make([]float64, len(group.levels))
	}
	var sum, squares float64
	var levels []int32
	err = m.sample.Scan(func(chunk Chunk) error {
		usage := e.usage(chunk)
		sum, squares = sum+floats.Sum(usage), squares+floats.Dot(usage, usage)
		for g, h := range habits {
			levels = h.group.assign(chunk, levels)
			for i, level := range levels {
				h.means[level] += usage[i]
				counts[g][level]++
			}
		}
		return nil
	})
	mean := sum / float64(m.Rows)
	spread := squares - sum*mean
	if err != nil || spread <= rankTolerance*squares {
		return nil, nil, err
	}
	between = make([]float64, len(habits))
	for g, h := range habits {
		for level, count := range counts[g] {
			h.means[level] = h.means[level]/count - mean
			between[g] += count * h.means[level] * h.means[level] / spread
		}
	}
	return habits, between, nil
}

// habitTable is a sample with a column for each habit.
type habitTable struct {
	sample *Sample
	habits []habitColumn
}

// widened returns the table as a Sample, whose rows are selected already.
func (t habitTable) widened() *Sample {
	columns := slices.Clone(t.sample.columns)
	for _, h := range t.habits {
		columns = append(columns, Column{Input: formula.Input{Column: h.column(), Role: formula.Either}})
	}
	return &Sample{Rows: t.sample.Rows, Excluded: t.sample.Excluded, columns: columns, scan: t.scan}
}

func (t habitTable) scan(visit func(Chunk) error) error {
	var levels []int32
	added := make([][]float64, len(t.habits))
	return t.sample.Scan(func(chunk Chunk) error {
		for j, h := range t.habits {
			levels, added[j] = h.group.assign(chunk, levels), resize(added[j], len(chunk.Rows))
			for i, level := range levels {
				added[j][i] = h.means[level]
			}
		}
		return visit(Chunk{chunk.Rows, slices.Concat(chunk.Values, added)})
	})
}
