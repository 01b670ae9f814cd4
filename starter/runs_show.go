package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/runs"
)

func (a *app) runsShowCommand() *cobra.Command {
	var wantHistory bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a run's steps, and its result or error",
		Example: "  sluice runs show train-routing-3fa2c1d94b",
		Args:    takes("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			temporal, err := a.connect(ctx)
			if err != nil {
				return err
			}
			run, err := temporal.Find(ctx, args[0], "")
			if err != nil {
				return err
			}
			if wantHistory {
				history, err := temporal.History(ctx, run)
				if err != nil {
					return err
				}
				return a.printJSON(history)
			}
			shown, err := temporal.Show(ctx, run)
			if err != nil {
				return err
			}
			return show(a, shown, printRun)
		},
	}
	command.Flags().BoolVar(&wantHistory, "history", false, "print the run's whole Temporal history, as JSON")
	return command
}

func printRun(w io.Writer, run runs.Details) {
	fmt.Fprintf(w, "%s is %s; it started at %s.\n\n", run.ID, run.Status, localTime(run.Started))
	var rows [][]string
	for _, step := range run.Steps {
		rows = append(rows, []string{step.Step, fmt.Sprintf("done in %.1fs", step.Seconds)})
	}
	for _, step := range run.Pending {
		state := "waiting"
		if step.Started {
			state = describeStatus(step.Heartbeat.Status)
		}
		if step.Failure != "" {
			state += fmt.Sprintf(" (attempt %d; before: %s)", step.Attempt, step.Failure)
		}
		rows = append(rows, []string{step.Heartbeat.Step, state})
	}
	printTable(w, []string{"STEP", "STATE"}, rows)
	if run.Error != "" {
		fmt.Fprintf(w, "\nError: %s\n", run.Error)
	} else if len(run.Result) > 0 {
		fmt.Fprintln(w, "\nIts result is in the output of --json.")
	}
}
