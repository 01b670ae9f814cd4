package evaluate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
)

// table is the job's data, open for its models.
type table struct {
	*datasets.Reader
	models []*reader // the one that is measured, and any that it is compared with
	rules  scoring.TableRules
	by     []datasets.Column
}

// reader is a model with its columns in the table. Each model reads the text and the labels as it was trained to.
type reader struct {
	scoring.Model
	preparer *classifier.Preparer
	inputs   columns.Inputs
	answers  columns.Answers
}

// Check finds a missing model, table or column, faults in the rules, and an output that cannot be written.
func Check(ctx context.Context, env steps.Env, spec job.Evaluate) error {
	if spans.IsModel(ctx, env, spec.Model) {
		return usererr.First(refuseForEntities(spec), spans.CheckEvaluate(ctx, env, spec.Applied))
	}
	return checkClassifiers(ctx, env, spec)
}

// CheckLabelled finds a missing classifier, table, input column or label column.
func CheckLabelled(ctx context.Context, env steps.Env, spec job.Applied) error {
	return checkClassifiers(ctx, env, job.Evaluate{Applied: spec})
}

func checkClassifiers(ctx context.Context, env steps.Env, spec job.Evaluate) error {
	t, err := openTable(ctx, env, spec)
	if err != nil {
		return err
	}
	if spec.Out != "" {
		err = destination(spec).Check()
	}
	return errors.Join(err, t.Close())
}

func openModels(ctx context.Context, env steps.Env, spec job.Evaluate) (models []*reader, err error) {
	for _, name := range slices.DeleteFunc([]string{spec.Model, spec.Against}, func(name string) bool { return name == "" }) {
		r := &reader{}
		if r.Model, err = scoring.Open(ctx, env, name); err != nil {
			return nil, err
		}
		if r.preparer, err = r.classifier().Inputs.NewPreparer(steps.PseudonymKey()); err != nil {
			return nil, err
		}
		if models = append(models, r); !r.classifier().Labels.SameForm(models[0].classifier().Labels) {
			return nil, usererr.New("%s and %s cannot be compared, since their answers have different forms: "+
				"one label, tags, or so many stages of a cascade", models[0].ID, r.ID)
		}
	}
	return models, nil
}

func (r *reader) classifier() *classifier.Classifier { return r.Model.Model }

func openTable(ctx context.Context, env steps.Env, spec job.Evaluate) (t *table, err error) {
	t = &table{}
	if t.models, err = openModels(ctx, env, spec); err != nil {
		return nil, err
	}
	rules, err := scoring.ReadRules(spec.Rules, t.models[0].Model)
	if err != nil {
		return nil, err
	}
	needs := []datasets.Need{scoring.NeedRules(rules), datasets.Named(spec.By...)}
	for _, r := range t.models {
		needs = append(needs, columns.NeedInputs(r.classifier().Inputs), columns.NeedAnswers(r.classifier().Labels))
	}
	if spec.Out != "" {
		needs = append(needs, datasets.All())
	}
	if t.Reader, err = datasets.Open(ctx, spec.Data, needs...); err != nil {
		return nil, err
	}
	var badRules error
	t.rules, badRules = scoring.FindRules(spec.Rules, rules, t.Reader)
	if err := cmp.Or(t.findColumns(), t.findSegments(spec.By), badRules); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *table) findColumns() (err error) {
	for _, r := range t.models {
		if r.inputs, err = columns.FindInputs(t.Reader, r.classifier().Inputs, false); err != nil {
			return err
		}
		labels := r.classifier().Labels
		if !t.Has(labels.Columns[0]) { // The other model's table may have called the column otherwise.
			labels.Columns = t.models[0].classifier().Labels.Columns
		}
		if r.answers, err = columns.FindAnswers(t.Reader, labels, false); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) findSegments(by []string) (err error) {
	for _, name := range by {
		if job.HasColumn(t.models[0].classifier().Inputs.Text, name) {
			return usererr.New("--by names %q, which is the model's text", name).Then("name a column such as language or channel")
		}
	}
	t.by, err = columns.FindAll(t.Reader, by, "--by")
	return err
}

// eachPiece visits the rest of the table in pieces that are small enough for every core to get some.
func (t *table) eachPiece(ctx context.Context, env steps.Env, visit func(*datasets.Batch) error) error {
	const encodedRows = 128
	isSlow := slices.ContainsFunc(t.models, func(r *reader) bool { return r.classifier().UsesEncoder() })
	return steps.EachBatch(ctx, env.Host, t.Reader, func(batch *datasets.Batch) (err error) {
		if !isSlow {
			return visit(batch)
		}
		for start := 0; start < batch.Len() && err == nil; start += encodedRows {
			err = visit(batch.Slice(start, min(start+encodedRows, batch.Len())))
		}
		return err
	})
}
