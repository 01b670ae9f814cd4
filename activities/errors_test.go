package activities

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"

	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// overTheWire returns an error as a client gets it.
func overTheWire(err error) error {
	converter := temporal.GetDefaultFailureConverter()
	return converter.FailureToError(converter.ErrorToFailure(err))
}

func TestFinalErrorsReachTheUserAsTheyWere(t *testing.T) {
	badRow := usererr.New("the cell is no number").Then("correct it")
	for _, c := range []struct {
		err      error
		failures int
	}{
		{err: badRow},
		{err: fmt.Errorf("row 7: %w", badRow)},
		{err: &steps.Bug{Cause: "oops"}},
		{err: disk.Explain(syscall.ENOSPC, "/data")},
		{err: errors.New("the server is away"), failures: mostRetries},
	} {
		sent := overTheWire(forTemporal(t.Context(), c.err, Heartbeat{Failures: c.failures}))
		if failure, ok := errors.AsType[*temporal.ApplicationError](sent); !ok || !failure.NonRetryable() {
			t.Errorf("%q would be retried", c.err)
		}
		if got := Unwrap(sent); got.Error() != c.err.Error() || usererr.Is(got) != usererr.Is(c.err) {
			t.Errorf("%q arrived as %#v", c.err, got)
		}
	}
}

func TestAStoppedStepIsRetriedWhateverItFailedWith(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	mapped := forTemporal(ctx, usererr.New("the file ends early"), Heartbeat{Failures: mostRetries})
	failure, ok := errors.AsType[*temporal.ApplicationError](mapped)
	if !ok || failure.NonRetryable() || failure.Type() != Interrupted {
		t.Errorf("got %v", failure)
	}
}
