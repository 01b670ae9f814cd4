package shards

import (
	"context"
	"io"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
)

// Transformed is a job whose shards all have their results.
type Transformed[S, C any] struct {
	Job    S      `json:"job"`
	Shards Shards `json:"shards"`
	Counts C      `json:"counts"`
}

// Join writes the output whole: each row's result with its stored id, or with its columns in the unchanged file.
func (j Job[S, C, R]) Join(ctx context.Context, env steps.Env, in Transformed[S, C]) (result R, err error) {
	destination := j.Layout(in.Job).Out
	var output Output
	var each func(func(piece) error) error
	if destination.Input.IsClickHouse() {
		if output = Beside(datasets.KeepAll); j.OpenOutput != nil {
			if output, err = j.OpenOutput(ctx, env, in.Job, in.Shards.Model); err != nil {
				return result, err
			}
		}
		ids := &partReader{store: env.Store, shards: in.Shards, part: idsPart, end: in.Shards.Count}
		each = func(visit func(piece) error) error { return ids.each(ctx, visit) }
	} else {
		task, source, err := j.open(ctx, env, in.Job, in.Shards.Model)
		if err != nil {
			return result, err
		}
		defer task.Table.Close()
		output, each = task.Output, source.each
	}

	out, err := datasets.Create(ctx, destination)
	if err != nil {
		return result, err
	}
	defer out.Abort()
	results := &partReader{store: env.Store, shards: in.Shards, part: resultsPart, end: in.Shards.Count}
	defer results.close()
	type pair struct{ source, results *datasets.Batch }
	eachPair := func(visit func(pair) error) error {
		return each(func(next piece) error {
			stored, err := results.next(ctx)
			if err == io.EOF || err == nil && stored.Len() != next.Len() {
				return changed(destination.Input)
			} else if err != nil {
				return err
			}
			env.Host.Report(next.progress)
			return visit(pair{next.Batch, stored})
		})
	}
	newWorker := func() func(pair) (datasets.Values, error) {
		return func(p pair) (datasets.Values, error) { return output(p.source, p.results) }
	}
	write := func(values datasets.Values) error { return out.Write(values) }
	if err := steps.MapInOrder(ctx, env.Host.Threads(), eachPair, newWorker, write); err != nil {
		return result, err
	}
	if err := in.Shards.checkSource(ctx, destination.Input); err != nil {
		return result, err
	}
	return j.Result(in.Job, in.Shards.ID, in.Counts, in.Shards.Notes), out.Commit()
}
