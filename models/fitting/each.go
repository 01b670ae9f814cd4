package fitting

import (
	"context"
	"sync"
	"sync/atomic"
)

// Each does the tasks numbered from 0 to tasks-1 on the host's cores, in any order, until ctx ends.
// Each goroutine makes one worker, which may keep scratch space.
func Each(ctx context.Context, host Host, tasks int, newWorker func() func(task int)) error {
	var next atomic.Int64
	var relay Relay
	var group sync.WaitGroup
	for range min(max(host.Threads(), 1), tasks) {
		group.Go(func() {
			relay.Do(func() {
				work := newWorker()
				for task := int(next.Add(1)) - 1; task < tasks && ctx.Err() == nil; task = int(next.Add(1)) - 1 {
					work(task)
				}
			})
		})
	}
	group.Wait()
	relay.Raise()
	return ctx.Err()
}
