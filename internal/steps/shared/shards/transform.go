package shards

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
)

// Range names the shards of one step: the one of that Number, and so many More after it.
type Range[S any] struct {
	Job    S      `json:"job"`
	Shards Shards `json:"shards"`
	Number int    `json:"number"`
	More   int    `json:"more,omitempty"`
}

// UnmarshalJSON also reads the input that earlier releases gave a step of predict: it has the job's keys beside the others.
func (r *Range[S]) UnmarshalJSON(data []byte) error {
	type plain Range[S]
	var keys struct{ Job json.RawMessage }
	if json.Unmarshal(data, &keys) == nil && keys.Job == nil {
		return errors.Join(json.Unmarshal(data, &r.Job), json.Unmarshal(data, (*plain)(r)))
	}
	return json.Unmarshal(data, (*plain)(r))
}

// Transform stores the results of a range of shards. A later attempt carries on after the last shard that was stored.
func (j Job[S, C, R]) Transform(ctx context.Context, env steps.Env, in Range[S]) (total C, err error) {
	first, last := in.Number, in.Number+in.More
	for ; first < last; first++ {
		counts, err := store.JSON[C](ctx, env.Store, in.Shards.part(first, countsPart))
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return total, err
		}
		total = total.Plus(counts)
	}

	var newWorker func() Worker[C]
	var each func(func(piece) error) error
	if in.Shards.InSource {
		task, source, err := j.open(ctx, env, in.Job, in.Shards.Model)
		if err != nil {
			return total, err
		}
		defer task.Table.Close()
		if err := in.Shards.checkSource(ctx, source.layout.Out.Input); err != nil {
			return total, err
		}
		newWorker, each = task.NewWorker, func(visit func(piece) error) error { return in.eachInSource(source, first, visit) }
	} else {
		if newWorker, err = j.OpenPrepared(ctx, env, in.Job, in.Shards.Model); err != nil {
			return total, err
		}
		inputs := &partReader{store: env.Store, shards: in.Shards, part: inputsPart, number: first, end: last + 1}
		each = func(visit func(piece) error) error { return inputs.each(ctx, visit) }
	}

	var results partWriter
	var ofShard, none C
	current := first
	err = mapPieces(ctx, env, each, newWorker, func(done piece, values datasets.Values, counts C) error {
		if done.shard > current {
			if err := results.flush(ctx, env.Store, in.Shards.part(current, resultsPart)); err != nil {
				return err
			}
			if err := store.PutJSON(ctx, env.Store, in.Shards.part(current, countsPart), ofShard); err != nil {
				return err
			}
			current, ofShard = done.shard, none
		}
		total, ofShard = total.Plus(counts), ofShard.Plus(counts)
		return results.add(values)
	})
	if err != nil {
		return total, err
	}
	return total, results.flush(ctx, env.Store, in.Shards.part(current, resultsPart))
}

var errPastRange = errors.New("the range of shards has ended")

// eachInSource visits the range's pieces from the shard first on. Most formats have no index, so it reads the rows before them too.
func (r Range[S]) eachInSource(source *source, first int, visit func(piece) error) error {
	const perShard = 1000
	err := source.each(func(next piece) error {
		switch {
		case next.shard < first:
			return nil
		case next.shard > r.Number+r.More:
			return errPastRange
		}
		done := float64(next.shard-r.Number) + next.filled
		next.progress = fitting.Status{Done: int64(perShard * done), Total: int64(perShard * (r.More + 1))}
		return visit(next)
	})
	if errors.Is(err, errPastRange) {
		return nil
	}
	return err
}
