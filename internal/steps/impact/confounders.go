package impact

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const (
	refittedColumns = 4
	// A confounder moves the estimate by at least these shares of the estimate, and of its interval's width.
	leastMoveOfEstimate, leastMoveOfInterval = 0.1, 0.25
)

// Confounder is a column that the job does not name, which goes with both the usage and the response.
type Confounder struct {
	Column string `json:"column"`
	// Estimate is about what the overall savings, or the effect, would be if the model allowed for this column and those before it.
	Estimate float64 `json:"estimate"`
	Flag     string  `json:"flag"` // that adds it
}

// findConfounders refits a sample of the rows with each likely column. It takes the one that moves the estimate most,
// then the one that moves it most from there, and so on: a column that only stands in for another is not listed.
func (s *analyzer) findConfounders(ctx context.Context, table *snapshot, estimate float64) error {
	columns := map[formula.Input]unusedColumn{}
	var candidates []formula.Input
	for c, column := range table.contents.Unused.Columns {
		if !column.IsTime || s.job.Time == "" && s.job.Formula == "" { // Only then is --time a remedy.
			candidates, columns[unusedInput(c)] = append(candidates, unusedInput(c)), column
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	rows, err := table.sampled()
	if err != nil {
		return err
	}
	sample, err := mixed.Select(s.formula, rows)
	if err != nil {
		return s.unchecked(err)
	}
	model, err := mixed.Fit(ctx, s.formula, sample, s.job.Method)
	if err == nil {
		candidates, err = model.Confounders(s.job.Treatments, candidates)
	}
	if err != nil || len(candidates) == 0 {
		return s.unchecked(err)
	}
	first, err := s.headline(ctx, model)
	if err != nil {
		return s.unchecked(err)
	}
	least := max(leastMoveOfEstimate*math.Abs(estimate), leastMoveOfInterval*(first.High-first.Low))
	text, reached, candidates := s.formula.Text, first.Estimate, candidates[:min(len(candidates), refittedColumns)]
	for len(candidates) > 0 {
		moves, err := s.moves(ctx, sample, text, reached, candidates)
		if err != nil {
			return err
		}
		maps.DeleteFunc(moves, func(_ formula.Input, move float64) bool { return math.Abs(move) <= least })
		if candidates = slices.DeleteFunc(candidates, func(c formula.Input) bool { return moves[c] == 0 }); len(candidates) == 0 {
			break
		}
		best := slices.MaxFunc(candidates, func(a, b formula.Input) int { return cmp.Compare(math.Abs(moves[a]), math.Abs(moves[b])) })
		text, reached = withTerm(text, best), reached+moves[best]
		candidates = slices.DeleteFunc(candidates, func(c formula.Input) bool { return c == best })
		s.Confounders = append(s.Confounders, Confounder{columns[best].Name, estimate + reached - first.Estimate, columns[best].flag()})
	}
	for _, c := range s.Confounders {
		s.warn("%s goes with both the usage and %s, and is not in the model. If it is settled before any use, add %s; "+
			"if the use can change it, leave it out.", c.Column, s.formula.Response.Columns()[0], c.option())
	}
	return nil
}

// moves returns how far each column moves an estimate when it is added to a formula.
// It passes over a column from which the usage cannot be told, since nobody could adjust for that.
func (s *analyzer) moves(ctx context.Context, sample *mixed.Sample, text string, from float64, columns []formula.Input,
) (map[formula.Input]float64, error) {
	moves := map[formula.Input]float64{}
	for _, column := range columns {
		f, err := formula.Parse(withTerm(text, column))
		if err != nil {
			return nil, err
		}
		var to mixed.Range
		model, err := mixed.Fit(ctx, f, sample, s.job.Method)
		if err == nil {
			to, err = s.headline(ctx, model)
		}
		if err == nil {
			moves[column] = to.Estimate - from
		} else if !usererr.Is(err) {
			return nil, err
		}
	}
	return moves, nil
}

func withTerm(text string, column formula.Input) string {
	return text + " + " + formula.Quote(column.Column)
}

func (c unusedColumn) flag() string {
	if c.IsTime {
		return "--time"
	}
	return "--adjust"
}

// unchecked adds a note, instead of failing, if the sample is too small to fit the model to.
func (s *analyzer) unchecked(err error) error {
	if !usererr.Is(err) {
		return err
	}
	s.note("The other columns were not checked for confounding: a sample of the rows is too small for this model.")
	return nil
}

// unusedInput names an unused column for a formula, which could not quote every name.
func unusedInput(column int) formula.Input {
	return formula.Input{Column: "unused column " + strconv.Itoa(column), Role: formula.Either}
}

// headline returns a model's overall savings, or its effect.
func (s *analyzer) headline(ctx context.Context, model *mixed.Model) (mixed.Range, error) {
	aside := analyzer{job: s.job} // takes the warnings, which the whole table has given already
	_, found, err := aside.ask(ctx, model, mixed.Question{Treatments: s.job.Treatments, Seed: s.job.Seed, Effects: s.Effect != nil})
	switch {
	case err != nil:
		return mixed.Range{}, err
	case s.Effect != nil:
		return found.Overall.Effect, nil
	}
	return found.Overall.Share, nil
}
