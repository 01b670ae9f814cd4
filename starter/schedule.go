package starter

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/runs"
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

type scheduleList struct {
	Schedules []runs.Schedule `json:"schedules"`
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
			var list scheduleList
			if list.Schedules, err = temporal.Schedules(ctx); err != nil {
				return err
			}
			if len(list.Schedules) > 0 {
				defer a.noteMissingWorker(ctx)
			}
			return show(a, list, func(w io.Writer, list scheduleList) { printSchedules(w, list.Schedules...) })
		},
	}
}

// onSchedule returns a command that acts on one schedule.
func (a *app) onSchedule(name, short string, act func(context.Context, runs.Schedule) error) *cobra.Command {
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
			found, err := temporal.FindSchedule(command.Context(), args[0])
			if err != nil {
				return err
			}
			return act(command.Context(), found)
		},
	}
}

func (a *app) pauseSchedule(ctx context.Context, s runs.Schedule) error {
	if err := s.Pause(ctx); err != nil {
		return err
	}
	return a.showSchedule(ctx, s.ID)
}

func (a *app) resumeSchedule(ctx context.Context, s runs.Schedule) error {
	if err := s.Resume(ctx); err != nil {
		return err
	}
	return a.showSchedule(ctx, s.ID)
}

func (a *app) deleteSchedule(ctx context.Context, s runs.Schedule) error {
	if err := a.connection.DeleteSchedule(ctx, s); err != nil {
		return err
	}
	return show(a, deleted{Deleted: []string{s.ID}}, printDeleted)
}

func (a *app) showSchedule(ctx context.Context, id string) error {
	found, err := a.connection.FindSchedule(ctx, id)
	if err != nil {
		return err
	}
	if !found.Paused {
		defer a.noteMissingWorker(ctx)
	}
	return show(a, found, func(w io.Writer, found runs.Schedule) { printSchedules(w, found) })
}

func (a *app) noteMissingWorker(ctx context.Context) {
	if polled, err := a.connection.HasWorker(ctx); err == nil && !polled {
		fmt.Fprintln(a.stderr, "Note:", a.connection.NoWorker())
	}
}

func printSchedules(w io.Writer, schedules ...runs.Schedule) {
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
