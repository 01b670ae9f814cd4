package steps

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/models/fitting"
)

// Worker turns one batch into a result. It may keep scratch space: only one goroutine calls it at a time.
type Worker[T any] func(*datasets.Batch) (T, error)

// MapBatches reads the rest of a table, turns its batches into results on all of the host's cores, and hands those to
// consume in the table's order. It reports progress, and holds only a few batches at a time.
func MapBatches[T any](
	ctx context.Context, host fitting.Host, table *datasets.Reader, newWorker func() Worker[T], consume func(T) error,
) error {
	read := func(visit func(*datasets.Batch) error) error { return EachBatch(ctx, host, table, visit) }
	return MapInOrder(ctx, host.Threads(), read, func() func(*datasets.Batch) (T, error) { return newWorker() }, consume)
}

// EachBatch visits the rest of a table, and reports progress.
func EachBatch(ctx context.Context, host fitting.Host, table *datasets.Reader, visit func(*datasets.Batch) error) error {
	var rows int64
	return table.Each(func(batch *datasets.Batch) error {
		rows += int64(batch.Len())
		status := fitting.Status{Done: rows, Unit: "rows"}
		if done, total := table.Progress(); total > 0 {
			status = fitting.Status{Done: done, Total: total}
		}
		host.Report(status)
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(batch)
	})
}

// MapInOrder turns all that read visits into results on so many goroutines, each with a worker of its own, and hands those
// to consume in order.
func MapInOrder[In, T any](
	ctx context.Context, threads int, read func(visit func(In) error) error, newWorker func() func(In) (T, error), consume func(T) error,
) error {
	if threads > 1 {
		return mapInParallel(ctx, threads, read, newWorker, consume)
	}
	work := newWorker()
	return read(func(batch In) error {
		result, err := work(batch)
		if err != nil {
			return err
		}
		return consume(result)
	})
}

func mapInParallel[In, T any](
	ctx context.Context, threads int, read func(visit func(In) error) error, newWorker func() func(In) (T, error), consume func(T) error,
) error {
	type task struct {
		batch  In
		result T
		err    error
		done   chan struct{}
	}
	group, ctx := errgroup.WithContext(ctx)
	// Every task enters inOrder first, so that waiting has room for it.
	inOrder, waiting := make(chan *task, threads), make(chan *task, threads+1)
	spawn := func(part func() error) { group.Go(func() error { return WithoutPanic(part) }) }
	spawn(func() error {
		defer close(inOrder)
		defer close(waiting)
		return read(func(batch In) error {
			next := &task{batch: batch, done: make(chan struct{})}
			select {
			case inOrder <- next:
				waiting <- next
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	for range threads {
		group.Go(func() error {
			var work func(In) (T, error) // made on first use, as a small table needs only one
			for next := range waiting {
				next.err = WithoutPanic(func() (err error) {
					if work == nil {
						work = newWorker()
					}
					next.result, err = work(next.batch)
					return err
				})
				close(next.done)
			}
			return nil
		})
	}
	spawn(func() error {
		for next := range inOrder {
			if <-next.done; next.err != nil {
				return next.err
			}
			if err := consume(next.result); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}
