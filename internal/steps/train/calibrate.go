package train

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/familiar"
	"github.com/sluiceml/sluice/models/families"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/linear"
)

const classifierVersion = 2

// sampleRows bounds the fit rows behind the small helpers of a run: the baselines and the model for blank texts.
const sampleRows = 100_000

// CalibrateInput is all that goes into a classifier.
type CalibrateInput struct {
	Split   Split             `json:"split"`
	Reading Reading           `json:"reading"`
	Elected Elected           `json:"elected"`
	Refits  []Fitted          `json:"refits,omitempty"` // the members again, fitted on the tuning rows too
	Parent  store.Ref         `json:"parent,omitempty"` // the classifier that members were fine-tuned from
	Targets calibrate.Targets `json:"targets"`
	Dates   []string          `json:"dates,omitempty"` // columns that look like dates
}

// CalibrateModel puts the classifier together, and sets its thresholds.
func CalibrateModel(ctx context.Context, env steps.Env, in CalibrateInput) (store.Ref, error) {
	ref := store.Name("classifier", classifierVersion, in)
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		about, err := in.Split.loadAbout(ctx, env)
		if err != nil {
			return "", err
		}
		tuning, err := loadHeldOut(ctx, env, in.Split.tuning(), about.Task)
		if err != nil {
			return "", err
		}
		model, err := in.assemble(ctx, env, about, tuning)
		if err != nil {
			return "", err
		}
		// The refits have seen the tuning rows, so those are scored first.
		if err := model.Tune(about.Task, in.Targets, tuning); err != nil {
			return "", err
		}
		for seat, refit := range in.Refits {
			if !refit.Diverged {
				if model.Text.Members[seat], err = refit.loadMember(ctx, env); err != nil {
					return "", err
				}
			}
		}
		calibration, err := loadHeldOut(ctx, env, in.Split.calibration(), about.Task)
		if err != nil {
			return "", err
		}
		if err := model.Certify(calibration); err != nil {
			return "", err
		}
		if model.Learned, err = in.learned(ctx, env); err != nil {
			return "", err
		}
		return ref, env.Store.Save(ctx, ref, model.Save)
	})
}

// learned returns the rows that have shaped the classifier: its own fit and tuning rows, and those of its parent.
func (in CalibrateInput) learned(ctx context.Context, env steps.Env) (classifier.Learned, error) {
	learned, err := learnedBy(ctx, env, in.Parent)
	if err != nil {
		return nil, err
	}
	progress := passes{host: env.Host, count: 2}
	for _, ref := range []store.Ref{in.Split.tuning(), in.Split.fit()} {
		err := walk(ctx, env, ref, progress.next(), func(example *datasets.Example) error {
			learned.Add(TextHash(example))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	learned.Sort()
	return learned, nil
}

// learnedBy returns the rows that have shaped a stored classifier, or none if ref is empty.
func learnedBy(ctx context.Context, env steps.Env, ref store.Ref) (classifier.Learned, error) {
	if ref == "" {
		return nil, nil
	}
	return store.Load(ctx, env.Store, ref, classifier.LoadLearned)
}

func (in CalibrateInput) assemble(ctx context.Context, env steps.Env, about about, tuning []classifier.HeldOut) (*classifier.Classifier, error) {
	model := &classifier.Classifier{
		Inputs: in.Reading.Inputs, Labels: in.Reading.Labels, Descriptions: about.Descriptions,
		RestsOn: restsOn(in.Reading, in.Dates), Text: classifier.Panel{Vote: in.Elected.Vote},
	}
	for _, fitted := range in.Elected.Members {
		member, err := fitted.loadMember(ctx, env)
		if err != nil {
			return nil, err
		}
		model.Text.Members = append(model.Text.Members, member)
	}
	examples, release, err := Portion{Rows: in.Split.Rows.Fit}.load(ctx, env, in.Split, about.Task)
	if err != nil {
		return nil, err
	}
	defer release()
	if model.Lexicon, err = familiar.Learn(examples); err != nil || in.Split.Options == 0 {
		return model, err
	}
	rows, err := optionsOnly(examples, model.Lexicon)
	if err != nil {
		return nil, err
	}
	textless := make([]classifier.HeldOut, len(tuning))
	for i, row := range tuning {
		textless[i] = row
		textless[i].Text = ""
	}
	panel, err := fitAlone(ctx, env, "options", linear.BagOfWords(), in.Split, about.Task, rows, textless)
	model.Blank = &panel
	return model, err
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

// fitAlone returns a panel of one linear model, which is quick enough to need no checkpoint.
func fitAlone(ctx context.Context, env steps.Env, name string, config linear.Config, split Split, task calibrate.Task, rows family.Examples, tuning []classifier.HeldOut) (classifier.Panel, error) {
	recipe := families.Recipe{Family: families.Linear, Linear: &config}
	model, err := recipe.Fit(ctx, family.Training{Task: familyTask(task, split), Examples: rows, Host: unsaved{env.Host}})
	if err != nil {
		return classifier.Panel{}, err
	}
	candidate := ensemble.Candidate{Scores: scoreAll(model, tuning, len(task.Classes))}
	return classifier.Panel{
		Members: []classifier.Member{{Name: name, Recipe: recipe, Model: model}},
		Vote:    ensemble.Choose(tuningOf(task, tuning), []ensemble.Candidate{candidate}, 1, ensemble.Probability).Vote,
	}, nil
}

// restsOn says for which rows a promise holds.
func restsOn(reading Reading, dates []string) string {
	sentence := "The promise holds for rows like a random sample of this table."
	switch {
	case reading.Time != "":
		sentence = fmt.Sprintf("The promise holds for rows like the newest in this table, by %q.", reading.Time)
	case len(dates) > 0:
		sentence += fmt.Sprintf(" The table has dates (%s): if its rows change over time, hold out the newest with --time.", strings.Join(dates, ", "))
	}
	if reading.Group != "" {
		sentence += fmt.Sprintf(" It was checked on values of %q that training never saw.", reading.Group)
	}
	return sentence
}
