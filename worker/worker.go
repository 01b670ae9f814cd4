// Package worker runs Sluice's workflows and activities on a Temporal server's task queues.
package worker

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/workflows"
)

// SharedQueue is where `sluice up` and `sluice worker` take their work from.
const SharedQueue = activities.SharedQueue

// Config says which queues a worker polls. An empty name means none.
type Config struct {
	Workflows string // workflows and light steps
	Compute   string // heavy steps, as many at a time as the runner has threads

	Metrics *Metrics    // may be nil
	Fatal   func(error) // may be nil; called if the server permanently refuses the worker
}

// ConfigFor returns the Config of a worker that runs whole jobs from a queue.
func ConfigFor(queue string) Config {
	return Config{Workflows: queue, Compute: workflows.ComputeQueue(queue)}
}

// Worker polls until it is stopped.
type Worker struct {
	pollers   []worker.Worker
	runner    *activities.Runner
	interrupt context.CancelFunc
}

// Start begins to poll.
func Start(temporal client.Client, runner *activities.Runner, config Config) (*Worker, error) {
	steps, interrupt := context.WithCancel(context.Background())
	w := &Worker{runner: runner, interrupt: interrupt}
	options := worker.Options{
		BackgroundActivityContext:    steps,
		MaxHeartbeatThrottleInterval: 3 * time.Second,
		StickyScheduleToStartTimeout: time.Second,      // A resumed run soon stops waiting for its earlier process.
		DeadlockDetectionTimeout:     30 * time.Second, // Training keeps every core busy; that is no deadlock.
		DisableEagerActivities:       true,             // An eager task is lost, until it times out, if the reply that holds it is.
		WorkerStopTimeout:            24 * time.Hour,   // Stop and Drain decide when steps are interrupted.
		OnFatalError:                 config.Fatal,
	}
	if config.Metrics != nil {
		options.Interceptors = append(options.Interceptors, config.Metrics)
	}
	if config.Workflows != "" {
		poller := worker.New(temporal, config.Workflows, options)
		workflows.Register(poller)
		w.pollers = append(w.pollers, poller)
	}
	if config.Compute != "" {
		options.DisableWorkflowWorker = true
		options.MaxConcurrentActivityExecutionSize = runner.Threads
		w.pollers = append(w.pollers, worker.New(temporal, config.Compute, options))
	}
	for _, poller := range w.pollers {
		runner.Register(poller)
		if err := poller.Start(); err != nil {
			w.Stop()
			return nil, err
		}
	}
	return w, nil
}

// Stop interrupts the running steps, which later resume from their checkpoints, and gives them a moment to tidy up.
// It does not wait for the server, which may be gone.
func (w *Worker) Stop() {
	const grace = 2 * time.Second
	w.interrupt()
	for _, poller := range w.pollers {
		go poller.Stop()
	}
	for deadline := time.Now().Add(grace); !w.runner.Idle() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// Drain takes no more work, and gives the running steps some time to finish. It then interrupts the rest, and waits
// until the server has been told, so that other workers resume them at once.
func (w *Worker) Drain(grace time.Duration) {
	const toReport = 5 * time.Second
	var stopping sync.WaitGroup
	for _, poller := range w.pollers {
		stopping.Go(poller.Stop)
	}
	stopped := make(chan struct{})
	go func() {
		stopping.Wait()
		close(stopped)
	}()
	defer time.AfterFunc(grace, w.interrupt).Stop()
	select {
	case <-stopped:
	case <-time.After(grace + toReport):
	}
}
