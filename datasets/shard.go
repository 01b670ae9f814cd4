package datasets

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/models/bundle"
)

const (
	shardFormat    = 1
	shardFormatKey = "sluice.shard.format"
)

// Join returns the columns of all the groups, in order.
func Join(groups ...Values) Values {
	var all Values
	for _, group := range groups {
		all.columns = append(all.columns, group.columns...)
	}
	return all
}

// Added passes a shard's columns on as new ones, as they were when they were written.
func Added(batch *Batch) Values {
	all := KeepAll(batch)
	for i := range all.columns {
		all.columns[i].Kept = false
	}
	return all
}

// Split returns the first n columns, and the rest. A negative n counts from the end.
func (v Values) Split(n int) (first, rest Values) {
	if n < 0 {
		n += len(v.columns)
	}
	return Values{v.columns[:n:n]}, Values{v.columns[n:]}
}

// Batch returns the columns as a shard would give them back. There must be at least one.
func (v Values) Batch() *Batch {
	batch := &Batch{chunk: tabular.Chunk{Length: v.columns[0].Values.Len()}}
	for _, column := range v.columns {
		batch.fields, batch.chunk.Columns = append(batch.fields, column.Field), append(batch.chunk.Columns, column.Values)
	}
	return batch
}

// ShardWriter stores columns between two steps. They come back with their types, and in the same batches.
type ShardWriter struct {
	to     summingWriter
	stream *ipc.Writer
}

// NewShardWriter starts a shard, which needs at least one Write.
func NewShardWriter(to io.Writer) *ShardWriter { return &ShardWriter{to: newSummingWriter(to)} }

// Write adds one batch. Every call has the same columns.
func (w *ShardWriter) Write(values Values) error {
	batch := values.Batch()
	metadata := arrow.NewMetadata([]string{shardFormatKey}, []string{fmt.Sprint(shardFormat)})
	schema := arrow.NewSchema(batch.fields, &metadata)
	if w.stream == nil {
		w.stream = ipc.NewWriter(w.to, ipc.WithSchema(schema), ipc.WithAllocator(cells.Heap))
	}
	return w.stream.Write(array.NewRecord(schema, batch.chunk.Columns, int64(batch.Len())))
}

// Close finishes the shard. It does not close the writer underneath.
func (w *ShardWriter) Close() error { return errors.Join(w.stream.Close(), w.to.finish()) }

// ShardReader reads what a ShardWriter wrote. A damaged or newer shard gives bundle.ErrCorrupt or bundle.ErrNewer.
type ShardReader struct {
	stream *ipc.Reader
	fields []arrow.Field
}

// NewShardReader starts to read a shard.
func NewShardReader(file *os.File) (*ShardReader, error) {
	content, err := verified(file)
	if err != nil {
		return nil, err
	}
	stream, err := ipc.NewReader(bufio.NewReader(content), ipc.WithAllocator(cells.Heap))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	return &ShardReader{stream: stream, fields: stream.Schema().Fields()}, checkFormat(stream.Schema(), shardFormatKey, shardFormat)
}

// Next returns the next batch, or io.EOF after the last. Its numbers and times are not to be parsed from text.
func (r *ShardReader) Next() (*Batch, error) {
	record, err := r.stream.Read()
	if err == io.EOF {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	record.Retain() // The stream would release it at the next call.
	return &Batch{fields: r.fields, chunk: tabular.Chunk{Columns: slices.Clone(record.Columns()), Length: int(record.NumRows())}}, nil
}

// checkFormat refuses a file of ours whose schema gives no format, or a newer one.
func checkFormat(schema *arrow.Schema, key string, newest int) error {
	var format int
	stored, _ := schema.Metadata().GetValue(key)
	_, _ = fmt.Sscan(stored, &format) // It stays 0, which is refused.
	return bundle.CheckFormat(format, newest)
}
