package spans

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
	"github.com/sluiceml/sluice/models/fitting"
)

// Measured is how well a model finds exactly the spans of some examples.
type Measured struct {
	Texts      int              `json:"texts"`
	RightTexts int              `json:"right_texts"` // with no span missed, and none too many
	Overall    entities.Score   `json:"metrics"`
	Types      []entities.Score `json:"classes"`
}

// Find returns the model's spans for each example.
func Find(ctx context.Context, host fitting.Host, model Model, examples []entities.Example) ([][]entities.Span, error) {
	found := make([][]entities.Span, len(examples))
	newWorker := func() func(from, to int) error {
		finder := model.NewFinder()
		return func(from, to int) error {
			copy(found[from:], finder.Find(steps.Pluck(examples[from:to], func(example entities.Example) string { return example.Text })))
			return nil
		}
	}
	return found, fitting.InParallel(ctx, host, 0, len(examples), newWorker, func(done int) error {
		host.Report(fitting.Status{Done: int64(done), Total: int64(len(examples)), Unit: "texts"})
		return nil
	})
}

// Measure compares the spans that were found with those of the examples.
func Measure(examples []entities.Example, found [][]entities.Span) Measured {
	measured, tally := Measured{Texts: len(examples)}, entities.Tally{}
	for i, example := range examples {
		if tally.Add(example.Spans, found[i]) {
			measured.RightTexts++
		}
	}
	measured.Overall, measured.Types = tally.Overall(), tally.Types()
	return measured
}

// Evaluation is how a model does on a file of spans.
type Evaluation struct {
	Model string
	Measured
	Notes []string
}

// readLabelled opens a model, and reads up to limit examples to measure it on, or all if that is 0.
func readLabelled(ctx context.Context, env steps.Env, spec job.Applied, limit int) (steps.Opened[Model], *Collector, error) {
	model, err := Open(ctx, env, spec.Model)
	if err != nil {
		return model, nil, err
	}
	c := NewCollector("", model.Model.Column, model.Model.Types())
	c.Limit = limit
	return model, c, c.Read(ctx, spec.Data)
}

// CheckEvaluate finds a missing model, or a file that is not of spans.
func CheckEvaluate(ctx context.Context, env steps.Env, spec job.Applied) error {
	_, _, err := readLabelled(ctx, env, spec, CheckedExamples)
	return err
}

// Evaluate compares the spans that a model finds with those of a file.
func Evaluate(ctx context.Context, env steps.Env, spec job.Applied) (Evaluation, error) {
	model, c, err := readLabelled(ctx, env, spec, 0)
	if err != nil {
		return Evaluation{}, err
	}
	types, known := entities.TypesOf(c.Examples), model.Model.Types()
	if len(types) == 0 {
		return Evaluation{}, usererr.New("%s has no span to measure the model on", spec.Data).
			Then("to find spans in a table that has none, use sluice entities tag")
	}
	if err := entities.CheckTypes(types); err != nil {
		return Evaluation{}, err
	}
	found, err := Find(ctx, env.Host, model.Model, c.Examples)
	if err != nil {
		return Evaluation{}, err
	}
	result := Evaluation{Model: model.ID, Measured: Measure(c.Examples, found), Notes: c.Notes()}
	if unknown := Without(types, known); len(unknown) > 0 {
		const note = "The model does not know these types, so their spans count as missed: "
		result.Notes = append(result.Notes, note+strings.Join(unknown, ", ")+".")
	}
	return result, nil
}

// Without returns the types that are not among the others.
func Without(types, others []string) []string {
	return slices.DeleteFunc(slices.Clone(types), func(label string) bool { return slices.Contains(others, label) })
}

// Headline says in one sentence how a model did.
func (m Measured) Headline() string {
	return fmt.Sprintf("It finds %s of the %s spans exactly, and %s of what it finds is right (F1 %.3f).",
		report.Percent(m.Overall.Recall), report.Count(m.Overall.True), report.Percent(m.Overall.Precision), m.Overall.F1)
}

// TypeRows has for each type its label, its true and found spans, precision, recall and F1.
func (m Measured) TypeRows() (rows [][]string) {
	for _, s := range m.Types {
		rows = append(rows, []string{
			s.Label, report.Count(s.True), report.Count(s.Found), report.Percent(s.Precision),
			report.Percent(s.Recall), fmt.Sprintf("%.3f", s.F1),
		})
	}
	return rows
}
