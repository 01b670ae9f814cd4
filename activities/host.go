package activities

import (
	"bytes"
	"context"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	// The next checkpoint is due checkpointInterval after the last one was stored. If checkpointCostRatio times the last one's
	// pause is longer, that applies instead, so that large models spend a small share of their time on checkpoints.
	checkpointInterval  = 3 * time.Second
	checkpointCostRatio = 50
)

// host is the fitting.Host of one attempt.
type host struct {
	ctx    context.Context
	runner *Runner
	slot   store.Checkpoint

	restored *bundle.Bundle
	used     bool         // whether the slot may hold anything
	due      atomic.Int64 // Unix nanoseconds
	encoded  bytes.Buffer
	saving   sync.WaitGroup
	saveErr  error

	mutex  sync.Mutex
	latest Heartbeat
}

func newHost(ctx context.Context, runner *Runner, slot store.Checkpoint, beat Heartbeat) *host {
	h := &host{ctx: ctx, runner: runner, slot: slot, latest: beat}
	h.due.Store(time.Now().Add(checkpointInterval).UnixNano())
	return h
}

func (h *host) Threads() int { return max(h.runner.Threads/max(int(h.runner.busy.Load()), 1), 1) }

func (h *host) Report(status fitting.Status) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.latest.Status = status
}

func (h *host) beat() Heartbeat {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.latest
}

func (h *host) restore(attempt int32) (err error) {
	if attempt > 1 {
		h.used = true
		h.restored, err = h.slot.Load(h.ctx)
	}
	return err
}

func (h *host) Restore() *bundle.Bundle { return h.restored }

func (h *host) CheckpointDue() bool { return time.Now().UnixNano() >= h.due.Load() }

// Checkpoint copies the state and stores it in the background, so the step does not wait for the disk.
// A failure to store it is returned by the next call.
func (h *host) Checkpoint(state *bundle.Bundle) error {
	if h.saving.Wait(); h.saveErr != nil {
		return h.saveErr
	}
	start := time.Now()
	h.restored, h.used = nil, true
	h.encoded.Reset()
	h.encoded.Grow(state.Size())
	if err := state.Write(&h.encoded); err != nil {
		return err
	}
	pause := max(checkpointInterval, checkpointCostRatio*time.Since(start))
	h.due.Store(math.MaxInt64)
	h.saving.Go(func() {
		h.saveErr = h.slot.Save(h.ctx, func(w io.Writer) error {
			_, err := w.Write(h.encoded.Bytes())
			return err
		})
		h.due.Store(time.Now().Add(pause).UnixNano())
	})
	return nil
}

func (h *host) finish(succeeded bool) {
	h.saving.Wait()
	if succeeded && h.used {
		_ = h.slot.Clear(h.ctx) // One left behind only takes space, until the next clean-up.
	}
}
