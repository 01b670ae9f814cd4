package fitting

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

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
		var next atomic.Int64
		var group errgroup.Group
		var panics Relay
		end := min(done+threads*runsPerThread*run, count)
		for _, work := range workers[:threads] {
			group.Go(func() (err error) {
				for err == nil && ctx.Err() == nil {
					from := done + int(next.Add(run)) - run
					if from >= end {
						break
					}
					panics.Do(func() { err = work(from, min(from+run, end)) })
				}
				return err
			})
		}
		err := group.Wait()
		if panics.Raise(); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		done = end
		if err := between(done); err != nil {
			return err
		}
	}
	return nil
}
