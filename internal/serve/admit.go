package serve

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// The requests in hand may have bytesInHand of body between them, which they take in blocks as it arrives.
// That bounds both memory and the wait for a core: 8 of the largest requests, or 1,024 small ones.
const bytesInHand, blockBytes = 32 << 20, 32 << 10

// An upload that has spent stallTime on one block loses its room to a request that needs it.
const stallTime = time.Second

// admission shares the room for bodies between requests.
type admission struct {
	room    *semaphore.Weighted
	mutex   sync.Mutex
	waiting map[*http.ResponseController]time.Time // since when each upload has waited for its client's next block
}

func newAdmission() *admission {
	return &admission{room: semaphore.NewWeighted(bytesInHand), waiting: map[*http.ResponseController]time.Time{}}
}

// admit reads a body if there is room for it. The caller gives back the room that was taken, whatever the error.
func (a *admission) admit(w http.ResponseWriter, r *http.Request) (body []byte, taken int64, err error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge,
		"the body is larger than %d MiB; send the rows in several requests", MaxBodyBytes>>20)
	if r.ContentLength > MaxBodyBytes {
		return nil, 0, tooLarge
	}
	var buffer bytes.Buffer
	source, upload := http.MaxBytesReader(w, r.Body, MaxBodyBytes), http.NewResponseController(w)
	for err == nil {
		if !a.takeBlock(r.Context()) {
			return nil, taken, refuse(http.StatusTooManyRequests, "the server has too many requests in hand; try again in a moment")
		}
		taken += blockBytes
		// The byte beyond the room shows whether the body goes on.
		err = a.read(upload, &buffer, source, taken+1-int64(buffer.Len()))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, taken, tooLarge
	}
	switch {
	case errors.Is(err, io.EOF):
		return buffer.Bytes(), taken, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, taken, refuse(http.StatusRequestTimeout,
			"the request did not arrive within %s, or stalled while the server was full", MaxTime)
	default:
		return nil, taken, refuse(http.StatusBadRequest, "the body was cut short")
	}
}

func (a *admission) read(upload *http.ResponseController, into io.Writer, from io.Reader, count int64) error {
	a.mutex.Lock()
	a.waiting[upload] = time.Now()
	a.mutex.Unlock()
	_, err := io.CopyN(into, from, count)
	a.mutex.Lock()
	delete(a.waiting, upload)
	a.mutex.Unlock()
	return err
}

func (a *admission) takeBlock(ctx context.Context) bool {
	if a.room.TryAcquire(blockBytes) {
		return true
	}
	if !a.cutOffStalled() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, stallTime)
	defer cancel()
	return a.room.Acquire(ctx, blockBytes) == nil
}

// cutOffStalled ends the uploads that have stalled, and reports whether there were any.
func (a *admission) cutOffStalled() (found bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for upload, since := range a.waiting {
		if time.Since(since) >= stallTime && upload.SetReadDeadline(time.Now()) == nil {
			found = true
		}
	}
	return found
}
