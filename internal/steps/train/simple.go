package train

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/familiar"
	"github.com/sluiceml/sluice/models/families"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
)

// simpleFit is a panel of one logistic regression, which is quick enough to need no checkpoint.
type simpleFit struct {
	classifier.Panel
	scores []float32 // of the tuning rows, by a model that did not see them
}

// fitSimple fits it on a bag of words. If withoutText is set, it chooses the rows to learn from, and only options count.
func fitSimple(ctx context.Context, env steps.Env, split Split, task calibrate.Task, examples family.Examples,
	withoutText func(family.Examples) (family.Examples, error), tuning []classifier.HeldOut,
) (fit simpleFit, err error) {
	config, name := linear.BagOfWords(), "words"
	recipe := families.Recipe{Family: families.Linear, Linear: &config}
	scored := func(rows []classifier.HeldOut) []classifier.HeldOut { return rows }
	if withoutText != nil {
		name, scored = "options", blanked
	}
	learn := func(rows family.Examples, host fitting.Host) (model family.Model, err error) {
		if withoutText != nil {
			if rows, err = withoutText(rows); err != nil {
				return nil, err
			}
		}
		return recipe.Fit(ctx, family.Training{Task: familyTask(task, split), Examples: rows, Host: host})
	}
	model, err := learn(examples, unsaved{env.Host})
	if err != nil {
		return fit, err
	}
	if split.Folds == 0 {
		fit.scores = scoreAll(model, scored(tuning), len(task.Classes))
	} else {
		folds, err := split.loadFolds(ctx, env, task)
		if err != nil {
			return fit, err
		}
		for i := range folds {
			folds[i].inside = scored(folds[i].inside)
		}
		crossed, err := crossFit(folds, len(tuning), len(task.Classes), unsaved{env.Host}, learn)
		if fit.scores = crossed.scores; err != nil {
			return fit, err
		}
	}
	fit.Members = []classifier.Member{{Name: name, Recipe: recipe, Model: model}}
	fit.Vote = ensemble.Choose(tuningOf(task, tuning), []ensemble.Candidate{{Scores: fit.scores}}, 1, ensemble.Probability).Vote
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
func optionsOnly(examples family.Examples, lexicon *familiar.Lexicon) (family.InMemory, error) {
	const enoughBlank = 500
	var all, blank family.InMemory
	reader := lexicon.NewReader()
	for i := 0; i < examples.Blocks() && len(blank) < sampleRows; i++ {
		block, err := examples.Block(i)
		if err != nil {
			return nil, err
		}
		for _, example := range block {
			textless := family.Example{Row: family.Row{Options: cloneAll(example.Options)}, Labels: example.Labels}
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
