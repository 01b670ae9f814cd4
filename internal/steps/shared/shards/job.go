// Package shards runs the jobs that turn each row of a table into one row of output: in one pass, or in steps that
// resume and that many workers share. Both ways give the same output and the same result.
//
// The steps are Cut, Transform for each range of shards, Join and Discard. Raw text is never stored, so a shard is one of
// two things. If the job can work from anonymized text, Cut stores that, and any worker can transform the shard.
// Otherwise the shard is a run of the source's rows, which a worker that has the file reads again.
package shards

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
)

// Counts sums up some rows' results. Its zero value stands for no rows, and its JSON form holds no text of theirs.
type Counts[C any] interface {
	// Plus adds the counts of the rows that follow. It changes neither operand.
	Plus(C) C
}

// Job is one kind of job, with settings S, counts C and result R.
type Job[S any, C Counts[C], R any] struct {
	// Layout returns the job's tables and the size of its shards.
	Layout func(S) Layout
	// Declines, if set, reports that the settings turn out to be another job's. Cut then does nothing.
	Declines func(ctx context.Context, env steps.Env, spec S) (bool, error)
	// Open loads the model, which is the pinned one unless that is zero, and opens the table.
	Open func(ctx context.Context, env steps.Env, spec S, pinned Model) (*Task[C], error)
	// OpenPrepared returns the maker of workers for what Task.Prepare gave. It may be on a machine with none of the job's files.
	OpenPrepared func(ctx context.Context, env steps.Env, spec S, pinned Model) (func() Worker[C], error)
	// OpenOutput returns the Output for batches of Task.IDs. If it is nil, the results are put beside the ids as they are.
	OpenOutput func(ctx context.Context, env steps.Env, spec S, pinned Model) (Output, error)
	// Result is what the user is told.
	Result func(spec S, modelID string, counts C, notes []string) R
}

// Layout says where a job's rows come from and go, and how they are divided.
type Layout struct {
	Out datasets.Destination // with the source as its Input
	// Shard is the size that ends a shard, with the batch that reaches it.
	Shard Size
	// Batch, if it is set, is a size to which the table's batches are divided, for work that takes long on each row.
	Batch Size
}

// NewLayout returns the layout of a job whose rows take little time each.
func NewLayout(data datasets.Source, out, id string, shardRows int) Layout {
	return Layout{Out: datasets.Destination{Path: out, Input: data, ID: id}, Shard: Size{Rows: shardRows, Bytes: 32 << 20}}
}

// Size is a number of rows, and the bytes of their text.
type Size struct{ Rows, Bytes int }

// Task is a job with its model loaded and its table open. Its functions are safe on any goroutine.
type Task[C any] struct {
	Table *datasets.Reader
	Text  []datasets.Column // the columns whose bytes make the work
	Model Model
	// SaveModel stores a model that has no Ref: an exported file is only on this machine.
	SaveModel func(*bundle.Bundle) error

	// Slow says that rows go through an encoder, whose time goes with the length of the text.
	Slow bool

	NewWorker func() Worker[C]
	Output    Output

	// Prepare returns all that a worker needs of a batch, with no raw text. It is nil if workers need the raw text.
	Prepare func(*datasets.Batch) (datasets.Values, error)
	// IDs is set if the output needs no other column of the source. It returns a batch's ids.
	IDs func(*datasets.Batch) datasets.Values
	// Notes adds to the table's own, once every batch has been through a worker or Prepare. It may be nil.
	Notes func(ofTable []string) []string
}

// Worker returns a batch's results, which hold no raw text. Only one goroutine calls it at a time.
type Worker[C any] func(*datasets.Batch) (results datasets.Values, counts C, err error)

// Failing stands in for a worker that could not be made.
func Failing[C any](err error) Worker[C] {
	return func(*datasets.Batch) (none datasets.Values, zero C, _ error) { return none, zero, err }
}

// Output returns the output's columns for a batch of the source, given its results.
type Output func(source, results *datasets.Batch) (datasets.Values, error)

// Beside returns the Output that has the kept columns, and then the results.
func Beside(keep func(*datasets.Batch) datasets.Values) Output {
	return func(source, results *datasets.Batch) (datasets.Values, error) {
		return datasets.Join(keep(source), datasets.Added(results)), nil
	}
}

func (t *Task[C]) notes() []string {
	if t.Notes == nil {
		return t.Table.Notes()
	}
	return t.Notes(t.Table.Notes())
}

// Model is the version that all of a run's shards get, however its alias moves. It is zero for a job that has no model.
type Model struct {
	ID  string    `json:"model_id,omitempty"`
	Ref store.Ref `json:"model,omitempty"`
}

// Pin returns the identity of a model.
func Pin[M any](model steps.Opened[M]) Model { return Model{ID: model.ID, Ref: model.Version.Model} }

// Load loads a pinned model.
func Load[M any](ctx context.Context, env steps.Env, pinned Model, decode func(*bundle.Bundle) (M, error)) (steps.Opened[M], error) {
	model, err := store.Load(ctx, env.Store, pinned.Ref, decode)
	return steps.Opened[M]{ID: pinned.ID, Model: model}, err
}

// OpenTable opens a table, which must have rows unless it is a query: a scheduled query may well find none.
func OpenTable(ctx context.Context, data datasets.Source, needs ...datasets.Need) (*datasets.Reader, error) {
	if data.IsClickHouse() {
		return datasets.OpenMaybeEmpty(ctx, data, needs...)
	}
	return datasets.Open(ctx, data, needs...)
}

// Check finds a missing model, table or column, or an output that cannot be written.
func (j Job[S, C, R]) Check(ctx context.Context, env steps.Env, spec S) error {
	task, _, err := j.open(ctx, env, spec, Model{})
	if err != nil {
		return err
	}
	return task.Table.Close()
}

func (j Job[S, C, R]) open(ctx context.Context, env steps.Env, spec S, pinned Model) (*Task[C], *source, error) {
	layout := j.Layout(spec)
	if err := layout.Out.Check(); err != nil {
		return nil, nil, err
	}
	task, err := j.Open(ctx, env, spec, pinned)
	if err != nil {
		return nil, nil, err
	}
	if task.Slow {
		// With a base-sized encoder, a batch then takes about a second and a shard half a minute. So small tables use every core,
		// and progress and cancelling respond quickly.
		layout.Batch, layout.Shard.Bytes = Size{Rows: 128, Bytes: 16 << 10}, 512<<10
	}
	return task, &source{table: task.Table, text: task.Text, layout: layout}, nil
}

// Whole does the job in one pass, and stores nothing.
func (j Job[S, C, R]) Whole(ctx context.Context, env steps.Env, spec S) (result R, err error) {
	task, source, err := j.open(ctx, env, spec, Model{})
	if err != nil {
		return result, err
	}
	defer task.Table.Close()
	return j.whole(ctx, env, spec, task, source)
}

func (j Job[S, C, R]) whole(ctx context.Context, env steps.Env, spec S, task *Task[C], source *source) (result R, err error) {
	out, err := datasets.Create(ctx, source.layout.Out)
	if err != nil {
		return result, err
	}
	defer out.Abort()
	newWorker := func() Worker[C] {
		work := task.NewWorker()
		return func(batch *datasets.Batch) (datasets.Values, C, error) {
			values, counts, err := work(batch)
			if err == nil {
				values, err = task.Output(batch, values.Batch())
			}
			return values, counts, err
		}
	}
	var total C
	err = mapPieces(ctx, env, source.each, newWorker, func(_ piece, values datasets.Values, counts C) error {
		total = total.Plus(counts)
		return out.Write(values)
	})
	if err != nil {
		return result, err
	}
	return j.Result(spec, task.Model.ID, total, task.notes()), out.Commit()
}

// PlusEach adds two sets of counts by name, and changes neither. The sum is never nil.
func PlusEach[M ~map[string]int64](a, b M) M {
	sum := M{}
	for _, counts := range []M{a, b} {
		for name, count := range counts {
			sum[name] += count
		}
	}
	return sum
}
