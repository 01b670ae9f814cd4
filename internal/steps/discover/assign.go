package discover

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/columns"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/topics"
)

// AssignInput is a job, with its model by version, and the topics with their ids.
type AssignInput struct {
	Job       job.Discover `json:"job"`
	Clustered Clustered    `json:"clustered"`
}

// Counts says where the rows went.
type Counts struct {
	Rows      int64   `json:"rows"`
	Automatic int64   `json:"automatic,omitempty"` // left to the job's model
	Sizes     []int64 `json:"sizes,omitempty"`     // by topic
}

// Plus implements shards.Counts.
func (c Counts) Plus(other Counts) Counts {
	sizes := make([]int64, max(len(c.Sizes), len(other.Sizes)))
	copy(sizes, c.Sizes)
	for topic, size := range other.Sizes {
		sizes[topic] += size
	}
	return Counts{c.Rows + other.Rows, c.Automatic + other.Automatic, sizes}
}

// Assigned says that the output is written.
type Assigned struct {
	Counts
	Model string   `json:"model,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Assigning writes each input row with its topic, in order. With a model, its shards stay in the source.
var Assigning = shards.Job[AssignInput, Counts, Assigned]{
	Layout: func(in AssignInput) shards.Layout {
		return shards.NewLayout(in.Job.Data, in.Job.Out, in.Job.ID, in.Job.ShardRows)
	},
	Open: openAssigning,
	OpenPrepared: func(ctx context.Context, env steps.Env, in AssignInput, _ shards.Model) (func() shards.Worker[Counts], error) {
		return workers(ctx, env, in, func() batchReader {
			return func(batch *datasets.Batch) ([]row, error) {
				return steps.Pluck(batch.Strings(0), func(text string) row { return row{Text: text} }), nil
			}
		}), nil
	},
	Result: func(_ AssignInput, model string, counts Counts, notes []string) Assigned {
		return Assigned{counts, model, notes}
	},
}

type batchReader func(*datasets.Batch) ([]row, error)

func openAssigning(ctx context.Context, env steps.Env, in AssignInput, _ shards.Model) (*shards.Task[Counts], error) {
	spec := in.Job
	t, err := openTable(ctx, env, spec, columns.NeedKept(spec.ID, spec.With...))
	if err != nil {
		return nil, err
	}
	keep, err := columns.KeptWith(t.Reader, spec.ID, spec.With)
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	task := &shards.Task[Counts]{
		Table: t.Reader, Text: t.inputs.Text(), Model: shards.Model{ID: t.model.ID}, Output: shards.Beside(keep),
		Slow: in.Clustered.Slow || t.model.Model != nil && t.model.Model.UsesEncoder(),
		NewWorker: workers(ctx, env, in, func() batchReader {
			read := t.newReader(ctx)
			return func(batch *datasets.Batch) ([]row, error) {
				inputs, err := t.inputs.Read(batch)
				if err != nil {
					return nil, err
				}
				return read(inputs)
			}
		}),
		Notes: func(ofTable []string) []string {
			return slices.Concat(ofTable, t.preparer.Stripped.Notes(spec.Data.String()))
		},
	}
	if spec.Model == "" {
		task.Prepare = func(batch *datasets.Batch) (datasets.Values, error) {
			return datasets.Text("text", steps.Pluck(t.inputs.ReadText(batch), t.prepare)), nil
		}
	}
	if spec.ID != "" && len(spec.With) == 0 {
		task.IDs = keep
	}
	return task, nil
}

// assigner is all that workers share.
type assigner struct {
	topics     []topic
	topicModel *topicModel
	encoder    *encoder.Encoder
}

func loadAssigner(ctx context.Context, env steps.Env, c Clustered) (a assigner, err error) {
	a.topicModel = &topicModel{}
	if a.topics, err = store.JSON[[]topic](ctx, env.Store, c.Topics); err == nil && c.TopicModel != "" {
		a.topicModel, err = store.Load(ctx, env.Store, c.TopicModel, loadTopicModel)
	}
	if err == nil && c.Encoder != "" {
		a.encoder, err = steps.OpenEncoder(ctx, env, c.Encoder)
	}
	return a, err
}

// workers returns the maker of workers. The first one loads the topics, so steps that only check, cut or join never do.
func workers(ctx context.Context, env steps.Env, in AssignInput, newReader func() batchReader) func() shards.Worker[Counts] {
	load := sync.OnceValues(func() (assigner, error) { return loadAssigner(ctx, env, in.Clustered) })
	return func() shards.Worker[Counts] {
		a, err := load()
		if err != nil {
			return shards.Failing[Counts](err)
		}
		read, place := newReader(), a.topicModel.newWorker(ctx, a.encoder)
		return func(batch *datasets.Batch) (values datasets.Values, counts Counts, err error) {
			rows, err := read(batch)
			if err != nil {
				return values, counts, err
			}
			placed, err := place(textsOf(rows))
			if err != nil {
				return values, counts, err
			}
			counts = Counts{Rows: int64(len(rows)), Sizes: make([]int64, len(a.topics))}
			ids, names, isNew := make([]string, len(rows)), make([]string, len(rows)), make([]bool, len(rows))
			for i, number := range placed {
				if number != topics.None {
					t := &a.topics[number]
					ids[i], names[i], isNew[i] = t.ID, t.Name, t.Verdict.New
					counts.Sizes[number]++
				} else if rows[i].automatic {
					counts.Automatic++
				}
			}
			if values = datasets.Join(datasets.Text("topic", ids), datasets.Text("topic_name", names)); in.Job.Model != "" {
				values = datasets.Join(values, datasets.Bool("new_topic", isNew))
			}
			return values, counts, nil
		}
	}
}
