package hub

import (
	"context"
	"errors"
	"io"
	"time"
)

var errStalled = errors.New("the connection stalled")

// watchdog cancels a request whose server stays silent. net/http then fails with the cause, errStalled.
// A limit on the whole request would also end a slow download that is getting on.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func newWatchdog(ctx context.Context, patience time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	return &watchdog{ctx: ctx, cancel: cancel, timer: time.AfterFunc(patience, func() { cancel(errStalled) }), patience: patience}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// body watches each read of a response. Closing it stops the watchdog.
func (w *watchdog) body(body io.ReadCloser) io.ReadCloser { return watchedBody{body, w} }

type watchedBody struct {
	body  io.ReadCloser
	watch *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.patience)
	defer b.watch.timer.Stop() // A slow disk is not the server's silence.
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.watch.stop()
	return b.body.Close()
}
