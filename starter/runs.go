package starter

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/runs"
)

func (a *app) runsCommand() *cobra.Command {
	return group("runs", "List, inspect and cancel runs", a.runsListCommand(), a.runsShowCommand(), a.runsCancelCommand())
}

type runList struct {
	Runs []runs.Run `json:"runs"`
}

func (a *app) runsListCommand() *cobra.Command {
	var limit int
	command := &cobra.Command{
		Use:   "list",
		Short: "List runs: open ones first, then the latest",
		Long: "List runs: open ones first, then the latest. " +
			"An interrupted run stays open until its command is run again, or it is cancelled.",
		Example: "  sluice runs list --limit 5",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			temporal, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			listed, err := temporal.List(command.Context(), limit)
			if err != nil {
				return err
			}
			return show(a, runList{Runs: listed}, printRuns)
		},
	}
	command.Flags().IntVar(&limit, "limit", 50, "the most runs to list")
	return command
}

func printRuns(w io.Writer, list runList) {
	if len(list.Runs) == 0 {
		fmt.Fprintln(w, "No runs yet.")
		return
	}
	var rows [][]string
	for _, run := range list.Runs {
		took := ""
		if !run.Ended.IsZero() {
			took = run.Ended.Sub(run.Started).Round(100 * time.Millisecond).String()
		}
		rows = append(rows, []string{run.ID, run.Status, localTime(run.Started), took})
	}
	printTable(w, []string{"ID", "STATUS", "STARTED", "TOOK"}, rows)
}

func (a *app) runsCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel ID",
		Short:   "Cancel an open run",
		Long:    "Cancel an open run. What its finished steps made is kept, and a later run of the same job reuses it.",
		Example: "  sluice runs cancel train-routing-3fa2c1d94b",
		Args:    takes("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			temporal, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			run, err := temporal.Cancel(command.Context(), args[0])
			if err != nil {
				return err
			}
			return show(a, run, func(w io.Writer, run runs.Run) {
				if run.IsOpen() {
					fmt.Fprintf(w, "%s will stop as soon as a worker sees the request.\n", run.ID)
				} else {
					fmt.Fprintf(w, "%s is %s.\n", run.ID, run.Status)
				}
			})
		},
	}
}
