package spans

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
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

// TagCounts is what was found in some rows.
type TagCounts struct {
	Rows    int64              `json:"rows"`
	Spans   map[string]int64   `json:"spans"`
	Preview []entities.Example `json:"-"` // as in Tagged
}

// Plus implements shards.Counts.
func (c TagCounts) Plus(other TagCounts) TagCounts {
	preview := slices.Concat(c.Preview, other.Preview)
	preview = preview[:min(len(preview), previewRows)]
	return TagCounts{Rows: c.Rows + other.Rows, Spans: shards.PlusEach(c.Spans, other.Spans), Preview: preview}
}

func countTagged(texts []string, found [][]entities.Span) TagCounts {
	counts := TagCounts{Rows: int64(len(texts)), Spans: map[string]int64{}}
	for i, spans := range found {
		for _, span := range spans {
			counts.Spans[span.Label]++
		}
		if len(spans) > 0 && len(counts.Preview) < previewRows {
			counts.Preview = append(counts.Preview, entities.Example{Text: texts[i], Spans: spans})
		}
	}
	return counts
}

// TagJob writes each input row with its spans, in order. A tagger must see names, so its shards stay in the source.
var TagJob = shards.Job[job.EntitiesTag, TagCounts, Tagged]{
	Layout: func(spec job.EntitiesTag) shards.Layout {
		return shards.NewLayout(spec.Data, spec.Out, spec.ID, spec.ShardRows)
	},
	Open: func(ctx context.Context, env steps.Env, spec job.EntitiesTag, pinned shards.Model) (*shards.Task[TagCounts], error) {
		t, err := openTagging(ctx, env, spec, pinned)
		if err != nil {
			return nil, err
		}
		return &shards.Task[TagCounts]{
			Table: t.table, Text: []datasets.Column{t.text}, Model: shards.Pin(t.model), SaveModel: t.model.Model.Save,
			Slow: t.model.Model.EncoderName() != nil, NewWorker: t.newWorker, Output: shards.Beside(t.keep),
		}, nil
	},
	Result: func(spec job.EntitiesTag, model string, c TagCounts, notes []string) Tagged {
		return Tagged{Model: model, Out: spec.Out, Rows: c.Rows, Spans: c.Spans, Notes: notes, Preview: c.Preview}
	},
}

// tagging is a job with its model loaded, and its table open.
type tagging struct {
	model steps.Opened[Model]
	table *datasets.Reader
	text  datasets.Column
	keep  func(*datasets.Batch) datasets.Values
}

func openTagging(ctx context.Context, env steps.Env, spec job.EntitiesTag, pinned shards.Model) (t tagging, err error) {
	if pinned.Ref == "" {
		t.model, err = Open(ctx, env, spec.Model)
	} else {
		t.model, err = shards.Load(ctx, env, pinned, Load)
	}
	if err != nil {
		return t, err
	}
	t.table, err = shards.OpenTable(ctx, spec.Data, datasets.Named(spec.Text, t.model.Model.Column, UsualColumn), datasets.All())
	if err != nil {
		return t, err
	}
	if t.text, err = findText(t.table, spec.Text, t.model.Model.Column); err == nil {
		t.keep, err = columns.KeptWith(t.table, spec.ID, spec.With)
	}
	if err != nil {
		_ = t.table.Close() // It was only read.
	}
	return t, err
}

func (t tagging) newWorker() shards.Worker[TagCounts] {
	finder := t.model.Model.NewFinder()
	return func(batch *datasets.Batch) (datasets.Values, TagCounts, error) {
		texts := batch.Strings(t.text)
		found := finder.Find(texts)
		return Values(found), countTagged(texts, found), nil
	}
}

// Show is TagJob for a person: it hands each row to show, and writes no table.
func Show(ctx context.Context, env steps.Env, spec job.EntitiesTag, show func(entities.Example) error) (Tagged, error) {
	t, err := openTagging(ctx, env, spec, shards.Model{})
	if err != nil {
		return Tagged{}, err
	}
	defer t.table.Close()
	type tagged struct {
		texts []string
		found [][]entities.Span
	}
	newWorker := func() steps.Worker[tagged] {
		finder := t.model.Model.NewFinder()
		return func(batch *datasets.Batch) (tagged, error) {
			texts := batch.Strings(t.text)
			return tagged{texts, finder.Find(texts)}, nil
		}
	}
	var counts TagCounts
	err = steps.MapBatches(ctx, env.Host, t.table, newWorker, func(batch tagged) (err error) {
		counts = counts.Plus(countTagged(batch.texts, batch.found))
		for i := 0; i < len(batch.texts) && err == nil; i++ {
			err = show(entities.Example{Text: batch.texts[i], Spans: batch.found[i]})
		}
		return err
	})
	counts.Preview = nil
	return TagJob.Result(spec, t.model.ID, counts, t.table.Notes()), err
}
