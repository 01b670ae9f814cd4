package starter

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/runs"
)

func (a *app) scheduleTriggerCommand() *cobra.Command {
	var wait bool
	command := a.onSchedule("trigger", "Start a schedule's run now, unless one is open", func(ctx context.Context, s runs.Schedule) error {
		run, err := a.connection.Trigger(ctx, s)
		if err != nil {
			return err
		}
		if wait {
			return a.awaitScheduled(ctx, s, run)
		}
		defer a.noteMissingWorker(ctx)
		return show(a, run, func(w io.Writer, run runs.Run) {
			fmt.Fprintf(w, "The run is %s. To follow it: sluice runs show %s\n", run.Status, run.ID)
		})
	})
	command.Flags().BoolVar(&wait, "wait", false, "wait for the run, and print its result")
	return command
}

// awaitScheduled follows a schedule's run, and prints its job's result.
func (a *app) awaitScheduled(ctx context.Context, s runs.Schedule, run runs.Run) error {
	k, err := findKind(s.Kind, "the schedule "+s.ID)
	if err != nil {
		return err
	}
	fired, err := a.connection.AwaitScheduled(ctx, run, a.newProgress())
	if err != nil {
		return err
	}
	if fired.WebhookError != "" {
		fmt.Fprintln(a.stderr, "Note:", fired.WebhookError)
	}
	return k.showEncoded(ctx, a, fired.Result)
}
