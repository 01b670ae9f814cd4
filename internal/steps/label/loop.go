package label

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/web"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/crowd"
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
	if !exists(env.Home, name) {
		return *new(R), usererr.New("the labelling project %s was deleted while its loop was open, so that run has ended", name).
			Then("run sluice label start to begin a new one")
	}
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

// NextBatch returns the batch that follows a round.
//
// Its spread is the job's, or else the share of rows that the last model gets wrong, up to a half. A weak model is least
// sure of oddities, which teach it little, so it learns more from a sample of all that it gets wrong.
func NextBatch(spec job.Label, last labelling.Result) labelling.Batch {
	const leastSpread, mostSpread = 0.02, 0.5
	spread := cmp.Or(spec.Spread, min(max(1-last.Accuracy, leastSpread), mostSpread))
	batch := labelling.Batch{Round: last.Round + 1, Size: spec.Batch, Spread: spread}
	if spec.Budget > 0 {
		batch.Size = min(batch.Size, spec.Budget-last.Asked)
	}
	batch.Random = int(math.Ceil(spec.Sample * float64(batch.Size)))
	if spec.Data.Path == "" && last.Labels == 0 { // A model that has seen no labelled row cannot tell which are hard.
		batch.Random = batch.Size
	}
	return batch
}

// Choose scores the pool and opens a round. It returns how many rows the round asks about.
func Choose(ctx context.Context, env steps.Env, in ChooseInput) (int, error) {
	opened, err := scoring.Open(ctx, env, in.Model)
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
	return decider.Decide(ctx, rows, labelling.Choices+1, func(i int, verdict classifier.Verdict) {
		labels := steps.Pluck(verdict.Suggestions, func(class int32) string { return classes[class] })
		labels = slices.DeleteFunc(labels, func(label string) bool { return label == crowd.NoneOfTheAbove }) // Every question offers it.
		guesses[i] = labelling.Guess{Confidence: float32(verdict.Confidence), Labels: labels[:min(len(labels), labelling.Choices)]}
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

// FinishInput says why a loop ends.
type FinishInput struct {
	Name   string   `json:"name"`
	Reason string   `json:"reason"`
	Notes  []string `json:"notes,omitempty"`
	// UnlessOutdated keeps the loop going if answers have been undone, discarded or added since the last training.
	UnlessOutdated bool `json:"unless_outdated,omitempty"`
}

// Result is what a loop ends with.
type Result struct {
	Model string  `json:"model"` // of the last round
	Gain  float64 `json:"gain"`  // its accuracy less that of the first model that was measured as it was
	labelling.Status
	Report string   `json:"report"`
	Notes  []string `json:"notes,omitempty"`
	// Outdated is all that is set if the loop was kept going.
	Outdated bool `json:"outdated,omitempty"`
}

// Finish stops the loop, and stores its dashboard as the report.
func Finish(ctx context.Context, env steps.Env, in FinishInput) (Result, error) {
	return driving(ctx, env, in.Name, func(project *labelling.Project) (Result, error) {
		if outdated, err := project.Outdated(ctx); err != nil || outdated && in.UnlessOutdated {
			return Result{Outdated: outdated}, err
		}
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
		last := len(status.Rounds) - 1
		gain, _ := labelling.Gain(status.Rounds, last)
		return Result{
			Model: status.Rounds[last].Model, Gain: gain, Status: status, Report: env.Store.Locate(ref), Notes: in.Notes,
		}, env.Store.Put(ctx, ref, page.Render)
	})
}
