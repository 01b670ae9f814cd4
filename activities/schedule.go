package activities

import (
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/usererr"
)

// The steps around each run of a schedule.
var (
	OpenWindow    = define("OpenWindow", Anywhere, schedule.OpenWindow)
	CloseWindow   = define("CloseWindow", Anywhere, schedule.CloseWindow)
	NotifyWebhook = define("NotifyWebhook", Anywhere, schedule.Notify)
)

// TriggerSchedule starts a run of the schedule with the given id, unless one is open. It does not wait for the run.
var TriggerSchedule = define("TriggerSchedule", Anywhere, func(ctx context.Context, _ steps.Env, id string) (struct{}, error) {
	err := activity.GetClient(ctx).ScheduleClient().GetHandle(ctx, id).Trigger(ctx, client.ScheduleTriggerOptions{})
	return struct{}{}, ExplainSchedule(id, err)
})

// ExplainSchedule turns Temporal's answer about a schedule that does not exist into a message.
func ExplainSchedule(id string, err error) error {
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		return usererr.New("there is no schedule %q", id).Then("see the ids with: sluice schedule list")
	}
	return err
}
