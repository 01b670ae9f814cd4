package entities

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/models/entities"
)

const previewRows = 5

// Tagged says what was found in a table.
type Tagged struct {
	Model string           `json:"model"`
	Out   string           `json:"out"`
	Rows  int64            `json:"rows"`
	Spans map[string]int64 `json:"spans"` // by type
	Notes []string         `json:"notes,omitempty"`
	// Preview is the first rows that have spans. It stays in this process.
	Preview []entities.Example `json:"-"`
}

// tagging is a job with its model loaded, and its table open.
type tagging struct {
	model steps.Opened[Model]
	table *datasets.Reader
	text  datasets.Column
	keep  func(*datasets.Batch) datasets.Values
}

func destination(spec job.EntitiesTag) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: spec.ID}
}

func openTagging(ctx context.Context, env steps.Env, spec job.EntitiesTag) (t *tagging, err error) {
	if err := destination(spec).Check(); err != nil {
		return nil, err
	}
	t = new(tagging)
	if t.model, err = open(ctx, env, spec.Model); err != nil {
		return nil, err
	}
	openTable := datasets.Open
	if spec.Data.IsClickHouse() { // A quiet night is no fault.
		openTable = datasets.OpenMaybeEmpty
	}
	if t.table, err = openTable(ctx, spec.Data, datasets.Named(spec.Text, t.model.Model.Column, usualColumn), datasets.All()); err != nil {
		return nil, err
	}
	if t.text, err = findText(t.table, spec.Text, t.model.Model.Column); err == nil {
		t.keep, err = columns.KeptWith(t.table, spec.ID, spec.With)
	}
	if err != nil {
		_ = t.table.Close() // It was only read.
		return nil, err
	}
	return t, nil
}

// CheckTag finds a missing model, table or column, or an output that cannot be written.
func CheckTag(ctx context.Context, env steps.Env, spec job.EntitiesTag) error {
	t, err := openTagging(ctx, env, spec)
	if err != nil {
		return err
	}
	return t.table.Close()
}

type taggedBatch struct {
	*datasets.Batch
	texts []string
	found [][]entities.Span
}

// each hands the table's batches to consume in order, and counts them.
func (t *tagging) each(ctx context.Context, env steps.Env, consume func(taggedBatch) error) (Tagged, error) {
	result := Tagged{Model: t.model.ID, Spans: map[string]int64{}}
	newWorker := func() steps.Worker[taggedBatch] {
		finder := t.model.Model.NewFinder()
		return func(batch *datasets.Batch) (taggedBatch, error) {
			texts := batch.Strings(t.text)
			return taggedBatch{batch, texts, finder.Find(texts)}, nil
		}
	}
	err := steps.MapBatches(ctx, env.Host, t.table, newWorker, func(batch taggedBatch) error {
		result.Rows += int64(batch.Len())
		for i, spans := range batch.found {
			for _, span := range spans {
				result.Spans[span.Label]++
			}
			if len(spans) > 0 && len(result.Preview) < previewRows {
				result.Preview = append(result.Preview, entities.Example{Text: batch.texts[i], Spans: spans})
			}
		}
		return consume(batch)
	})
	result.Notes = t.table.Notes()
	return result, err
}

// Tag writes each input row with its spans, in order.
func Tag(ctx context.Context, env steps.Env, spec job.EntitiesTag) (Tagged, error) {
	t, err := openTagging(ctx, env, spec)
	if err != nil {
		return Tagged{}, err
	}
	defer t.table.Close()
	out, err := datasets.Create(ctx, destination(spec))
	if err != nil {
		return Tagged{}, err
	}
	defer out.Abort()
	result, err := t.each(ctx, env, func(batch taggedBatch) error { return out.Write(t.keep(batch.Batch), Values(batch.found)) })
	if err != nil {
		return Tagged{}, err
	}
	result.Out = spec.Out
	return result, out.Commit()
}

// Show is Tag for a person: it hands each row to show, and writes no table.
func Show(ctx context.Context, env steps.Env, spec job.EntitiesTag, show func(entities.Example) error) (Tagged, error) {
	t, err := openTagging(ctx, env, spec)
	if err != nil {
		return Tagged{}, err
	}
	defer t.table.Close()
	result, err := t.each(ctx, env, func(batch taggedBatch) (err error) {
		for i := 0; i < len(batch.texts) && err == nil; i++ {
			err = show(entities.Example{Text: batch.texts[i], Spans: batch.found[i]})
		}
		return err
	})
	result.Out, result.Preview = spec.Out, nil
	return result, err
}
