package shards

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

const shardsVersion = 1

// Shards is a table as it was at one moment, cut into pieces.
type Shards struct {
	Name  store.Ref `json:"name"`
	Count int       `json:"count"`
	Model
	Content string   `json:"content,omitempty"` // a file's fingerprint
	Notes   []string `json:"notes,omitempty"`
	// InSource says that the shards' inputs are not stored, so that they are transformed where the file is.
	InSource bool `json:"in_source,omitempty"`
}

// Cut is what the first step leaves: shards, or the result of the whole job.
type Cut[R any] struct {
	Shards
	Result   *R   `json:"result,omitempty"`
	Declined bool `json:"uncut,omitempty"` // see Job.Declines
}

// Cut reads the table once, and divides it into shards. In two cases it does the whole job instead. One is a table of a single
// shard. The other is a query whose raw columns the output needs: those may not be stored, and a second query could return them
// in another order.
func (j Job[S, C, R]) Cut(ctx context.Context, env steps.Env, spec S) (cut Cut[R], err error) {
	if j.Declines != nil {
		if cut.Declined, err = j.Declines(ctx, env, spec); cut.Declined || err != nil {
			return cut, err
		}
	}
	data := j.Layout(spec).Out.Input
	content, err := datasets.Fingerprint(ctx, data)
	if err != nil {
		return cut, err
	}
	task, source, err := j.open(ctx, env, spec, Model{})
	if err != nil {
		return cut, err
	}
	defer task.Table.Close()
	whole := data.IsClickHouse() && (task.Prepare == nil || task.IDs == nil)
	if !whole {
		if whole, err = source.isOneShard(); err != nil {
			return cut, err
		}
	}
	if whole {
		result, err := j.whole(ctx, env, spec, task, source)
		return Cut[R]{Result: &result}, err
	}

	// Each attempt has a name of its own, since a query's rows would fall into other shards.
	cut.Shards = Shards{Name: store.Name("shards", shardsVersion, rand.Text()), Model: task.Model, Content: content}
	if cut.Ref == "" && task.SaveModel != nil {
		cut.Ref = cut.Name.With(".model")
		if err := env.Store.Save(ctx, cut.Ref, task.SaveModel); err != nil {
			return cut, err
		}
	}
	if cut.InSource = task.Prepare == nil; cut.InSource {
		err = source.each(func(next piece) error {
			env.Host.Report(next.progress)
			cut.Count = next.shard + 1
			return nil
		})
	} else {
		cut.Count, err = storeInputs(ctx, env, task, source, cut.Shards)
	}
	cut.Notes = task.notes()
	return cut, err
}

// storeInputs stores each shard's prepared rows and, for a query, its ids. It returns the number of shards.
func storeInputs[C any](ctx context.Context, env steps.Env, task *Task[C], source *source, shards Shards) (count int, err error) {
	var inputs, ids partWriter
	flush := func() error {
		return errors.Join(
			inputs.flush(ctx, env.Store, shards.part(count-1, inputsPart)),
			ids.flush(ctx, env.Store, shards.part(count-1, idsPart)))
	}
	prepare := func(batch *datasets.Batch) (datasets.Values, struct{}, error) {
		values, err := task.Prepare(batch)
		return values, struct{}{}, err
	}
	newWorker := func() Worker[struct{}] { return prepare }
	err = mapPieces(ctx, env, source.each, newWorker, func(done piece, values datasets.Values, _ struct{}) error {
		count = done.shard + 1
		err := inputs.add(values)
		if err == nil && source.layout.Out.Input.IsClickHouse() {
			err = ids.add(task.IDs(done.Batch))
		}
		if err != nil || done.filled < 1 {
			return err
		}
		return flush()
	})
	if err != nil {
		return 0, err
	}
	return count, flush()
}

// checkSource refuses a file that is no longer the one that was cut.
func (s Shards) checkSource(ctx context.Context, data datasets.Source) error {
	content, err := datasets.Fingerprint(ctx, data)
	if err == nil && content != s.Content {
		return changed(data)
	}
	return err
}

func changed(data datasets.Source) error {
	return usererr.New("%s changed while the job ran", data).Then("run the command again once the file is complete")
}

// Discard removes a run's shards.
func Discard(ctx context.Context, env steps.Env, name store.Ref) (struct{}, error) {
	return struct{}{}, env.Store.Discard(ctx, name)
}
