package label

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/web"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

// Resume puts this run in charge of the job's project, and returns its finished rounds: none if it has yet to be made.
func Resume(ctx context.Context, env steps.Env, spec job.Label) ([]labelling.Result, error) {
	if !exists(env.Home, spec.Name) {
		return nil, nil
	}
	return With(ctx, env.Home, spec.Name, func(project *labelling.Project) ([]labelling.Result, error) {
		if err := checkOrigin(ctx, project, spec); err != nil {
			return nil, err
		}
		if err := project.Drive(ctx, env.Run, spec.Control()); err != nil {
			return nil, err
		}
		return project.Results(ctx)
	})
}

// driving is With for the run that is in charge.
func driving[R any](ctx context.Context, env steps.Env, name string, use func(*labelling.Project) (R, error)) (R, error) {
	return With(ctx, env.Home, name, func(project *labelling.Project) (result R, err error) {
		if err := project.CheckDriver(ctx, env.Run); err != nil {
			return result, err
		}
		return use(project)
	})
}

// ChooseInput says which model chooses which batch.
type ChooseInput struct {
	Name  string          `json:"name"`
	Model string          `json:"model"`
	Batch labelling.Batch `json:"batch"`
}

// Spread is the job's, or else the share of rows that the last model gets wrong, up to a half. A weak model is least
// sure of oddities, which teach it little, so it learns more from a sample of all that it gets wrong.
func Spread(spec job.Label, last labelling.Result) float64 {
	return cmp.Or(spec.Spread, min(1-last.Accuracy, 0.5))
}

// Choose scores the pool and opens a round. It returns how many rows the round asks about.
func Choose(ctx context.Context, env steps.Env, in ChooseInput) (int, error) {
	opened, err := predict.Open(ctx, env, in.Model)
	if err != nil {
		return 0, err
	}
	return driving(ctx, env, in.Name, func(project *labelling.Project) (int, error) {
		return project.OpenRound(ctx, in.Batch, guesser(opened.Model, env.Host))
	})
}

func guesser(model *classifier.Classifier, host fitting.Host) labelling.Guesser {
	deciders := make([]*classifier.Decider, host.Threads())
	for i := range deciders {
		deciders[i] = model.NewDecider()
	}
	var done int64
	return func(ctx context.Context, rows []family.Row) ([]labelling.Guess, error) {
		guesses := make([]labelling.Guess, len(rows))
		var group sync.WaitGroup
		errs := make([]error, len(deciders))
		var panics fitting.Relay
		for i, decider := range deciders {
			from, to := i*len(rows)/len(deciders), (i+1)*len(rows)/len(deciders)
			group.Go(func() { panics.Do(func() { errs[i] = guess(ctx, model, decider, rows[from:to], guesses[from:to]) }) })
		}
		group.Wait()
		panics.Raise()
		done += int64(len(rows))
		host.Report(fitting.Status{Done: done, Unit: "rows"})
		return guesses, cmp.Or(errs...)
	}
}

func guess(ctx context.Context, model *classifier.Classifier, decider *classifier.Decider,
	rows []family.Row, guesses []labelling.Guess,
) error {
	classes, reader := model.Task().Classes, model.Lexicon.NewReader()
	return decider.Decide(ctx, rows, labelling.Choices, func(i int, verdict classifier.Verdict) {
		guesses[i] = labelling.Guess{
			Confidence: float32(verdict.Confidence),
			Labels:     steps.Pluck(verdict.Suggestions, func(class int32) string { return classes[class] }),
		}
		// A model is least sure of keyboard mash, which people cannot label either: it goes last.
		if reader.Read(rows[i].Text).Unintelligible {
			guesses[i].Confidence++
		}
	})
}

// Wait returns once the round has all its answers, or has been advanced. It may take days, and holds no state.
func Wait(ctx context.Context, env steps.Env, name string) (struct{}, error) {
	for {
		// Opening the project afresh notices if it has been deleted.
		pending, err := driving(ctx, env, name, func(project *labelling.Project) (int, error) { return project.Pending(ctx) })
		if err != nil || pending == 0 {
			return struct{}{}, err
		}
		env.Host.Report(fitting.Status{Done: int64(pending), Unit: "rows to go"})
		select {
		case <-ctx.Done():
			return struct{}{}, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// Gathered is the labels that people have given so far.
type Gathered struct {
	Labels  int               `json:"labels"`
	FitOnly []datasets.Source `json:"fit_only,omitempty"` // a table of them, unless there is none
}

// Gather writes the reliable and the experts' labels as a table with the job's columns.
func Gather(ctx context.Context, env steps.Env, spec job.Label) (Gathered, error) {
	return driving(ctx, env, spec.Name, func(project *labelling.Project) (Gathered, error) {
		// Training reads the labelled and the test table again, and rounds compare only if they have not changed.
		if err := checkOrigin(ctx, project, spec); err != nil {
			return Gathered{}, err
		}
		rows, err := project.Labelled(ctx)
		if err != nil || len(rows) == 0 {
			return Gathered{}, err
		}
		table := []datasets.Values{datasets.Text(spec.Label[0], steps.Pluck(rows, func(i labelling.Item) string { return i.Label }))}
		texts := steps.Pluck(rows, func(i labelling.Item) string { return i.Text })
		for _, name := range spec.Text { // They are joined already, so the first column takes them all.
			table, texts = append(table, datasets.Text(name, texts)), make([]string, len(rows))
		}
		for at, name := range spec.Option {
			table = append(table, datasets.Text(name, steps.Pluck(rows, func(i labelling.Item) string { return i.Options[at] })))
		}
		path := folderOf(env.Home, spec.Name).Path("labels.parquet")
		return Gathered{len(rows), []datasets.Source{{Path: path}}}, datasets.WriteTable(ctx, datasets.Destination{Path: path}, table...)
	})
}

// RecordInput is a finished round.
type RecordInput struct {
	Name   string           `json:"name"`
	Result labelling.Result `json:"result"`
}

// Record keeps a round's result for the dashboard, and for a later run to carry on from.
func Record(ctx context.Context, env steps.Env, in RecordInput) (struct{}, error) {
	return driving(ctx, env, in.Name, func(project *labelling.Project) (struct{}, error) {
		return struct{}{}, project.Record(ctx, in.Result)
	})
}

// StopReason says why a loop with these finished rounds should end, or returns "".
func StopReason(spec job.Label, rounds []labelling.Result) string {
	last := rounds[len(rounds)-1]
	switch {
	case spec.Budget > 0 && last.Asked >= spec.Budget:
		return fmt.Sprintf("the budget of %d rows is spent", spec.Budget)
	case last.Round >= spec.Rounds:
		return fmt.Sprintf("round %d was the last", last.Round)
	case spec.Plateau.Reached(steps.Pluck(rounds, func(r labelling.Result) float64 { return r.Accuracy })):
		return "accuracy has reached a plateau"
	}
	return ""
}

// FinishInput says why a loop ends.
type FinishInput struct {
	Name   string   `json:"name"`
	Reason string   `json:"reason"`
	Notes  []string `json:"notes,omitempty"`
}

// Result is what a loop ends with.
type Result struct {
	Model string  `json:"model"` // of the last round
	Gain  float64 `json:"gain"`  // its accuracy less the starting model's
	labelling.Status
	Report string   `json:"report"`
	Notes  []string `json:"notes,omitempty"`
}

// Finish closes the project to labellers, and stores its dashboard as the report.
func Finish(ctx context.Context, env steps.Env, in FinishInput) (Result, error) {
	return driving(ctx, env, in.Name, func(project *labelling.Project) (Result, error) {
		if err := project.Stop(ctx, in.Reason); err != nil {
			return Result{}, err
		}
		status, err := project.Status(ctx)
		if err != nil {
			return Result{}, err
		}
		page, ref := web.Dashboard(status), store.Name("report", 1, env.Run).With(".html")
		// The report lists everybody; a workflow's result has room only for some.
		const mostPeople = 500
		status.People = slices.Clip(status.People[:min(len(status.People), mostPeople)])
		last := status.Rounds[len(status.Rounds)-1]
		return Result{
			Model: last.Model, Gain: last.Accuracy - status.Rounds[0].Accuracy, Status: status, Report: env.Store.Locate(ref), Notes: in.Notes,
		}, env.Store.Put(ctx, ref, page.Render)
	})
}
