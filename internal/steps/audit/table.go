package audit

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/models/audit"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
)

// table is one pass over the audited rows.
type table struct {
	*datasets.Reader
	inputs   columns.Inputs
	answers  columns.Answers
	keep     func(*datasets.Batch) datasets.Values
	preparer *classifier.Preparer
	index    classifier.Index
}

func openTable(ctx context.Context, model *classifier.Classifier, spec job.Audit) (*table, error) {
	preparer, err := model.Inputs.NewPreparer(steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	reader, err := datasets.Open(ctx, spec.Data,
		columns.NeedInputs(model.Inputs), columns.NeedAnswers(model.Labels), columns.NeedKept(spec.ID))
	if err != nil {
		return nil, err
	}
	t := &table{Reader: reader, preparer: preparer, index: classifier.NewIndex(model.Task())}
	if err := t.findColumns(model, spec.ID); err != nil {
		_ = reader.Close() // It was only read.
		return nil, err
	}
	return t, nil
}

func (t *table) findColumns(model *classifier.Classifier, id string) (err error) {
	if t.inputs, err = columns.FindInputs(t.Reader, model.Inputs, false); err != nil {
		return err
	}
	if t.answers, err = columns.FindAnswers(t.Reader, model.Labels, false); err != nil {
		return err
	}
	t.keep, err = columns.Kept(t.Reader, id)
	return err
}

// given is a row's answer as the table has it.
type given struct {
	columns.Answer
	unknown bool // it has a label that the classifier lacks
}

// read returns a batch's rows, each with those of its labels that the classifier knows.
func (t *table) read(batch *datasets.Batch) ([]audit.Row, []given, error) {
	inputs, err := t.inputs.Read(batch)
	if err != nil {
		return nil, nil, err
	}
	rows, answers := make([]audit.Row, len(inputs)), make([]given, len(inputs))
	for i, answer := range t.answers.Read(batch) {
		row := t.preparer.Prepare(inputs[i], nil)
		rows[i] = audit.Row{Example: family.Example{Row: row}, Hash: classifier.HashOf(row)}
		answers[i].Answer = answer
		if len(answer.Labels) > 0 {
			classes := t.index.Classes(answer.Labels)
			answers[i].unknown = slices.Contains(classes, -1)
			rows[i].Labels = slices.DeleteFunc(classes, func(class int32) bool { return class < 0 })
		}
	}
	return rows, answers, nil
}

// sample reads the table for the rows that the audit can learn from.
func sample(ctx context.Context, env steps.Env, model *classifier.Classifier, spec job.Audit) (*audit.Sample, error) {
	t, err := openTable(ctx, model, spec)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	usable := func(batch *datasets.Batch) ([]audit.Row, error) {
		rows, answers, err := t.read(batch)
		kept := rows[:0]
		for i, answer := range answers {
			if answer.Unusable == "" && !answer.unknown && (len(answer.Labels) > 0 || model.Task().AllowEmpty) {
				kept = append(kept, rows[i])
			}
		}
		return kept, err
	}
	var taken audit.Sample
	err = steps.MapBatches(ctx, env.Host, t.Reader, func() steps.Worker[[]audit.Row] { return usable }, func(rows []audit.Row) error {
		for _, row := range rows {
			taken.Add(row)
		}
		return nil
	})
	return &taken, err
}
