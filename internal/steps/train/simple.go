package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/novelty"
)

// simpleFit is an ensemble of one model of the recipe catalog.Simple.
type simpleFit struct {
	classifier.Ensemble
	scores []float32 // of the tuning rows, by a model that did not see them
}

// view is what a simple model sees of the rows.
type view struct {
	name   string
	learns func(family.Examples) (family.Examples, error)
	scores func([]classifier.HeldOut) []classifier.HeldOut
}

var withText = view{
	name:   "words",
	learns: func(examples family.Examples) (family.Examples, error) { return examples, nil },
	scores: func(rows []classifier.HeldOut) []classifier.HeldOut { return rows },
}

func withoutText(lexicon *novelty.Lexicon) view {
	learns := func(examples family.Examples) (family.Examples, error) { return optionsOnly(examples, lexicon) }
	return view{name: "options", learns: learns, scores: blanked}
}

func fitSimple(ctx context.Context, env steps.Env, split Split, task calibrate.Task, examples family.Examples,
	tuning []classifier.HeldOut, view view,
) (fit simpleFit, err error) {
	recipe := catalog.Simple()
	learn := func(rows family.Examples, host fitting.Host) (model family.Model, err error) {
		if rows, err = view.learns(rows); err != nil {
			return nil, err
		}
		return recipe.Fit(ctx, family.Training{Task: familyTask(task, split), Examples: rows, Host: host})
	}
	model, err := learn(examples, fitting.Unsaved{Host: env.Host})
	if err != nil {
		return fit, err
	}
	if split.Folds == 0 {
		if fit.scores, err = scoreAll(ctx, model, view.scores(tuning)); err != nil {
			return fit, err
		}
	} else {
		folds, err := split.loadFolds(ctx, env, task)
		if err != nil {
			return fit, err
		}
		for i := range folds {
			folds[i].inside = view.scores(folds[i].inside)
		}
		crossed, err := crossFit(ctx, folds, len(tuning), len(task.Classes), fitting.Unsaved{Host: env.Host}, learn)
		if fit.scores = crossed.scores; err != nil {
			return fit, err
		}
	}
	fit.Members = []classifier.Member{{Name: view.name, Recipe: recipe, Model: model}}
	alone := ensemble.Limits{Size: 1, Rule: ensemble.Probability}
	fit.Vote = ensemble.Choose(tuningOf(task, tuning), []ensemble.Candidate{{Scores: fit.scores}}, alone).Vote
	return fit, nil
}

func blanked(rows []classifier.HeldOut) []classifier.HeldOut {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Text = ""
	}
	return rows
}

// optionsOnly returns the rows, without their text, that teach what to do when there is none to read: those that
// had none if there are enough, since they may differ from the rest, and otherwise a sample of all.
func optionsOnly(examples family.Examples, lexicon *novelty.Lexicon) (family.InMemory, error) {
	const enoughBlank = 500
	var all, blank family.InMemory
	reader := lexicon.NewReader()
	for i := 0; i < examples.Blocks() && len(blank) < sampleRows; i++ {
		block, err := examples.Block(i)
		if err != nil {
			return nil, err
		}
		for _, example := range block {
			textless := family.Example{Row: family.Row{Options: snapshots.CloneAll(example.Options)}, Labels: example.Labels}
			if len(all) < sampleRows {
				all = append(all, textless)
			}
			if reader.Read(example.Text).Unintelligible {
				blank = append(blank, textless)
			}
		}
	}
	if len(blank) >= enoughBlank {
		return blank, nil
	}
	return all, nil
}
