package steps

import (
	"cmp"
	"context"
	"os"
	"path"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/webhook"
)

// ScheduleWebhook holds a schedule's own webhook. Its URL is a secret, so it reaches the workers by the store, and not by Temporal.
func ScheduleWebhook(in *store.Store, schedule string) store.Slot[string] {
	return store.Slot[string]{Store: in, Key: path.Join("schedules", schedule, "webhook.json")}
}

// PostEvent posts an event to a schedule's webhook, or else to the worker's, and reports whether there is either.
// The schedule is "" in a run by hand.
func PostEvent[E any](ctx context.Context, env Env, schedule string, event E) (bool, error) {
	own, err := ScheduleWebhook(env.Store, schedule).Load(ctx)
	address := cmp.Or(own, os.Getenv(webhook.Variable)) // The worker's also serves when the store cannot be read.
	if address == "" {
		return false, err
	}
	return true, webhook.Post(ctx, address, event)
}
