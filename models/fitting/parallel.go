package fitting

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Each does the tasks numbered from 0 to tasks-1 in any order, until one fails or ctx ends. It numbers its threads from
// 0 too, so that each may have scratch space of its own.
func Each(ctx context.Context, threads, tasks int, work func(thread, task int) error) error {
	var next atomic.Int64
	var panics Relay
	group, running := errgroup.WithContext(ctx)
	for thread := range min(threads, tasks) {
		group.Go(func() (err error) {
			panics.Do(func() {
				for task := int(next.Add(1)) - 1; task < tasks && err == nil && running.Err() == nil; task = int(next.Add(1)) - 1 {
					err = work(thread, task)
				}
			})
			return err
		})
	}
	err := group.Wait()
	panics.Raise()
	return cmp.Or(err, ctx.Err())
}

// InParallel hands the items from first to count-1 to the host's threads, in short runs. Each thread has a worker of its
// own. After each round of runs, when all items before done are finished and no worker is busy, it calls between.
func InParallel(ctx context.Context, host Host, first, count int,
	newWorker func() func(from, to int) error, between func(done int) error,
) error {
	const run, runsPerThread = 32, 16
	var workers []func(from, to int) error
	for done := first; done < count; {
		threads := host.Threads()
		for len(workers) < threads {
			workers = append(workers, newWorker())
		}
		end := min(done+threads*runsPerThread*run, count)
		err := Each(ctx, threads, (end-done+run-1)/run, func(thread, task int) error {
			return workers[thread](done+task*run, min(done+(task+1)*run, end))
		})
		if err != nil {
			return err
		}
		done = end
		if err := between(done); err != nil {
			return err
		}
	}
	return nil
}
