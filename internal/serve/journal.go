package serve

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	flushEvery = 30 * time.Second
	// flushBytes of waiting entries are written without waiting for the clock. Past mostJournalBytes, new ones are dropped.
	flushBytes, mostJournalBytes = 4 << 20, 64 << 20
	// entryBytes is about the memory of an entry, without its id.
	entryBytes = 160
)

// entry is one logged prediction. It holds nothing of the row but its id.
type entry struct {
	time      time.Time
	id, model string
	decision
}

// journal keeps predictions for the monitor. Requests never wait for it, and never fail because of it.
type journal struct {
	path    string // a folder, or clickhouse:TABLE
	dropped prometheus.Counter
	full    chan struct{}

	mutex   sync.Mutex
	waiting []entry
	bytes   int // of waiting, and of what is being written
}

// openJournal fails at once if nothing could be written to path.
func openJournal(ctx context.Context, path string, dropped prometheus.Counter) (*journal, error) {
	j := &journal{path: path, dropped: dropped, full: make(chan struct{}, 1)}
	destination, err := j.destination()
	if err != nil {
		return nil, err
	}
	trial, err := datasets.Create(ctx, destination)
	if err != nil {
		return nil, err
	}
	defer trial.Abort()
	return j, trial.Write(columnsOf(nil)...)
}

// destination is the table, or a new part in the folder: whole parts can be read while the server goes on writing.
func (j *journal) destination() (datasets.Destination, error) {
	if table := (datasets.Destination{Path: j.path, Append: true}); table.IsClickHouse() {
		return table, nil
	}
	now := time.Now().UTC()
	folder := filepath.Join(j.path, now.Format(time.DateOnly))
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return datasets.Destination{}, usererr.New("the log cannot be written: %v", err).Then("give --log a folder, or clickhouse:TABLE")
	}
	return datasets.Destination{Path: filepath.Join(folder, fmt.Sprintf("%s-%.8s.jsonl", now.Format("150405"), rand.Text()))}, nil
}

func (j *journal) add(v *version, chunk scoredChunk, now time.Time) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.bytes > mostJournalBytes {
		j.dropped.Add(float64(len(chunk.decisions)))
		return
	}
	before := j.bytes
	for i, decided := range chunk.decisions {
		id := v.idOf(chunk.rows[i])
		j.waiting, j.bytes = append(j.waiting, entry{now, id, v.Model, decided}), j.bytes+entryBytes+len(id)
	}
	if j.bytes/flushBytes > before/flushBytes {
		select {
		case j.full <- struct{}{}:
		default:
		}
	}
}

// keep writes until stop is closed, and then once more. What could not be written waits for the next time.
func (j *journal) keep(stop <-chan struct{}, complain func(error)) error {
	for ticks := time.Tick(flushEvery); ; {
		select {
		case <-stop:
			return j.flush()
		case <-ticks:
		case <-j.full:
		}
		if err := j.flush(); err != nil {
			complain(err)
		}
	}
}

func (j *journal) flush() error {
	j.mutex.Lock()
	entries, size := j.waiting, j.bytes // add only appends, so these stay as they are.
	j.mutex.Unlock()
	if len(entries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushEvery)
	defer cancel()
	destination, err := j.destination()
	if err == nil {
		err = datasets.WriteTable(ctx, destination, columnsOf(entries)...)
	}
	if err != nil {
		return fmt.Errorf("logging %d predictions: %w", len(entries), err)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.waiting, j.bytes = slices.Clone(j.waiting[len(entries):]), j.bytes-size
	return nil
}

func columnsOf(entries []entry) []datasets.Values {
	return []datasets.Values{
		datasets.Time("time", steps.Pluck(entries, func(e entry) time.Time { return e.time })),
		datasets.Text("id", steps.Pluck(entries, func(e entry) string { return e.id })),
		datasets.Text("model", steps.Pluck(entries, func(e entry) string { return e.model })),
		datasets.Text("predicted", steps.Pluck(entries, func(e entry) string { return strings.Join(e.labels, "|") })),
		datasets.Number("confidence", steps.Pluck(entries, func(e entry) float64 { return e.confidence })),
		datasets.Text("decision", steps.Pluck(entries, func(e entry) string { return e.decision.decision })),
		datasets.Bool("spot_check", steps.Pluck(entries, func(e entry) bool { return e.spotCheck })),
	}
}
