package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
)

func (a *app) scheduleCommand() *cobra.Command {
	return group("schedule", "Run any job on a timetable",
		a.scheduleCreateCommand(),
		a.scheduleListCommand(),
		a.scheduleTriggerCommand(),
		a.onSchedule("pause", "Stop a schedule from firing; an open run goes on", a.pauseSchedule),
		a.onSchedule("resume", "Let a paused schedule fire again", a.resumeSchedule),
		a.onSchedule("delete", "Delete a schedule; an open run goes on", a.deleteSchedule),
	)
}

// scheduleMemo marks a schedule as Sluice's, under memoKey: a namespace may hold others.
type scheduleMemo struct {
	Kind  string `json:"kind"`
	When  string `json:"when"`
	Model string `json:"model,omitempty"` // the name under which its job registers versions
}

const memoKey = "sluice"

func readMemo(memo *commonpb.Memo) (about scheduleMemo, ours bool) {
	payload := memo.GetFields()[memoKey]
	ours = payload != nil && converter.GetDefaultDataConverter().FromPayload(payload, &about) == nil
	return about, ours
}

type listedSchedule struct {
	ID string `json:"id"`
	scheduleMemo
	Paused bool       `json:"paused"`
	Next   time.Time  `json:"next,omitzero"`
	Runs   int        `json:"runs"` // how many it has started
	Last   *listedRun `json:"last,omitempty"`

	handle  client.ScheduleHandle
	skipped int
}

type scheduleList struct {
	Schedules []listedSchedule `json:"schedules"`
}

func (c *connection) findSchedule(ctx context.Context, id string) (listedSchedule, error) {
	found := listedSchedule{ID: id, handle: c.ScheduleClient().GetHandle(ctx, id)}
	described, err := found.handle.Describe(ctx)
	if err != nil {
		return found, activities.ExplainSchedule(id, err)
	}
	var ours bool
	if found.scheduleMemo, ours = readMemo(described.Memo); !ours {
		return found, usererr.New("the schedule %q is not one of Sluice's", id)
	}
	info := described.Info
	found.Paused, found.Runs, found.skipped = described.Schedule.State.Paused, info.NumActions, info.NumActionsSkippedOverlap
	if len(info.NextActionTimes) > 0 && !found.Paused {
		found.Next = info.NextActionTimes[0]
	}
	if n := len(info.RecentActions); n > 0 {
		started := info.RecentActions[n-1].StartWorkflowResult
		if run, err := c.findRun(ctx, started.WorkflowID, started.FirstExecutionRunID); err == nil {
			found.Last = &run
		} else if !usererr.Is(err) { // It may be older than the server's retention.
			return found, err
		}
	}
	return found, nil
}

func (c *connection) scheduleIDs(ctx context.Context) (ids []string, err error) {
	entries, err := c.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && entries.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = entries.Next(); err == nil {
			if _, ours := readMemo(entry.Memo); ours {
				ids = append(ids, entry.ID)
			}
		}
	}
	slices.Sort(ids)
	return ids, err
}

// awaitListing waits a little for the server's list, which lags, to show a new schedule to the next command.
func (c *connection) awaitListing(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for ids, err := c.scheduleIDs(ctx); err == nil && !slices.Contains(ids, id) && pause(ctx, 100*time.Millisecond); {
		ids, err = c.scheduleIDs(ctx)
	}
}

func (a *app) scheduleListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List schedules, with their next and last runs",
		Example: "  sluice schedule list",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			temporal, err := a.connect(ctx)
			if err != nil {
				return err
			}
			ids, err := temporal.scheduleIDs(ctx)
			if err != nil {
				return err
			}
			list := scheduleList{Schedules: []listedSchedule{}}
			for _, id := range ids {
				if found, err := temporal.findSchedule(ctx, id); err == nil {
					list.Schedules = append(list.Schedules, found)
				} else if !usererr.Is(err) { // It may just have been deleted.
					return err
				}
			}
			if len(list.Schedules) > 0 {
				defer a.noteMissingWorker(ctx)
			}
			return show(a, list, func(w io.Writer, list scheduleList) { printSchedules(w, list.Schedules...) })
		},
	}
}

// onSchedule returns a command that acts on one schedule.
func (a *app) onSchedule(name, short string, act func(context.Context, listedSchedule) error) *cobra.Command {
	return &cobra.Command{
		Use:     name + " ID",
		Short:   short,
		Example: fmt.Sprintf("  sluice schedule %s train-routing", name),
		Args:    takes("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			temporal, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			found, err := temporal.findSchedule(command.Context(), args[0])
			if err != nil {
				return err
			}
			return act(command.Context(), found)
		},
	}
}

func (a *app) pauseSchedule(ctx context.Context, s listedSchedule) error {
	if err := s.handle.Pause(ctx, client.SchedulePauseOptions{Note: "paused by sluice"}); err != nil {
		return err
	}
	return a.showSchedule(ctx, s.ID)
}

func (a *app) resumeSchedule(ctx context.Context, s listedSchedule) error {
	if err := s.handle.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "resumed by sluice"}); err != nil {
		return err
	}
	return a.showSchedule(ctx, s.ID)
}

func (a *app) deleteSchedule(ctx context.Context, s listedSchedule) error {
	if err := s.handle.Delete(ctx); err != nil {
		return err
	}
	err := schedule.Webhook(a.store, s.ID).Clear(ctx)
	if s.Model != "" {
		err = errors.Join(err, a.store.RemoveGuard(ctx, s.Model, store.BySchedule(s.ID)))
	}
	if err != nil {
		return err
	}
	return show(a, deleted{Deleted: []string{s.ID}}, printDeleted)
}

func (a *app) showSchedule(ctx context.Context, id string) error {
	found, err := a.connection.findSchedule(ctx, id)
	if err != nil {
		return err
	}
	if !found.Paused {
		defer a.noteMissingWorker(ctx)
	}
	return show(a, found, func(w io.Writer, found listedSchedule) { printSchedules(w, found) })
}

func (a *app) noteMissingWorker(ctx context.Context) {
	if polled, err := worker.Polled(ctx, a.connection); err == nil && !polled {
		fmt.Fprintln(a.stderr, "Note:", a.noWorker())
	}
}

func printSchedules(w io.Writer, schedules ...listedSchedule) {
	if len(schedules) == 0 {
		fmt.Fprintln(w, "No schedules yet. Make one with sluice schedule create.")
		return
	}
	var rows [][]string
	for _, s := range schedules {
		next, last := "never", ""
		if s.Paused {
			next = "paused"
		} else if !s.Next.IsZero() {
			next = localTime(s.Next)
		}
		if s.Last != nil {
			last = fmt.Sprintf("%s (%s)", s.Last.ID, s.Last.Status)
		}
		rows = append(rows, []string{s.ID, s.Kind, s.When, next, last})
	}
	printTable(w, []string{"ID", "JOB", "WHEN", "NEXT", "LAST RUN"}, rows)
}
