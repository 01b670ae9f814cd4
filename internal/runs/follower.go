package runs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/activities"
)

// follower shows the steps that other processes run, by asking the server.
type follower struct {
	client  *Client
	id      string
	watcher activities.Watcher
	shown   []string
}

// follow keeps polling until ctx ends.
func (f *follower) follow(ctx context.Context) {
	for ctx.Err() == nil {
		f.poll(ctx)
	}
}

// poll updates the watcher and pauses. It returns false once ctx has ended.
func (f *follower) poll(ctx context.Context) bool {
	start := time.Now()
	// A failed poll is skipped, since another process may be taking over the server. Real faults are reported by the wait for the
	// result.
	if pending, err := f.client.pendingSteps(ctx, f.id); err == nil {
		var running []string
		for _, step := range pending {
			if id := strings.Join([]string{step.Workflow, step.Run, step.Activity}, "/"); step.Started {
				f.watcher.Update(id, step.Heartbeat)
				running = append(running, id)
			}
		}
		f.shown = slices.DeleteFunc(f.shown, func(id string) bool { return slices.Contains(running, id) })
		f.forget()
		f.shown = running
	}
	return pause(ctx, max(500*time.Millisecond, min(20*time.Since(start), 5*time.Second)))
}

func (f *follower) forget() {
	for _, id := range f.shown {
		f.watcher.Finish(id)
	}
	f.shown = nil
}
