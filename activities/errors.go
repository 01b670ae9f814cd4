package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/internal/webhook"
)

// Types of the application errors that Sluice's activities and workflows fail with.
const (
	BadInput    = "BadInput"    // the user can mend it; its details are a usererr.Error
	Failed      = "Failed"      // anything else that went wrong
	Interrupted = "Interrupted" // the process stopped; the step carries on in its next attempt
)

// A step that keeps failing, say because ClickHouse is away, is retried after 1, 2, 4 ... 32 seconds: a minute in all.
const mostRetries = 6

// forTemporal gives a step's error its type and its retry behaviour.
func forTemporal(ctx context.Context, err error, beat Heartbeat) error {
	_, isBug := errors.AsType[*steps.Bug](err)
	switch {
	case err == nil:
		return nil
	case temporal.IsCanceledError(context.Cause(ctx)):
		return ctx.Err()
	case ctx.Err() != nil:
		return InterruptedError()
	case usererr.Is(err):
		return BadInputError(err)
	case isBug, disk.IsFull(err), beat.Failures >= mostRetries:
		return temporal.NewNonRetryableApplicationError(err.Error(), Failed, nil)
	}
	delay := time.Second << beat.Failures
	if busy, asked := errors.AsType[*webhook.Busy](err); asked {
		delay = max(delay, busy.Delay)
	}
	beat.Failures++
	activity.RecordHeartbeat(ctx, beat)
	return temporal.NewApplicationErrorWithOptions(err.Error(), Failed, temporal.ApplicationErrorOptions{NextRetryDelay: delay})
}

// InterruptedError is the failure of an attempt whose process stopped. It is retried at once.
func InterruptedError() error {
	return temporal.NewApplicationError("the step was interrupted", Interrupted)
}

// BadInputError wraps an error that the user can mend, so that Temporal passes it on and does not retry.
func BadInputError(err error) error {
	refused := usererr.Whole(err)
	return temporal.NewNonRetryableApplicationError(refused.Problem, BadInput, nil, *refused)
}

// Unwrap returns the error that a step or workflow failed with, without Temporal's wrapping.
func Unwrap(err error) error {
	var application *temporal.ApplicationError
	var refused usererr.Error
	switch {
	case temporal.IsCanceledError(err):
		return errors.New("the run was cancelled")
	case temporal.IsTerminatedError(err):
		return errors.New("the run was terminated")
	case errors.As(err, &application) && application.Type() == BadInput && application.Details(&refused) == nil:
		return &refused
	case application != nil:
		return errors.New(application.Message())
	case temporal.IsTimeoutError(err):
		return errors.New("the run timed out")
	}
	return err
}
