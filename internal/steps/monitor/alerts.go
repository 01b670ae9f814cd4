package monitor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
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

// alertLog holds, by kind and subject, the time until which an alert is known to have lasted. An alert that continues from that
// time is not new.
type alertLog map[string]time.Time

func (a Alert) key() string { return string(a.Kind) + " " + a.Subject }

func (l alertLog) isNew(a Alert) bool {
	until, known := l[a.key()]
	return !known || a.From.Sub(until) > spikes.Gap*time.Hour
}

func (l alertLog) record(a Alert) {
	if a.To.After(l[a.key()]) {
		l[a.key()] = a.To
	}
}

// Notification is the alerts of one run, and what is needed to send them.
type Notification struct {
	Name     string  `json:"name"`
	Folder   string  `json:"folder"`
	Schedule string  `json:"schedule,omitempty"` // the monitor's own, whose webhook comes before the worker's
	Alerts   []Alert `json:"alerts"`
}

// Only keeps the alerts of some kinds.
func (n Notification) Only(kinds []job.AlertKind) Notification {
	n.Alerts = slices.DeleteFunc(slices.Clone(n.Alerts), func(a Alert) bool { return !slices.Contains(kinds, a.Kind) })
	return n
}

// openAlertLog loads one of a monitor's alert logs. Posting and retraining each have their own, as either can fail alone.
func (n Notification) openAlertLog(ctx context.Context, env steps.Env, name string) (alertLog, store.Slot[alertLog], error) {
	slot := store.Slot[alertLog]{Store: env.Store, Key: path.Join(n.Folder, name+".json")}
	known, err := slot.Load(ctx)
	if known == nil {
		known = alertLog{}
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
func Post(ctx context.Context, env steps.Env, notification Notification) (posted int, err error) {
	sent, slot, err := notification.openAlertLog(ctx, env, "posted")
	if err != nil {
		return 0, err
	}
	for _, alert := range slices.Backward(notification.Alerts) { // The oldest spike of a tag goes first.
		if sent.isNew(alert) {
			message := event{Event: "alert", Model: notification.Name, Alert: alert}
			message.Text = webhook.EscapeMarkup(fmt.Sprintf("Sluice, %s: %s", notification.Name, alert.Text))
			if delivered, err := steps.PostEvent(ctx, env, notification.Schedule, message); !delivered || err != nil {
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
func NeedsRetraining(ctx context.Context, env steps.Env, notification Notification) (bool, error) {
	handled, _, err := notification.openAlertLog(ctx, env, "retrained")
	return slices.ContainsFunc(notification.Alerts, handled.isNew), err
}

// RecordRetraining notes that the alerts have led to retraining.
func RecordRetraining(ctx context.Context, env steps.Env, notification Notification) (struct{}, error) {
	handled, slot, err := notification.openAlertLog(ctx, env, "retrained")
	if err != nil {
		return struct{}{}, err
	}
	for _, alert := range notification.Alerts {
		handled.record(alert)
	}
	return struct{}{}, slot.Save(ctx, handled)
}
