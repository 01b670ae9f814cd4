package shards

import (
	"context"
	"io"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/fitting"
)

// mostBatchesAhead bounds the memory that is spent on finding out whether a table is a single shard.
const mostBatchesAhead = 32

// piece is the rows that a worker takes in one call.
type piece struct {
	*datasets.Batch
	shard    int
	filled   float64        // how much of its shard is complete with it: 1 if it ends the shard
	progress fitting.Status // once it is done
}

// source divides a table into pieces and shards. The same table always falls into the same ones.
type source struct {
	table  *datasets.Reader
	text   []datasets.Column
	layout Layout

	ahead []piece // read, and not yet visited
	ended bool

	shard       int
	inShard     Size
	rows, bytes int64 // how far the table has been read; the bytes are in the unit of its Progress
}

// each visits the remaining pieces in order.
func (s *source) each(visit func(piece) error) error {
	for {
		for len(s.ahead) > 0 {
			next := s.ahead[0]
			s.ahead[0], s.ahead = piece{}, s.ahead[1:]
			if err := visit(next); err != nil {
				return err
			}
		}
		if err := s.read(); err != nil || s.ended {
			return err
		}
	}
}

// isOneShard reads ahead, to see whether the table ends within its first shard.
func (s *source) isOneShard() (bool, error) {
	for range mostBatchesAhead {
		if err := s.read(); err != nil || s.ended || s.ahead[len(s.ahead)-1].shard > 0 {
			return s.ended, err
		}
	}
	return false, nil
}

// read adds the pieces of the table's next batch to ahead, or sets ended.
func (s *source) read() error {
	if s.ended {
		return nil
	}
	batch, err := s.table.Next()
	if s.ended = err == io.EOF; s.ended {
		return nil
	} else if err != nil {
		return err
	}
	sizes := make([]int, batch.Len())
	for _, column := range s.text {
		for row, text := range batch.Strings(column) {
			sizes[row] += len(text)
		}
	}
	done, total := s.table.Progress()
	for start, end := 0, -1; end < len(sizes); start = end { // A batch of no rows is a piece too, for the output's header.
		size := s.layout.Batch.take(sizes[start:])
		end = start + size.Rows
		next := piece{Batch: batch, shard: s.shard, progress: fitting.Status{Done: s.rows + int64(end), Unit: "rows"}}
		next.filled = s.fill(size)
		if size.Rows < batch.Len() {
			next.Batch = batch.Slice(start, end)
		}
		if total > 0 {
			next.progress = fitting.Status{Done: s.bytes + (done-s.bytes)*int64(end)/int64(max(len(sizes), 1)), Total: total}
		}
		s.ahead = append(s.ahead, next)
	}
	s.rows, s.bytes = s.rows+int64(len(sizes)), done
	return nil
}

// take returns the first rows that reach the limit, or all of them if it is zero.
func (limit Size) take(sizes []int) (taken Size) {
	for taken.Rows < len(sizes) && (limit == Size{} || taken.Rows < limit.Rows && taken.Bytes < limit.Bytes) {
		taken.Rows, taken.Bytes = taken.Rows+1, taken.Bytes+sizes[taken.Rows]
	}
	return taken
}

// fill adds a piece to the current shard, and returns how full that is.
func (s *source) fill(size Size) float64 {
	limit := s.layout.Shard
	s.inShard = Size{s.inShard.Rows + size.Rows, s.inShard.Bytes + size.Bytes}
	if s.inShard.Rows >= limit.Rows || s.inShard.Bytes >= limit.Bytes {
		s.shard, s.inShard = s.shard+1, Size{}
		return 1
	}
	return max(float64(s.inShard.Rows)/float64(limit.Rows), float64(s.inShard.Bytes)/float64(limit.Bytes))
}

// pieceResult is a piece with what a worker made of it.
type pieceResult[C any] struct {
	piece
	values datasets.Values
	counts C
}

// mapPieces has workers on all of the host's cores take the pieces, hands their results to consume in order, and reports progress.
func mapPieces[C any](
	ctx context.Context, env steps.Env, each func(func(piece) error) error, newWorker func() Worker[C],
	consume func(piece, datasets.Values, C) error,
) error {
	adapt := func() func(piece) (pieceResult[C], error) {
		work := newWorker()
		return func(next piece) (done pieceResult[C], err error) {
			if done.piece, err = next, ctx.Err(); err == nil {
				done.values, done.counts, err = work(next.Batch)
			}
			return done, err
		}
	}
	return steps.MapInOrder(ctx, env.Host.Threads(), each, adapt, func(done pieceResult[C]) error {
		env.Host.Report(done.progress)
		return consume(done.piece, done.values, done.counts)
	})
}
