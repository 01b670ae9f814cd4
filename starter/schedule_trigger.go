package starter

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/worker"
	"github.com/sluiceml/sluice/workflows"
)

func (a *app) scheduleTriggerCommand() *cobra.Command {
	var wait bool
	command := a.onSchedule("trigger", "Start a schedule's run now, unless one is open", func(ctx context.Context, s listedSchedule) error {
		run, err := a.connection.trigger(ctx, s)
		if err != nil {
			return err
		}
		if wait {
			return a.awaitScheduled(ctx, s, run)
		}
		defer a.noteMissingWorker(ctx)
		return show(a, run, func(w io.Writer, run listedRun) {
			fmt.Fprintf(w, "The run is %s. To follow it: sluice runs show %s\n", run.Status, run.ID)
		})
	})
	command.Flags().BoolVar(&wait, "wait", false, "wait for the run, and print its result")
	return command
}

// trigger returns the run that it started, or the open one that kept it from starting.
func (c *connection) trigger(ctx context.Context, before listedSchedule) (listedRun, error) {
	if err := before.handle.Trigger(ctx, client.ScheduleTriggerOptions{}); err != nil {
		return listedRun{}, err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && pause(ctx, 100*time.Millisecond); {
		now, err := c.findSchedule(ctx, before.ID)
		if err != nil {
			return listedRun{}, err
		}
		if now.Last != nil && (now.Runs > before.Runs || now.skipped > before.skipped) {
			return *now.Last, nil
		}
	}
	return listedRun{}, fmt.Errorf("the schedule %s was triggered, but has not yet started a run; see sluice schedule list", before.ID)
}

// awaitScheduled follows a schedule's run, and prints its job's result. On the embedded server it works on it too.
func (a *app) awaitScheduled(ctx context.Context, s listedSchedule, run listedRun) error {
	k, err := findKind(s.Kind, "the schedule "+s.ID)
	if err != nil {
		return err
	}
	temporal := a.connection
	if temporal.member != nil {
		shared, err := worker.Start(temporal.Client, a.runner(nil), worker.AllDuties(worker.SharedQueue))
		if err != nil {
			return err
		}
		defer shared.Stop()
	}
	handle := temporal.GetWorkflow(ctx, run.ID, run.RunID)
	a.announce(temporal, handle)
	var fired workflows.Fired
	err = a.await(ctx, handle, &fired, func(ctx context.Context, display *display) error {
		(&follower{temporal: temporal, id: run.ID, display: display}).follow(ctx)
		return nil
	})
	if err != nil {
		return activities.Unwrap(err)
	}
	if fired.WebhookError != "" {
		fmt.Fprintln(a.stderr, "Note:", fired.WebhookError)
	}
	return k.showEncoded(ctx, a, fired.Result)
}
