package starter

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/monitor"
	"github.com/sluiceml/sluice/internal/webhook"
	"github.com/sluiceml/sluice/workflows"
)

var monitorKind = kind[job.Monitor, *job.Monitor, monitor.Result]{
	liveInputs: true, check: monitor.Check, workflow: workflows.Monitor, print: printMonitor,
}

func (a *app) monitorCommand() *cobra.Command {
	spec := monitorKind.defaults()
	command := &cobra.Command{
		Use:   "monitor DATA",
		Short: "Look for spikes, drift and lost precision in stored predictions",
		Long: `Look in stored predictions for spikes in a tag, for drift, and for a promise of
precision that no longer holds, and write a dashboard. DATA is the log of
sluice serve, or the output of sluice predict with a column of times.

Each alert is posted once to the URL in ` + webhook.Variable + `, if that is set.`,
		Example: `  sluice monitor predictions/ --time-zone Europe/Berlin
  sluice monitor predictions/ --checked reviewed.csv --label queue --retrain nightly
  sluice monitor scored.csv --time created --out dashboard.html`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringVar(&spec.Name, "name", "", "`model` whose rows to watch, if there are several")
	flags.StringVar(&spec.Time, "time", spec.Time, "`column` with each row's time")
	flags.StringVar(&spec.TimeZone, "time-zone", spec.TimeZone, "your customers' time `zone`, in which hours and weekdays are compared")
	flags.StringVar(&spec.Label, "label", "", "`column` with people's labels; only spot checks count")
	flags.StringVar(&spec.Checked.Path, "checked", "", "`table` that has --label, if DATA does not")
	flags.StringVar(&spec.ID, "id", spec.ID, "`column` that joins --checked to DATA")
	flags.Float64Var(&spec.Precision, "precision", 0, "precision to test (default: each version's promise)")
	flags.StringVar(&spec.Retrain, "retrain", "", "`schedule` to trigger on drift or lost precision")
	flags.StringVar(&spec.Out, "out", "", "`file` for the dashboard (default: in the store)")
	return monitorKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printMonitor(w io.Writer, result monitor.Result) {
	fmt.Fprintf(w, "%s: %s\n", printable(result.Name), result.Answer())
	for _, alert := range result.Alerts {
		fmt.Fprintln(w, "  -", printable(alert.Text))
	}
	fmt.Fprintf(w, "Since %s: %s rows; spikes: %d.\n", result.From.Format("2 Jan"), report.Count(result.Rows), len(result.Spikes))
	for _, p := range result.Precision {
		fmt.Fprintf(w, "Spot checks of %s: %d of %d right; the promise of %s: %s.\n",
			printable(p.Model), p.Right, p.Checked, report.AtLeast(p.Promise), p.Verdict)
	}
	if result.Posted > 0 {
		fmt.Fprintln(w, "New alerts posted to the webhook:", result.Posted)
	}
	if result.Triggered != "" {
		fmt.Fprintln(w, "Triggered the schedule", result.Triggered)
	}
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Dashboard:", result.Report)
}

func demoMonitor(ctx context.Context, d *demo) error {
	const days = 32
	burst := generate.Burst{Tag: 2, First: 24*days - 12, Hours: 4, Times: 3}
	traffic := generate.Traffic{Days: days, Seed: 1, Busiest: 40, Noise: 0.1, Burst: burst}
	path, err := d.generate("predictions.csv", traffic.WriteCSV)
	if err != nil {
		return err
	}
	d.say("In these generated predictions, complaints of late deliveries triple on the last afternoon.")
	// The demo's alerts must not reach a real channel.
	if address, set := os.LookupEnv(webhook.Variable); set {
		if err := os.Unsetenv(webhook.Variable); err != nil {
			return err
		}
		defer func() { _ = os.Setenv(webhook.Variable, address) }() // It held this value before.
	}
	return d.run(ctx, "monitor", path, "--label", "label", "--precision", "0.96")
}
