package starter

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/worker"
	"github.com/sluiceml/sluice/worker/embedded"
)

func (a *app) upCommand() *cobra.Command {
	var hosting embedded.Options
	command := &cobra.Command{
		Use:   "up",
		Short: "Keep Temporal and its web UI running, and work on schedules",
		Long: `Keep the embedded Temporal server and its web UI running until Ctrl-C, on
loopback only. Its worker runs schedules and labelling loops. Other commands
with the same home use this server. The printed link holds the UI's token, and
other clients need the key that is kept in the home folder.`,
		Example: "  sluice up\n  sluice up --ui-port 8080",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if a.temporalAddress != "" {
				return misuse(command, "sluice up hosts the embedded server; on a cluster, run sluice worker")
			}
			hosting.TookOver = func(addresses embedded.Addresses, _ error) { printHosted(a.stderr, hosted(addresses)) }
			temporal, err := a.connectHosting(command.Context(), hosting)
			if err != nil {
				return err
			}
			shared, err := worker.Start(temporal.Temporal, a.runner(nil), worker.ConfigFor(worker.SharedQueue))
			if err != nil {
				return err
			}
			defer shared.Stop()
			defer a.resumeAbandoned(command.Context(), temporal)()
			addresses, err := temporal.member.Addresses()
			if err != nil {
				return err
			}
			if err := show(a, hosted(addresses), printHosted); err != nil {
				return err
			}
			return untilStopped(command.Context())
		},
	}
	command.Flags().IntVar(&hosting.Port, "port", 7233, "`port` for Temporal's clients, if it is free")
	command.Flags().IntVar(&hosting.UIPort, "ui-port", 8233, "`port` for the web UI, if it is free")
	return command
}

// resumeAbandoned works on labelling loops and cancelled runs whose own commands have gone, until stop is called.
func (a *app) resumeAbandoned(ctx context.Context, temporal *connection) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var attending sync.WaitGroup
	attending.Go(func() {
		temporal.ResumeAbandoned(ctx, func(id string, err error) { fmt.Fprintf(a.stderr, "Cannot work on %s: %v\n", id, err) })
	})
	return func() {
		cancel()
		attending.Wait()
	}
}

// upResult says how to reach the embedded server.
type upResult struct {
	Temporal     string `json:"temporal"`
	UI           string `json:"ui"` // with its token
	ClientConfig string `json:"client_config"`
}

func hosted(addresses embedded.Addresses) upResult {
	return upResult{addresses.Temporal, addresses.Link("/"), addresses.ClientConfig}
}

func printHosted(w io.Writer, result upResult) {
	fmt.Fprintf(w, "Temporal UI:  %s\nTemporal:     %s\nIts own CLI:  temporal --config-file %q workflow list\nPress Ctrl-C to stop.\n",
		result.UI, result.Temporal, result.ClientConfig)
}
