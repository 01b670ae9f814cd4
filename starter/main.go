// Package starter is the command line: flags become a job, the job a workflow, and its result is printed.
package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Exit statuses.
const (
	exitDone     = 0
	exitFailed   = 1
	exitBadInput = 2
)

var errInterrupted = errors.New("interrupted; nothing is lost, and the same command carries on")

// Main runs one command line, and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	tuneCollector()
	signalled, stopListening := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	ctx, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	context.AfterFunc(signalled, func() {
		stopListening() // A second Ctrl-C ends the process at once.
		abort(errInterrupted)
	})

	a := &app{stdout: stdout, stderr: stderr, abort: abort}
	root := a.rootCommand()
	root.SetArgs(args)
	err := steps.WithoutPanic(func() error { return root.ExecuteContext(ctx) })
	if err == nil {
		return exitDone
	}
	return a.fail(a.explain(ctx, err))
}

// explain returns the error that the user should see in place of a command's, and logs the stack of a panic.
func (a *app) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if bug, panicked := errors.AsType[*steps.Bug](err); panicked && a.home != "" {
		if log, err := a.openLog(); err == nil {
			log.Error("command panicked", "cause", bug.Cause, "stack", bug.Stack)
		}
	}
	return disk.Explain(err, string(a.home))
}

// fail tells the user what went wrong, and returns the exit status that goes with it.
func (a *app) fail(err error) int {
	status := exitFailed
	if usererr.Is(err) {
		status = exitBadInput
	}
	fmt.Fprintln(a.stderr, "sluice:", err)
	if a.json {
		_ = a.printJSON(struct { // The status already says that the command failed.
			Error *usererr.Error `json:"error"`
		}{usererr.Whole(err)})
	}
	return status
}

// untilStopped waits, for a command that runs until it is told to stop. Ctrl-C is then no failure.
func untilStopped(ctx context.Context) error {
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, errInterrupted) {
		return cause
	}
	return nil
}
