// Package encode is the job that adds a pretrained encoder's vector of each row's text to a table.
package encode

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Input is a job with its encoder.
type Input struct {
	job.Encode
	// Stored is the encoder in the store. If it is empty, the encoder is imported when the first row needs it.
	Stored store.Ref `json:"stored_encoder,omitempty"`
}

// Result says what was encoded.
type Result struct {
	Encoder string   `json:"encoder"`
	Out     string   `json:"out"`
	Rows    int64    `json:"rows"`
	Width   int      `json:"width"` // the numbers in a vector
	Notes   []string `json:"notes,omitempty"`
}

// Counts is how many vectors were made.
type Counts struct {
	Rows  int64 `json:"rows"`
	Width int   `json:"width"`
}

// Plus implements shards.Counts.
func (c Counts) Plus(other Counts) Counts {
	return Counts{c.Rows + other.Rows, max(c.Width, other.Width)}
}

// Job writes each input row with its vector, in order. Its shards stay in the source, unless the text is anonymized.
var Job = shards.Job[Input, Counts, Result]{
	Layout: func(in Input) shards.Layout {
		return shards.NewLayout(in.Data, in.Out, in.ID, in.ShardRows)
	},
	Open: open,
	OpenPrepared: func(ctx context.Context, env steps.Env, in Input, _ shards.Model) (func() shards.Worker[Counts], error) {
		return workers(ctx, env, in, func(batch *datasets.Batch) []string { return batch.Strings(0) }), nil
	},
	Result: func(in Input, _ string, c Counts, notes []string) Result {
		return Result{Encoder: in.Encoder, Out: in.Out, Rows: c.Rows, Width: c.Width, Notes: notes}
	},
}

// Check finds a missing table or column, or an output that cannot be written. It fetches no encoder.
func Check(ctx context.Context, env steps.Env, spec job.Encode) error {
	return Job.Check(ctx, env, Input{Encode: spec})
}

// Run does the whole job in one pass.
func Run(ctx context.Context, env steps.Env, spec job.Encode) (Result, error) {
	return Job.Whole(ctx, env, Input{Encode: spec})
}

func open(ctx context.Context, env steps.Env, in Input, _ shards.Model) (*shards.Task[Counts], error) {
	reading := classifier.Inputs{Text: in.Text, Anonymize: anonymize.Settings{Disabled: !in.Anonymize}}
	preparer, err := reading.NewPreparer(nil)
	if err != nil {
		return nil, err
	}
	table, err := shards.OpenTable(ctx, in.Data, columns.NeedInputs(reading), columns.NeedKept(in.ID, in.With...))
	if err != nil {
		return nil, err
	}
	inputs, badInputs := columns.FindInputs(table, reading, true)
	keep, badKept := columns.KeptWith(table, in.ID, in.With)
	if err := cmp.Or(badInputs, badKept); err != nil {
		return nil, errors.Join(err, table.Close())
	}
	texts := func(batch *datasets.Batch) []string {
		return steps.Pluck(inputs.ReadText(batch), func(row classifier.Input) string {
			if text := preparer.Prepare(row, nil).Text; strings.TrimSpace(text) != "" {
				return text
			}
			return "" // Some tokenizers have a token for white space.
		})
	}
	task := &shards.Task[Counts]{
		Table: table, Text: inputs.Text(), Slow: true, NewWorker: workers(ctx, env, in, texts), Output: shards.Beside(keep),
	}
	if in.Anonymize {
		task.Prepare = func(batch *datasets.Batch) (datasets.Values, error) { return datasets.Text("text", texts(batch)), nil }
	}
	if in.ID != "" && len(in.With) == 0 {
		task.IDs = keep
	}
	return task, nil
}

// workers returns the maker of workers that encode what texts gives. The first one loads the encoder, so steps that
// only cut or join never do.
func workers(ctx context.Context, env steps.Env, in Input, texts func(*datasets.Batch) []string) func() shards.Worker[Counts] {
	load := sync.OnceValues(func() (_ *encoder.Encoder, err error) {
		if in.Stored == "" {
			if in.Stored, err = steps.ImportEncoder(ctx, env, in.Encoder); err != nil {
				return nil, err
			}
		}
		return steps.OpenEncoder(ctx, env, in.Stored)
	})
	return func() shards.Worker[Counts] {
		model, err := load()
		if err != nil {
			return shards.Failing[Counts](err)
		}
		session, width := model.Reading(in.MaxTokens).NewSession(), model.Width()
		return func(batch *datasets.Batch) (datasets.Values, Counts, error) {
			vectors := make([]float32, batch.Len()*width)
			err := session.Embed(ctx, texts(batch), vectors)
			return datasets.Vectors(vectors, width).Values("embedding"), Counts{int64(batch.Len()), width}, err
		}
	}
}
