package predict

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/columns"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/fitting"
)

// ShardInput names one shard, and what its results hold.
type ShardInput struct {
	Shards Shards `json:"shards"`
	Number int    `json:"number"`
	Top    int    `json:"top"`
	Scores bool   `json:"scores,omitempty"`
}

// ScoreShard stores a shard's results. It uses one core, since a worker runs as many shards as it has cores.
func ScoreShard(ctx context.Context, env steps.Env, in ShardInput) (counts Counts, err error) {
	model := Model{ID: in.Shards.ModelID}
	if model.Model, err = store.Load(ctx, env.Store, in.Shards.Model, classifier.Load); err != nil {
		return counts, err
	}
	scorer, err := NewScorer(model, Options{Top: in.Top, Scores: in.Scores})
	if err != nil {
		return counts, err
	}
	inputs := &partReader{store: env.Store, shards: in.Shards, part: inputsPart, number: in.Number, end: in.Number + 1}
	defer inputs.close()
	err = env.Store.Put(ctx, in.Shards.part(in.Number, resultsPart), func(w io.Writer) error {
		results := datasets.NewShardWriter(w)
		for {
			batch, err := inputs.next(ctx)
			if err == io.EOF {
				return results.Close()
			} else if err != nil {
				return err
			}
			scored, err := scorer.scorePrepared(ctx, preparedRows(batch, model.Model.Inputs), nil, func(classifier.Verdict) {})
			if err != nil {
				return err
			}
			if err := results.Write(datasets.Join(scored.Values()...)); err != nil {
				return err
			}
			counts = counts.Plus(scored.counts())
			env.Host.Report(fitting.Status{Done: counts.Rows, Unit: "rows"})
		}
	})
	return counts, err
}

// JoinInput is a job whose shards have all been scored.
type JoinInput struct {
	Job    job.Predict `json:"job"`
	Shards Shards      `json:"shards"`
	Counts Counts      `json:"counts"`
}

// Join writes the output whole: each row's result beside its stored id, or beside its columns in the unchanged file.
func Join(ctx context.Context, env steps.Env, in JoinInput) (Result, error) {
	out, err := datasets.Create(ctx, destination(in.Job))
	if err != nil {
		return Result{}, err
	}
	defer out.Abort()
	results := &partReader{store: env.Store, shards: in.Shards, part: resultsPart, end: in.Shards.Count}
	defer results.close()
	var written int64
	write := func(source *datasets.Batch, kept datasets.Values) error {
		scored, err := results.next(ctx)
		if err == io.EOF || err == nil && scored.Len() != source.Len() {
			return changedSource(in.Job)
		} else if err != nil {
			return err
		}
		written += int64(source.Len())
		env.Host.Report(fitting.Status{Done: written, Total: in.Counts.Rows, Unit: "rows"})
		return out.Write(kept, datasets.Added(scored))
	}
	each := in.eachInFile
	if in.Job.Data.IsClickHouse() {
		each = in.eachID
	}
	if err := each(ctx, env, write); err != nil {
		return Result{}, err
	}
	if written != in.Counts.Rows {
		return Result{}, changedSource(in.Job)
	}
	return in.Counts.result(in.Shards.ModelID, in.Job.Out, in.Shards.Notes), out.Commit()
}

func (in JoinInput) eachInFile(ctx context.Context, _ steps.Env, visit func(*datasets.Batch, datasets.Values) error) error {
	table, err := datasets.OpenMaybeEmpty(ctx, in.Job.Data, datasets.Named(in.Shards.Inputs...), columns.NeedKept(in.Job.ID, in.Job.With...))
	if err != nil {
		return err
	}
	defer table.Close()
	keep, err := columns.KeptWith(table, in.Job.ID, in.Job.With)
	if err != nil {
		return err
	}
	if err := table.Each(func(batch *datasets.Batch) error { return visit(batch, keep(batch)) }); err != nil {
		return err
	}
	content, err := datasets.Fingerprint(ctx, in.Job.Data)
	if err == nil && content != in.Shards.Content {
		return changedSource(in.Job)
	}
	return err
}

func (in JoinInput) eachID(ctx context.Context, env steps.Env, visit func(*datasets.Batch, datasets.Values) error) error {
	ids := &partReader{store: env.Store, shards: in.Shards, part: idsPart, end: in.Shards.Count}
	defer ids.close()
	for {
		batch, err := ids.next(ctx)
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(batch, datasets.KeepAll(batch)); err != nil {
			return err
		}
	}
}

func changedSource(spec job.Predict) error {
	return usererr.New("%s changed while it was being scored", spec.Data).Then("run the command again once the file is complete")
}

// Discard removes a run's shards.
func Discard(ctx context.Context, env steps.Env, name store.Ref) (struct{}, error) {
	return struct{}{}, env.Store.Discard(ctx, name)
}

// partReader reads one part of the shards from number up to end, as one stream of batches.
type partReader struct {
	store       *store.Store
	shards      Shards
	part        string
	number, end int

	file   *os.File // nil between shards
	reader *datasets.ShardReader
}

func (r *partReader) next(ctx context.Context) (batch *datasets.Batch, err error) {
	for ; r.number < r.end && ctx.Err() == nil; r.number++ {
		ref := r.shards.part(r.number, r.part)
		if r.file == nil {
			if r.file, err = r.store.Open(ctx, ref); err != nil {
				return nil, err
			}
			if r.reader, err = datasets.NewShardReader(r.file); err != nil {
				return nil, store.Refuse(r.store.Locate(ref), err)
			}
		}
		if batch, err = r.reader.Next(); err != io.EOF {
			return batch, store.Refuse(r.store.Locate(ref), err)
		}
		r.close()
	}
	return nil, cmp.Or(ctx.Err(), io.EOF)
}

func (r *partReader) close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}
