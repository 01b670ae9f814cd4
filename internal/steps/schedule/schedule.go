// Package schedule holds the steps around each run of a schedule: its window of time, and the notification of how it ended.
package schedule

import (
	"context"
	"encoding/json"
	"path"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/webhook"
)

// Plan is what a schedule does each time that it fires.
type Plan struct {
	ID       string          `json:"id"`
	Workflow string          `json:"workflow"` // the job's
	Job      json.RawMessage `json:"job"`
	Timeout  time.Duration   `json:"timeout"`
	// Queries digests the job's queries that use a window; it is empty if there are none.
	Queries string        `json:"queries,omitempty"`
	Since   time.Time     `json:"since,omitzero"` // where the first window starts
	Lag     time.Duration `json:"lag,omitempty"`  // how long before its run a window ends
}

// Cursor names where the last successful window ended. It outlives its schedule, so that one which is made again
// with the same queries carries on.
type Cursor struct {
	Schedule string    `json:"schedule"`
	Queries  string    `json:"queries"`
	Since    time.Time `json:"since,omitzero"`
}

// Cursor returns the plan's cursor.
func (p Plan) Cursor() Cursor { return Cursor{Schedule: p.ID, Queries: p.Queries, Since: p.Since} }

func (c Cursor) slot(in *store.Store) store.Slot[time.Time] {
	return store.Slot[time.Time]{Store: in, Key: path.Join("schedules", c.Schedule, "window-"+store.Digest(c)+".json")}
}

// WindowInput names a cursor and the end of a run's window.
type WindowInput struct {
	Cursor Cursor    `json:"cursor"`
	End    time.Time `json:"end"`
}

// OpenWindow returns the window from where the last successful one ended, so that missed and failed runs are caught up.
func OpenWindow(ctx context.Context, env steps.Env, in WindowInput) (datasets.Window, error) {
	window := datasets.Window{Start: in.Cursor.Since, End: in.End.UTC().Truncate(time.Second)}
	last, err := in.Cursor.slot(env.Store).Load(ctx)
	if !last.IsZero() {
		window.Start = last
	}
	if window.End.Before(window.Start) {
		window.End = window.Start
	}
	return window, err
}

// CloseWindow records that a window's run succeeded.
func CloseWindow(ctx context.Context, env steps.Env, in WindowInput) (struct{}, error) {
	return struct{}{}, in.Cursor.slot(env.Store).Save(ctx, in.End)
}

// EventKind is the reason why a run needs a person's attention.
type EventKind string

// The kinds of event.
const (
	Failed   EventKind = "failed"
	TimedOut EventKind = "timed_out"
	Kept     EventKind = "kept"
)

// Event is what a webhook is sent.
type Event struct {
	Event    EventKind `json:"event"`
	Schedule string    `json:"schedule"`
	Run      string    `json:"run"` // a receiver can tell by it if an event comes twice
	Text     string    `json:"text"`
	Model    string    `json:"model,omitempty"`
	Current  string    `json:"current,omitempty"`
	Reasons  []string  `json:"reasons,omitempty"`
}

// Notify posts an event to its schedule's webhook, or else to the worker's. It reports whether there is either.
func Notify(ctx context.Context, env steps.Env, event Event) (bool, error) {
	event.Text = webhook.EscapeMarkup(event.Text) // A reason may quote a label.
	return steps.PostEvent(ctx, env, event.Schedule, event)
}
