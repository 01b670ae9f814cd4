package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
	"github.com/sluiceml/sluice/workflows"
)

// Schedule is one of Sluice's schedules, as Temporal has it now.
type Schedule struct {
	ID string `json:"id"`
	activities.ScheduleMemo
	When   string    `json:"when"`
	Paused bool      `json:"paused"`
	Next   time.Time `json:"next,omitzero"`
	Runs   int       `json:"runs"` // how many it has started
	Last   *Run      `json:"last,omitempty"`

	handle  client.ScheduleHandle
	skipped int
}

// FindSchedule describes a schedule. If there is none, its error is a usererr.Error.
func (c *Client) FindSchedule(ctx context.Context, id string) (Schedule, error) {
	found := Schedule{ID: id, handle: c.Temporal.ScheduleClient().GetHandle(ctx, id)}
	described, err := found.handle.Describe(ctx)
	// A worker inside the server answers this call, and on a server that has just started it may not be polling yet.
	for retries := 2; retries > 0 && isUnanswered(err) && ctx.Err() == nil; retries-- {
		described, err = found.handle.Describe(ctx)
	}
	if err != nil {
		return found, activities.ExplainSchedule(id, err)
	}
	var ours bool
	if found.ScheduleMemo, ours = activities.ReadScheduleMemo(described.Memo); !ours {
		return found, usererr.New("the schedule %q is not one of Sluice's", id)
	}
	info := described.Info
	found.When, found.Paused = describe(described.Schedule.Spec), described.Schedule.State.Paused
	found.Runs, found.skipped = info.NumActions, info.NumActionsSkippedOverlap
	if len(info.NextActionTimes) > 0 && !found.Paused {
		found.Next = info.NextActionTimes[0]
	}
	if n := len(info.RecentActions); n > 0 {
		started := info.RecentActions[n-1].StartWorkflowResult
		if run, err := c.Find(ctx, started.WorkflowID, started.FirstExecutionRunID); err == nil {
			found.Last = &run
		} else if !usererr.Is(err) { // Its history may have been deleted.
			return found, err
		}
	}
	return found, nil
}

// Schedules returns Sluice's schedules, by id.
func (c *Client) Schedules(ctx context.Context) ([]Schedule, error) {
	ids, err := c.scheduleIDs(ctx)
	if err != nil {
		return nil, err
	}
	schedules := []Schedule{}
	for _, id := range ids {
		if found, err := c.FindSchedule(ctx, id); err == nil {
			schedules = append(schedules, found)
		} else if !usererr.Is(err) { // It may just have been deleted.
			return nil, err
		}
	}
	return schedules, nil
}

func (c *Client) scheduleIDs(ctx context.Context) (ids []string, err error) {
	entries, err := c.Temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && entries.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = entries.Next(); err == nil {
			if _, ours := activities.ReadScheduleMemo(entry.Memo); ours {
				ids = append(ids, entry.ID)
			}
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Pause stops a schedule from firing. An open run goes on.
func (s Schedule) Pause(ctx context.Context) error {
	return s.handle.Pause(ctx, client.SchedulePauseOptions{Note: "paused by sluice"})
}

// Resume lets a paused schedule fire again.
func (s Schedule) Resume(ctx context.Context) error {
	return s.handle.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "resumed by sluice"})
}

// DeleteSchedule deletes a schedule, and what the store holds for it but its window. An open run goes on.
func (c *Client) DeleteSchedule(ctx context.Context, s Schedule) error {
	if err := s.handle.Delete(ctx); err != nil {
		return err
	}
	err := steps.ScheduleWebhook(c.config.Store, s.ID).Clear(ctx)
	if s.Model != "" {
		err = errors.Join(err, c.config.Store.RemoveGuard(ctx, s.Model, store.BySchedule(s.ID)))
	}
	return err
}

// Trigger returns the run that it started, or the open one that kept it from starting.
func (c *Client) Trigger(ctx context.Context, before Schedule) (Run, error) {
	const interval, mostLooks = 100 * time.Millisecond, 600
	if err := before.handle.Trigger(ctx, client.ScheduleTriggerOptions{}); err != nil {
		return Run{}, err
	}
	for polls := 0; polls < mostLooks && pause(ctx, interval); polls++ {
		now, err := c.FindSchedule(ctx, before.ID)
		if err != nil {
			return Run{}, err
		}
		if now.Last != nil && (now.Runs > before.Runs || now.skipped > before.skipped) {
			return *now.Last, nil
		}
	}
	return Run{}, fmt.Errorf("the schedule %s was triggered, but has not yet started a run; see sluice schedule list", before.ID)
}

// AwaitScheduled follows a schedule's run to its end. On the embedded server it works on it too.
func (c *Client) AwaitScheduled(ctx context.Context, run Run, progress Progress) (fired workflows.ScheduledResult, err error) {
	defer progress.Close()
	if c.isEmbedded() {
		shared, err := worker.Start(c.Temporal, c.config.NewRunner(nil), worker.ConfigFor(worker.SharedQueue))
		if err != nil {
			return fired, err
		}
		defer shared.Stop()
	}
	err = c.await(ctx, c.Temporal.GetWorkflow(ctx, run.ID, run.RunID), &fired, progress, func(ctx context.Context) error {
		(&follower{client: c, id: run.ID, watcher: progress}).follow(ctx)
		return nil
	})
	return fired, activities.Unwrap(err)
}
