package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
)

// working is what a worker prints once it polls.
type working struct {
	Namespace string `json:"namespace"`
	Queue     string `json:"queue"`
	Threads   int    `json:"threads"`
	Store     string `json:"store"`
	URL       string `json:"url,omitempty"`
}

func (a *app) workerCommand() *cobra.Command {
	var listen string
	var grace time.Duration
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run a worker for a Temporal cluster; start as many as you like",
		Long: `Take runs and schedules from a Temporal cluster until Ctrl-C or SIGTERM. All
workers, and the commands that start runs, need the same --store. On SIGTERM the
running steps get --grace to finish; the rest carry on elsewhere from their checkpoints.`,
		Example: "  sluice worker --temporal temporal:7233 --store s3://models/sluice --listen :9464",
		Args:    takes(),
		RunE:    func(command *cobra.Command, _ []string) error { return a.work(command.Context(), listen, grace) },
	}
	command.Flags().StringVar(&listen, "listen", "", "`address` on which to serve /healthz and /metrics")
	command.Flags().DurationVar(&grace, "grace", 20*time.Second, "`time` that running steps get to finish on shutdown")
	return command
}

func (a *app) work(ctx context.Context, listen string, grace time.Duration) error {
	if _, err := a.store.Names(ctx); err != nil { // A worker that cannot reach the store would fail every step it takes.
		return err
	}
	if a.temporalAddress != "" {
		a.log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	temporal, err := a.connect(ctx)
	if err != nil {
		return err
	}
	status := working{Namespace: temporal.Namespace, Queue: worker.SharedQueue, Threads: a.threads, Store: a.store.Locate("")}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if listen != "" {
		listener, err := net.Listen("tcp", listen)
		if err != nil {
			return usererr.New("--listen cannot be used: %v", err).Then("choose another address, such as 127.0.0.1:9464")
		}
		status.URL = "http://" + listener.Addr().String()
		defer a.serveStatus(ctx, listener, temporal, registry).Close()
	}
	workerConfig := worker.ConfigFor(worker.SharedQueue)
	workerConfig.Metrics, workerConfig.Fatal = worker.NewMetrics(registry), a.abort
	shared, err := worker.Start(temporal.Temporal, a.runner(nil), workerConfig)
	if err != nil {
		return err
	}
	defer shared.Drain(grace)
	if err := show(a, status, printWorking); err != nil {
		return err
	}
	err = untilStopped(ctx)
	fmt.Fprintf(a.stderr, "Stopping; running steps have %s to finish.\n", grace)
	return err
}

// serveStatus serves health and metrics. The worker is healthy while it reaches Temporal and has not been told to stop.
func (a *app) serveStatus(
	running context.Context, listener net.Listener, temporal *connection, registry *prometheus.Registry,
) *http.Server {
	const timeLimit = 3 * time.Second
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if running.Err() != nil {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		} else if err := temporal.Ping(r.Context(), timeLimit); err != nil {
			http.Error(w, "Temporal cannot be reached", http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: timeLimit}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.abort(err)
		}
	}()
	return server
}

func printWorking(w io.Writer, status working) {
	fmt.Fprintf(w, "Working on the queue %s in the namespace %s, with %d threads.\nStore: %s\n",
		status.Queue, status.Namespace, status.Threads, status.Store)
	if status.URL != "" {
		fmt.Fprintf(w, "Health and metrics: %[1]s/healthz %[1]s/metrics\n", status.URL)
	}
}
