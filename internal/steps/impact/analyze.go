package impact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/mixed"
	"github.com/sluiceml/sluice/models/mixed/formula"
)

const (
	analysisVersion = 2
	extremeResidual = 10 // standard deviations
)

// Analysis is all that a run found.
type Analysis struct {
	mixed.Summary
	Residuals   [5]float64   `json:"scaled_residuals"` // the least, the quartiles and the greatest
	Savings     *Savings     `json:"savings,omitempty"`
	Effect      *Effect      `json:"effect,omitempty"`      // in place of Savings, if the response is no handle time
	Confounders []Confounder `json:"confounders,omitempty"` // the strongest first
	Warnings    []string     `json:"warnings"`              // reasons to doubt the answer
	Notes       []string     `json:"notes"`
}

// WithHabits returns the model behind the savings or the effect. It is the fitted one if no habits were added.
func (a Analysis) WithHabits() (formula string, fixed []mixed.Coefficient) {
	switch {
	case a.Savings != nil:
		return a.Savings.Formula, a.Savings.Fixed
	case a.Effect != nil:
		return a.Effect.Formula, a.Effect.Fixed
	}
	return a.Formula, a.Fixed
}

// Result is a run's outcome. The analysis can outgrow a workflow's history, so it travels by name until Load.
type Result struct {
	Answer   string    `json:"answer"`
	Report   string    `json:"report"`
	Tables   []string  `json:"tables,omitempty"`
	Artifact store.Ref `json:"artifact"`
	*Analysis
}

// Load completes a result with its analysis.
func Load(ctx context.Context, env steps.Env, result Result) (Result, error) {
	analysis, err := store.JSON[Analysis](ctx, env.Store, result.Artifact.With(".json"))
	result.Analysis = &analysis
	return result, err
}

// Input names a job and an artifact that an earlier step of it made.
type Input struct {
	Job      job.Impact `json:"job"`
	Artifact store.Ref  `json:"artifact"`
}

// Analyze fits the model to a snapshot, measures the savings or the effect, and writes the report.
func Analyze(ctx context.Context, env steps.Env, in Input) (Result, error) {
	settings, title := in, in.Job.Title()
	input := in.Job.Data.String() // The report names it, so another table of the same rows gets its own.
	settings.Job.Data, settings.Job.Out = datasets.Source{Path: input}, ""
	ref := store.Name("impact", analysisVersion, settings)
	analysis, err := store.Once(ctx, env.Store, ref, func() (Analysis, error) {
		table, err := openSnapshot(ctx, env, in.Artifact)
		if err != nil {
			return Analysis{}, err
		}
		defer table.file.Close()
		s := &analyzer{job: in.Job, Analysis: Analysis{Warnings: []string{}, Notes: append([]string{}, table.contents.Notes...)}}
		if err := s.run(ctx, table); err != nil {
			return Analysis{}, err
		}
		return s.Analysis, env.Store.Put(ctx, ref.With(".html"), s.page(title, input).Render)
	})
	if err != nil {
		return Result{}, err
	}
	return Result{Answer: analysis.answer(), Report: env.Store.Locate(ref.With(".html")), Artifact: ref}, nil
}

// analyzer holds what an analysis needs while it runs.
type analyzer struct {
	Analysis
	job         job.Impact
	sample      *mixed.Sample
	formula     *formula.Formula
	diagnostics *mixed.Diagnostics
}

func (s *analyzer) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *analyzer) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

func (s *analyzer) run(ctx context.Context, table *snapshot) (err error) {
	if s.formula, err = formula.Parse(s.job.Model(true, true)); err != nil {
		return err
	}
	if s.sample, err = mixed.Select(s.formula, table); err != nil {
		return err
	}
	if s.job.Formula == "" && s.job.Time != "" {
		if err := s.fitFormulaToMonths(); err != nil {
			return err
		}
	}
	model, err := mixed.Fit(ctx, s.formula, s.sample, s.job.Method)
	if err != nil {
		return err
	}
	if s.diagnostics, err = model.Diagnose(); err != nil {
		return err
	}
	s.Summary, s.Residuals = model.Summary, s.diagnostics.Quartiles
	s.describeFit()
	if len(s.job.Treatments) == 0 {
		return nil
	}
	response := s.describeResponse(table.contents)
	if response.isTime {
		if err := s.measureSavings(ctx, model, response); err != nil {
			return err
		}
		return s.findConfounders(ctx, table, s.Savings.Overall)
	}
	if err := s.measureEffect(ctx, model, response); err != nil {
		return err
	}
	return s.findConfounders(ctx, table, s.Effect.Estimate)
}

// fitFormulaToMonths takes from the built formula the monthly terms that the data cannot support.
func (s *analyzer) fitFormulaToMonths() (err error) {
	month := monthInput(s.job)
	several := slices.ContainsFunc(s.sample.Columns(), func(c mixed.Column) bool { return c.Input == month && len(c.Levels) > 1 })
	monthly := several && !s.job.SteadyEffect
	for i := 0; monthly && i < len(s.job.Treatments); i++ {
		if monthly, err = s.sample.VariesWithin(s.job.Treatments[i], month); err != nil {
			return err
		} else if !monthly {
			s.note("Some month has too few rows that differ in %s, so the model has one effect for all months.", s.job.Treatments[i])
		}
	}
	s.formula, err = formula.Parse(s.job.Model(several, monthly))
	return err
}

func (s *analyzer) describeFit() {
	for _, excluded := range s.Excluded {
		rows := strings.ReplaceAll(strings.Trim(fmt.Sprint(excluded.Examples), "[]"), " ", ", ")
		switch {
		case excluded.Rows == 1:
			s.note("Row %s is left out: %s.", rows, excluded.Reason)
		case excluded.Rows > int64(len(excluded.Examples)):
			rows += ", ..."
			fallthrough
		default:
			s.note("%s rows are left out: %s (rows %s).", report.Count(excluded.Rows), excluded.Reason, rows)
		}
	}
	for _, dropped := range s.Dropped {
		s.note("%s %s, so it is left out of the model.", dropped.Term, dropped.Reason)
	}
	if s.Singular {
		s.note("The fit is singular: for %s, a variance is 0 or a correlation is ±1. "+
			"The estimates stand, but fewer random effects would fit as well.",
			strings.Join(s.SingularGroups, " and "))
	}
	if worst := max(-s.Residuals[0], s.Residuals[4]); worst > extremeResidual {
		s.warn("Some row lies %.0f standard deviations from its fitted value, and may sway the result. "+
			"Check for slips, such as a conversation left open.", worst)
	}
	if !s.Converged {
		s.warn("The fit did not converge, so its figures may be off. Try fewer random effects.")
	}
}
