package starter

import (
	"context"
	"fmt"
	"time"

	"github.com/sluiceml/sluice/worker"
)

// noWorker says that nothing polls the shared queue, and what to start.
func (a *app) noWorker() string {
	if a.temporalAddress == "" {
		return "no worker is polling for schedules\nNext: keep sluice up running"
	}
	return fmt.Sprintf("no worker is polling the queue %q in the namespace %s at %s\nNext: start one, with the same --store: sluice worker --temporal %[3]s",
		worker.SharedQueue, a.connection.namespace, a.temporalAddress)
}

// requireWorker gives workers that are starting a moment to arrive, and then refuses to start a run that would hang.
func (a *app) requireWorker(ctx context.Context, temporal *connection) error {
	const patience = 8 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if polled, err := worker.Polled(ctx, temporal); polled || err != nil {
			return err
		}
		if !pause(ctx, 250*time.Millisecond) {
			return ctx.Err()
		}
	}
	return fmt.Errorf("the run was not started: %s", a.noWorker())
}

// watchFleet ends the command if its run's workers have all gone, and do not come back as after a restart.
func (a *app) watchFleet(ctx context.Context, temporal *connection, id string) {
	const interval, patience = 2 * time.Second, 30 * time.Second
	for attended := time.Now(); pause(ctx, interval); {
		// A failed look is no proof: waiting for the result reports real faults.
		if unattended, _ := worker.Unattended(ctx, temporal, id); !unattended {
			attended = time.Now()
		} else if time.Since(attended) > patience {
			a.abort(fmt.Errorf("the run %s stays open, but %s", id, a.noWorker()))
			return
		}
	}
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
