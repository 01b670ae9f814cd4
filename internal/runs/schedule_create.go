package runs

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/worker"
	"github.com/sluiceml/sluice/workflows"
)

// NewSchedule is a schedule to create.
type NewSchedule struct {
	Spec      job.Spec
	Plan      schedule.Plan // with the same job in it
	Timetable Timetable
	Webhook   string // may be empty
	Paused    bool
}

// CreateSchedule returns once the next command can list the schedule.
func (c *Client) CreateSchedule(ctx context.Context, s NewSchedule) error {
	const largestJob = activities.LargePayload / 2 // A schedule must hold its job itself, or a clean-up would remove it.
	id := s.Plan.ID
	if len(s.Plan.Job) > largestJob {
		return usererr.New("the job has %d bytes, and a schedule holds up to %d", len(s.Plan.Job), largestJob).Then("shorten its lists")
	}
	about := activities.ScheduleMemo{Kind: s.Spec.Kind()}
	if _, makesVersions := s.Spec.(job.Releaser); makesVersions {
		about.Model = s.Spec.Title()
	}
	handle, err := c.Temporal.ScheduleClient().Create(ctx, s.options(about))
	if invalid, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused {
		return usererr.New("the timetable is not valid: %s", invalid.Message).
			Then("write --cron as minute hour day month weekday, such as '0 2 * * *'")
	} else if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return usererr.New("there is a schedule %q already", id).Then("give this one another --id, or first: sluice schedule delete %s", id)
	} else if err != nil {
		return err
	}
	if err := c.activate(ctx, handle, s, about); err != nil {
		return errors.Join(err, handle.Delete(context.WithoutCancel(ctx)))
	}
	c.awaitListing(ctx, id)
	return nil
}

// activate stores a new schedule's webhook and guard, and only then lets it fire.
func (c *Client) activate(ctx context.Context, handle client.ScheduleHandle, s NewSchedule, about activities.ScheduleMemo) error {
	err := steps.ScheduleWebhook(c.config.Store, s.Plan.ID).Save(ctx, s.Webhook)
	if err == nil && about.Model != "" {
		err = c.config.Store.AddGuard(ctx, about.Model, store.BySchedule(s.Plan.ID))
	}
	if err == nil && !s.Paused {
		err = handle.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "created by sluice"})
	}
	return err
}

// awaitListing waits a little for the server's list, which lags.
func (c *Client) awaitListing(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for ids, err := c.scheduleIDs(ctx); err == nil && !slices.Contains(ids, id) && pause(ctx, 100*time.Millisecond); {
		ids, err = c.scheduleIDs(ctx)
	}
}

func (s NewSchedule) options(about activities.ScheduleMemo) client.ScheduleOptions {
	// After the job's own timeout there must be time left to report it, even if the workers were away.
	const timeToReport = 24 * time.Hour
	id, runID := s.Plan.ID, s.Spec.Kind()+"-"+s.Spec.Title()
	if id != runID {
		runID += "-" + id
	}
	return client.ScheduleOptions{
		ID: id, Spec: s.Timetable.spec(), Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, Paused: true,
		Memo: map[string]any{activities.ScheduleMemoKey: about},
		Action: &client.ScheduleWorkflowAction{
			ID: runID, Workflow: workflows.Scheduled, Args: []any{s.Plan}, TaskQueue: worker.SharedQueue, StaticSummary: "schedule " + id,
			WorkflowExecutionTimeout: s.Plan.Timeout + timeToReport, WorkflowTaskTimeout: workflows.TaskTimeout,
		},
	}
}
