package label

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// mostGold bounds the gold rows, which every round scores. A labeller meets each only once.
const mostGold = 2000

// Check finds a missing file or column, a pool that training would refuse, and a project of the same name that was
// made from something else.
func Check(ctx context.Context, env steps.Env, spec job.Label) error {
	if err := snapshots.Check(ctx, env, spec.Train); err != nil {
		return err
	}
	if spec.Gold.Path != "" {
		withGold := spec.Train
		withGold.FitOnly = []datasets.Source{spec.Gold} // It has the columns of such a table.
		if err := snapshots.Check(ctx, env, withGold); err != nil {
			return err
		}
	}
	if !exists(env.Home, spec.Name) {
		return checkPool(ctx, spec)
	}
	_, err := With(ctx, env.Home, spec.Name, func(project *labelling.Project) (struct{}, error) {
		return struct{}{}, checkOrigin(ctx, project, spec)
	})
	return err
}

// origin identifies all that a project's rows and labels come from. A query goes by its text.
func origin(ctx context.Context, spec job.Label) (string, error) {
	parts := []string{store.Digest(snapshots.ReadingOf(spec.Train)), spec.ID}
	for _, source := range []datasets.Source{spec.Data, spec.Test, spec.Pool, spec.Gold, spec.Codebook} {
		content, err := contentOf(ctx, source)
		if err != nil {
			return "", err
		}
		parts = append(parts, content)
	}
	return store.Digest(parts), nil
}

func contentOf(ctx context.Context, source datasets.Source) (string, error) {
	if !job.IsFile(source.Path) {
		return store.Digest(source.Path), nil
	}
	return datasets.Fingerprint(ctx, source)
}

func checkOrigin(ctx context.Context, project *labelling.Project, spec job.Label) error {
	now, err := origin(ctx, spec)
	if err == nil && now != project.Origin {
		return usererr.New("the labelling project %s was begun with other tables, columns or anonymizer settings", spec.Name).
			Then("put them back to carry on; or export its labels, and begin another under a new --name")
	}
	return err
}

// CreateInput is a job with its starting model.
type CreateInput struct {
	Job      job.Label        `json:"job"`
	Baseline labelling.Result `json:"baseline"`
}

// Create anonymizes the pool into a new project. It returns notes on the rows that it passed over.
func Create(ctx context.Context, env steps.Env, in CreateInput) (notes []string, err error) {
	spec := in.Job
	opened, err := scoring.Open(ctx, env, in.Baseline.Model)
	if err != nil {
		return nil, err
	}
	setup := labelling.Setup{Name: spec.Name, Options: spec.Inputs().BesideText()}
	if setup.Origin, err = origin(ctx, spec); err != nil {
		return nil, err
	}
	labels, err := labelsOf(ctx, env, spec, opened.Model)
	if err != nil {
		return nil, err
	}
	for _, folded := range slices.Sorted(maps.Keys(labels)) {
		setup.Labels = append(setup.Labels, labelling.Label{Name: labels[folded], Description: opened.Model.Descriptions[labels[folded]]})
	}
	if !exists(env.Home, spec.Name) {
		path := StorePath(env.Home, spec.Name)
		err = labelling.Create(ctx, path, setup, spec.Control(), func(add func(labelling.Entry) error) (err error) {
			if err = addGold(ctx, env, spec, labels, add); err == nil {
				err = addKnown(ctx, env, spec, add)
			}
			if err == nil {
				notes, err = addPool(ctx, env, spec, add)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return With(ctx, env.Home, spec.Name, func(project *labelling.Project) ([]string, error) {
		if err := checkOrigin(ctx, project, spec); err != nil {
			return nil, err
		}
		return notes, project.Record(ctx, in.Baseline)
	})
}

// labelsOf returns the labels that people may give, by their folded form: the model's, and any other that the test or
// gold table has. The rows that a model is least sure of are often of classes that it has never seen.
func labelsOf(ctx context.Context, env steps.Env, spec job.Label, model *classifier.Classifier) (map[string]string, error) {
	labels := map[string]string{}
	for _, class := range model.Task().Classes {
		labels[classifier.Fold(class)] = class
	}
	for _, source := range []datasets.Source{spec.Gold, spec.Test} {
		err := eachLabelled(ctx, env, spec, source, func(example *datasets.Example) error {
			if label := strings.Clone(example.Labels[0]); labels[classifier.Fold(label)] == "" {
				labels[classifier.Fold(label)] = label
			}
			if len(labels) > snapshots.MostClasses {
				return usererr.New("with those of %s there are more than %d different labels", source, snapshots.MostClasses)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return labels, nil
}

// eachLabelled visits the anonymized rows of a labelled table, if it is named.
func eachLabelled(ctx context.Context, env steps.Env, spec job.Label, source datasets.Source, visit func(*datasets.Example) error) error {
	if source.Path == "" {
		return nil
	}
	examples, err := snapshotOf(ctx, env, spec.Train, source)
	if err != nil {
		return err
	}
	return snapshots.EachExample(ctx, env, examples, visit)
}

func snapshotOf(ctx context.Context, env steps.Env, spec job.Train, source datasets.Source) (store.Ref, error) {
	in := snapshots.Input{Data: source, Reading: snapshots.ReadingOf(spec)}
	if source != spec.Data {
		in.Reading = in.Reading.ForTest()
		in.Reading.Labels.SourceColumn, in.Reading.Labels.People = "", nil
	}
	snapshot, err := snapshots.Take(ctx, env, in)
	return snapshot.Examples, err
}

// addGold samples the gold table, or else the labelled one, by a hash of the rows' texts.
func addGold(ctx context.Context, env steps.Env, spec job.Label, labels map[string]string, add func(labelling.Entry) error) error {
	type sampled struct {
		labelling.Entry
		hash uint64
	}
	var sample []sampled
	trim := func() {
		slices.SortStableFunc(sample, func(a, b sampled) int { return cmp.Compare(a.hash, b.hash) })
		sample = sample[:min(len(sample), mostGold)]
	}
	err := eachLabelled(ctx, env, spec, cmp.Or(spec.Gold, spec.Data), func(example *datasets.Example) error {
		row := snapshots.AsRow(example)
		row.Text, row.Options = strings.Clone(row.Text), snapshots.CloneAll(row.Options) // They share their block's memory.
		entry := labelling.Entry{Row: row, Use: labelling.Gold, Label: labels[classifier.Fold(example.Labels[0])]}
		sample = append(sample, sampled{entry, snapshots.TextHash(example)})
		if len(sample) == 4*mostGold {
			trim()
		}
		return nil
	})
	trim()
	for i := 0; err == nil && i < len(sample); i++ {
		err = add(sample[i].Entry)
	}
	return err
}

// addKnown keeps copies of labelled rows from being asked about, and so test and calibration rows from being trained on.
func addKnown(ctx context.Context, env steps.Env, spec job.Label, add func(labelling.Entry) error) error {
	for _, source := range append([]datasets.Source{spec.Data, spec.Test}, spec.FitOnly...) {
		err := eachLabelled(ctx, env, spec, source, func(example *datasets.Example) error {
			return add(labelling.Entry{Row: snapshots.AsRow(example), Use: labelling.Known})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
