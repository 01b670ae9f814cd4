package activities

import (
	"context"
	"errors"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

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

// ScheduleMemo marks a schedule as Sluice's: a namespace may hold others.
type ScheduleMemo struct {
	Kind  string `json:"kind"`
	Model string `json:"model,omitempty"` // the name under which its job registers versions
}

// ScheduleMemoKey is the field of a schedule's memo that holds a ScheduleMemo.
const ScheduleMemoKey = "sluice"

// ReadScheduleMemo reports whether a schedule is Sluice's, and what it is about.
func ReadScheduleMemo(memo *commonpb.Memo) (about ScheduleMemo, ours bool) {
	payload := memo.GetFields()[ScheduleMemoKey]
	ours = payload != nil && converter.GetDefaultDataConverter().FromPayload(payload, &about) == nil
	return about, ours
}

// ScheduledModel is steps.Env's function of that name, given a client.
func ScheduledModel(ctx context.Context, temporal client.Client, id string) (string, error) {
	described, err := temporal.ScheduleClient().GetHandle(ctx, id).Describe(ctx)
	if err != nil {
		return "", IgnoreNotFound(err)
	}
	about, _ := ReadScheduleMemo(described.Memo)
	return about.Model, nil
}
