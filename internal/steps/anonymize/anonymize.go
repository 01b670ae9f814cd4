// Package anonymize is the anonymize job. Its shards stay in the source, and only their anonymized columns are stored.
package anonymize

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Result says how much personal data was replaced.
type Result struct {
	Out         string           `json:"out"`
	Rows        int64            `json:"rows"`
	RowsChanged int64            `json:"rows_changed"`
	Counts      anonymize.Counts `json:"anonymized"`
	Notes       []string         `json:"notes,omitempty"`
}

// Counts is what was replaced in some rows.
type Counts struct {
	Rows    int64            `json:"rows"`
	Changed int64            `json:"changed"`
	Types   anonymize.Counts `json:"types"`
}

// Plus implements shards.Counts.
func (c Counts) Plus(other Counts) Counts {
	return Counts{Rows: c.Rows + other.Rows, Changed: c.Changed + other.Changed, Types: shards.PlusEach(c.Types, other.Types)}
}

// Job writes the table with its text columns rewritten.
var Job = shards.Job[job.Anonymize, Counts, Result]{
	Layout: func(spec job.Anonymize) shards.Layout {
		return shards.NewLayout(spec.Data, spec.Out, spec.ID, spec.ShardRows)
	},
	Open: open,
	Result: func(spec job.Anonymize, _ string, c Counts, notes []string) Result {
		return Result{Out: spec.Out, Rows: c.Rows, RowsChanged: c.Changed, Counts: c.Types, Notes: notes}
	},
}

// Check is Job.Check, but leaves a download to the run, which shows its progress.
func Check(ctx context.Context, env steps.Env, spec job.Anonymize) error {
	if spec.DetectorIsCheckpoint() && !filepath.IsAbs(spec.Detector) {
		spec.Detector = ""
	}
	return Job.Check(ctx, env, spec)
}

type rewriter struct {
	anonymizer *anonymize.Anonymizer
	columns    []datasets.Column
	personal   []personalColumn
	spanNames  []string // one for each of columns, or none
}

func open(ctx context.Context, env steps.Env, spec job.Anonymize, pinned shards.Model) (*shards.Task[Counts], error) {
	anonymizer, err := anonymize.New(spec.Anonymize, steps.PseudonymKey())
	if err != nil {
		return nil, err
	}
	extra, err := openDetector(ctx, env, spec, pinned)
	if err != nil {
		return nil, err
	}
	table, err := datasets.OpenMaybeEmpty(ctx, spec.Data, datasets.Named(spec.Text...), datasets.Named(spec.ID), datasets.All())
	if err != nil {
		return nil, err
	}
	r := &rewriter{anonymizer: anonymizer}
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
	newWorker := func() shards.Worker[Counts] {
		detect := extra.newWorker()
		return func(batch *datasets.Batch) (datasets.Values, Counts, error) { return r.rewrite(batch, detect) }
	}
	return &shards.Task[Counts]{
		Table: table, Text: r.columns, Model: extra.pinned, SaveModel: extra.save, NewWorker: newWorker, Output: r.output,
		Slow:  spec.Detector != "",
		Notes: func(ofTable []string) []string { return slices.Concat(ofTable, extra.notes) },
	}, nil
}

// rewritten is a batch's results so far.
type rewritten struct {
	columns datasets.Values // the personal ones, then those of text
	changed []bool          // by row
	counts  anonymize.Counts
}

// rewrite returns the new cells of the personal columns, then those of the text columns, and then the spans.
func (r *rewriter) rewrite(batch *datasets.Batch, detect func([]string) []anonymize.Detected) (datasets.Values, Counts, error) {
	out := rewritten{changed: make([]bool, batch.Len()), counts: anonymize.Counts{}}
	values := r.replacePersonal(batch, &out)
	var spanColumns datasets.Values
	for c, column := range r.columns {
		texts, spans := batch.Strings(column), make([][]anonymize.Span, batch.Len())
		for i, detected := range detect(texts) {
			texts[i], spans[i] = r.anonymizer.RewriteWith(texts[i], detected, values[i]...)
			out.counts.Add(spans[i])
			out.changed[i] = out.changed[i] || len(spans[i]) > 0
		}
		if out.columns = datasets.Join(out.columns, datasets.Text("text", texts)); r.spanNames != nil {
			spanColumns = datasets.Join(spanColumns, datasets.SpanList(r.spanNames[c], spans))
		}
	}
	counts := Counts{Rows: int64(batch.Len()), Types: out.counts}
	for _, changed := range out.changed {
		if changed {
			counts.Changed++
		}
	}
	return datasets.Join(out.columns, spanColumns), counts, nil
}

// output puts the new cells in place of the old.
func (r *rewriter) output(source, results *datasets.Batch) (out datasets.Values, err error) {
	out = datasets.KeepAll(source)
	for i, p := range r.personal {
		out = out.Replace(p.column, results.Strings(datasets.Column(i)))
	}
	for i, column := range r.columns {
		if out, err = out.Rewrite(column, results.Strings(datasets.Column(len(r.personal)+i))); err != nil {
			return out, err
		}
	}
	_, spans := datasets.Added(results).Split(len(r.personal) + len(r.columns))
	return datasets.Join(out, spans), nil
}
