package shards

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
)

// The parts that a shard may have in the store.
const (
	inputsPart  = "inputs" // what Task.Prepare gave
	idsPart     = "ids"    // only of a query
	resultsPart = "results"
	countsPart  = "counts" // stored after the results, by a step that goes on to another shard
)

func (s Shards) part(number int, part string) store.Ref {
	return s.Name.With(fmt.Sprintf(".%d.%s", number, part))
}

// partWriter gathers one part of one shard at a time. Its zero value is empty.
type partWriter struct {
	bytes  bytes.Buffer
	writer *datasets.ShardWriter
}

func (w *partWriter) add(values datasets.Values) error {
	if w.writer == nil {
		w.writer = datasets.NewShardWriter(&w.bytes)
	}
	return w.writer.Write(values)
}

// flush stores what was added, if anything was.
func (w *partWriter) flush(ctx context.Context, to *store.Store, ref store.Ref) error {
	if w.writer == nil {
		return nil
	}
	defer w.bytes.Reset()
	err := w.writer.Close()
	if w.writer = nil; err != nil {
		return err
	}
	return to.Put(ctx, ref, func(file io.Writer) error {
		_, err := file.Write(w.bytes.Bytes())
		return err
	})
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

// each visits the remaining batches as pieces.
func (r *partReader) each(ctx context.Context, visit func(piece) error) error {
	defer r.close()
	for rows := int64(0); ; {
		batch, err := r.next(ctx)
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		rows += int64(batch.Len())
		if err := visit(piece{Batch: batch, shard: r.number, progress: fitting.Status{Done: rows, Unit: "rows"}}); err != nil {
			return err
		}
	}
}

func (r *partReader) close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}
