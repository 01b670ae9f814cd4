package predict

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/models/classifier"
)

// openPrepared returns the workers for stored shards.
func openPrepared(ctx context.Context, env steps.Env, spec job.Predict, pinned shards.Model) (func() shards.Worker[Counts], error) {
	model, err := shards.Load(ctx, env, pinned, classifier.Load)
	if err != nil {
		return nil, err
	}
	read := func(batch *datasets.Batch) ([]classifier.Prepared, error) {
		return preparedRows(batch, model.Model.Inputs), nil
	}
	return workers(ctx, spec, model, read), nil
}

// openOutput returns the output for a query's ids. It is used only if the rules read no column.
func openOutput(ctx context.Context, env steps.Env, spec job.Predict, pinned shards.Model) (shards.Output, error) {
	if spec.Rules == "" {
		return shards.Beside(datasets.KeepAll), nil
	}
	model, err := shards.Load(ctx, env, pinned, classifier.Load)
	if err != nil {
		return nil, err
	}
	rules, err := scoring.ReadRules(spec.Rules, model)
	return output(scoring.TableRules{Rules: rules}, spec, model, datasets.KeepAll), err
}

// The columns of a shard's inputs; the options follow.
const (
	textColumn datasets.Column = iota
	sampledColumn
	firstOption
)

const sampled = "yes"

func storedForm(rows []classifier.Prepared, inputs classifier.Inputs) datasets.Values {
	type row = classifier.Prepared
	values := []datasets.Values{
		datasets.Text("text", steps.Pluck(rows, func(r row) string { return r.Text })),
		datasets.Text("sampled", steps.Pluck(rows, func(r row) string {
			if r.Sampled {
				return sampled
			}
			return ""
		})),
	}
	for i, name := range inputs.BesideText() {
		values = append(values, datasets.Text(name, steps.Pluck(rows, func(r row) string { return r.Options[i] })))
	}
	return datasets.Join(values...)
}

func preparedRows(batch *datasets.Batch, inputs classifier.Inputs) []classifier.Prepared {
	var optionColumns []datasets.Column
	for i := range inputs.BesideText() {
		optionColumns = append(optionColumns, firstOption+datasets.Column(i))
	}
	texts, marks, options := batch.Strings(textColumn), batch.Strings(sampledColumn), columns.ByRow(batch, optionColumns)
	rows := make([]classifier.Prepared, batch.Len())
	for i := range rows {
		rows[i].Text, rows[i].Options, rows[i].Sampled = texts[i], options(i), marks[i] == sampled
	}
	return rows
}
