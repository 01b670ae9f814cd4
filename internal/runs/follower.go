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

// follow keeps looking until ctx ends.
func (f *follower) follow(ctx context.Context) {
	for ctx.Err() == nil {
		f.look(ctx)
	}
}

// look updates the watcher and pauses. It returns false once ctx has ended.
func (f *follower) look(ctx context.Context) bool {
	start := time.Now()
	// A failed look is skipped: the server may be changing hands, and waiting for the result reports real faults.
	if pending, err := f.client.pendingSteps(ctx, f.id); err == nil {
		var running []string
		for _, step := range pending {
			if id := strings.Join([]string{step.Workflow, step.Run, step.Activity}, "/"); step.Started {
				f.watcher.Update(id, step.Beat)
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
