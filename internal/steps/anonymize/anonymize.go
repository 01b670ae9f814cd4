// Package anonymize is the step of the anonymize job. It goes from the source to the output, and stores nothing.
package anonymize

import (
	"context"
	"errors"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/anonymize"
)

// Result says how much personal data was replaced.
type Result struct {
	Out         string           `json:"out"`
	Rows        int64            `json:"rows"`
	RowsChanged int64            `json:"rows_changed"`
	Counts      anonymize.Counts `json:"anonymized"`
	Notes       []string         `json:"notes,omitempty"`
}

// Check refuses a job whose key, columns or output are wrong.
func Check(ctx context.Context, _ steps.Env, spec job.Anonymize) error {
	r, err := open(ctx, spec)
	if err != nil {
		return err
	}
	return r.table.Close()
}

// Run writes the table with its text columns rewritten.
func Run(ctx context.Context, env steps.Env, spec job.Anonymize) (Result, error) {
	r, err := open(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	defer r.table.Close()
	out, err := datasets.Create(ctx, destination(spec))
	if err != nil {
		return Result{}, err
	}
	defer out.Abort()

	result := Result{Out: spec.Out, Counts: anonymize.Counts{}}
	newWorker := func() steps.Worker[rewritten] { return r.rewrite }
	err = steps.MapBatches(ctx, env.Host, r.table, newWorker, func(batch rewritten) error {
		result.Rows += int64(len(batch.changed))
		for _, changed := range batch.changed {
			if changed {
				result.RowsChanged++
			}
		}
		result.Counts.Merge(batch.counts)
		return out.Write(batch.columns...)
	})
	if err != nil {
		return Result{}, err
	}
	result.Notes = r.table.Notes()
	return result, out.Commit()
}

func destination(spec job.Anonymize) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: spec.ID}
}

type rewriter struct {
	anonymizer *anonymize.Anonymizer
	table      *datasets.Reader
	columns    []datasets.Column
	personal   []personalColumn
	spanNames  []string // one for each of columns, or none
}

func open(ctx context.Context, spec job.Anonymize) (*rewriter, error) {
	anonymizer, err := anonymize.New(spec.Anonymize, steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	if err := destination(spec).Check(); err != nil {
		return nil, err
	}
	table, err := datasets.OpenMaybeEmpty(ctx, spec.Data, datasets.Named(spec.Text...), datasets.Named(spec.ID), datasets.All())
	if err != nil {
		return nil, err
	}
	r := &rewriter{anonymizer: anonymizer, table: table}
	if r.columns, err = steps.TextColumns(table, spec.Text); err == nil && spec.ID != "" {
		_, err = table.Find(spec.ID, "--id")
	}
	if err == nil {
		r.personal, err = findPersonal(table, spec.Personal, r.columns)
	}
	if err != nil {
		return nil, errors.Join(err, table.Close())
	}
	if spec.Spans && len(r.columns) > 0 {
		r.spanNames = []string{"spans"}
		for _, column := range r.columns[1:] {
			r.spanNames = append(r.spanNames, "spans_"+table.Columns()[column])
		}
	}
	return r, nil
}

type rewritten struct {
	columns []datasets.Values
	changed []bool // by row
	counts  anonymize.Counts
}

func (r *rewriter) rewrite(batch *datasets.Batch) (rewritten, error) {
	out := rewritten{columns: []datasets.Values{datasets.KeepAll(batch)}, changed: make([]bool, batch.Len()), counts: anonymize.Counts{}}
	values := r.replacePersonal(batch, &out)
	for c, column := range r.columns {
		texts, spans := batch.Strings(column), make([][]datasets.Span, batch.Len())
		for i := range texts {
			var found []anonymize.Span
			texts[i], found = r.anonymizer.Rewrite(texts[i], values[i]...)
			out.counts.Add(found)
			out.changed[i] = out.changed[i] || len(found) > 0
			if r.spanNames != nil {
				spans[i] = tableSpans(found)
			}
		}
		var err error
		if out.columns[0], err = out.columns[0].Rewrite(column, texts); err != nil {
			return rewritten{}, err
		}
		if r.spanNames != nil {
			out.columns = append(out.columns, datasets.SpanList(r.spanNames[c], spans))
		}
	}
	return out, nil
}

func tableSpans(found []anonymize.Span) []datasets.Span {
	spans := make([]datasets.Span, len(found))
	for i, span := range found {
		spans[i] = datasets.Span{Start: span.Start, End: span.End, Label: span.Label}
	}
	return spans
}
