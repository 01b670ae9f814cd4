package monitor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/webhook"
	"github.com/sluiceml/sluice/models/spikes"
)

// Alert is something that people should hear of.
type Alert struct {
	Kind    job.AlertKind `json:"kind"`
	Subject string        `json:"subject,omitempty"` // the tag, or the version
	From    time.Time     `json:"from"`
	To      time.Time     `json:"to"`
	Text    string        `json:"text"`
}

// ledger holds, by kind and subject, until when an alert is known to have lasted. One that carries on from there is no news.
type ledger map[string]time.Time

func (a Alert) key() string { return string(a.Kind) + " " + a.Subject }

func (l ledger) isNews(a Alert) bool {
	until, known := l[a.key()]
	return !known || a.From.Sub(until) > spikes.Gap*time.Hour
}

func (l ledger) record(a Alert) {
	if a.To.After(l[a.key()]) {
		l[a.key()] = a.To
	}
}

// News is the alerts of one run.
type News struct {
	Name     string  `json:"name"`
	Folder   string  `json:"folder"`
	Schedule string  `json:"schedule,omitempty"` // the monitor's own, whose webhook comes before the worker's
	Alerts   []Alert `json:"alerts"`
}

// Only returns the news of some kinds.
func (n News) Only(kinds []job.AlertKind) News {
	n.Alerts = slices.DeleteFunc(slices.Clone(n.Alerts), func(a Alert) bool { return !slices.Contains(kinds, a.Kind) })
	return n
}

// openLedger loads one of a monitor's ledgers. Posting and retraining each have their own, as either can fail alone.
func (n News) openLedger(ctx context.Context, env steps.Env, name string) (ledger, store.Slot[ledger], error) {
	slot := store.Slot[ledger]{Store: env.Store, Key: path.Join(n.Folder, name+".json")}
	known, err := slot.Load(ctx)
	if known == nil {
		known = ledger{}
	}
	return known, slot, err
}

// event is what a webhook is sent.
type event struct {
	Event string `json:"event"`
	Model string `json:"model"`
	Alert
}

// Post sends the alerts that have not been sent yet, and returns their number. With no webhook, they stay unsent.
// Each is recorded as soon as it is delivered, so only a crash between the two repeats one.
func Post(ctx context.Context, env steps.Env, news News) (posted int, err error) {
	sent, slot, err := news.openLedger(ctx, env, "posted")
	if err != nil {
		return 0, err
	}
	for _, alert := range slices.Backward(news.Alerts) { // The oldest spike of a tag goes first.
		if sent.isNews(alert) {
			message := event{Event: "alert", Model: news.Name, Alert: alert}
			message.Text = webhook.Plain(fmt.Sprintf("Sluice, %s: %s", news.Name, alert.Text))
			if delivered, err := schedule.Post(ctx, env, news.Schedule, message); !delivered || err != nil {
				return posted, err
			}
			posted++
		}
		sent.record(alert)
		if err := slot.Save(ctx, sent); err != nil {
			return posted, err
		}
	}
	return posted, nil
}

// NeedsRetraining reports whether any of the alerts has not led to retraining yet.
func NeedsRetraining(ctx context.Context, env steps.Env, news News) (bool, error) {
	handled, _, err := news.openLedger(ctx, env, "retrained")
	return slices.ContainsFunc(news.Alerts, handled.isNews), err
}

// RecordRetraining notes that the alerts have led to retraining.
func RecordRetraining(ctx context.Context, env steps.Env, news News) (struct{}, error) {
	handled, slot, err := news.openLedger(ctx, env, "retrained")
	if err != nil {
		return struct{}{}, err
	}
	for _, alert := range news.Alerts {
		handled.record(alert)
	}
	return struct{}{}, slot.Save(ctx, handled)
}
