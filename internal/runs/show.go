package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/converter"

	"github.com/sluiceml/sluice/activities"
)

// Details is a run with its steps, and its result or error if it has ended.
type Details struct {
	Run
	Steps   []FinishedStep  `json:"steps"`
	Pending []PendingStep   `json:"pending,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   string          `json:"error,omitempty"`
}

// FinishedStep is an activity or a child workflow that has completed.
type FinishedStep struct {
	Step    string  `json:"step"`
	Seconds float64 `json:"seconds"` // from being scheduled to being done
}

// Show returns the details of a run.
func (c *Client) Show(ctx context.Context, run Run) (Details, error) {
	history, err := c.history(ctx, run)
	if err != nil {
		return Details{}, err
	}
	details := Details{Run: run, Steps: finishedSteps(history)}
	if run.IsOpen() {
		details.Pending, err = c.pendingSteps(ctx, run.ID)
		nameQueued(details.Pending, run, history)
	} else if failure := c.Temporal.GetWorkflow(ctx, run.ID, run.RunID).Get(ctx, &details.Result); failure != nil {
		details.Error = activities.Unwrap(failure).Error()
	}
	return details, err
}

// History returns a run's whole history, in the JSON that Temporal's replayer reads.
func (c *Client) History(ctx context.Context, run Run) (json.RawMessage, error) {
	history, err := c.history(ctx, run)
	if err != nil {
		return nil, err
	}
	return temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
}

func (c *Client) history(ctx context.Context, run Run) (*historypb.History, error) {
	history := &historypb.History{}
	events := c.Temporal.GetWorkflowHistory(ctx, run.ID, run.RunID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		if err != nil {
			return nil, err
		}
		history.Events = append(history.Events, event)
	}
	return history, nil
}

func finishedSteps(history *historypb.History) []FinishedStep {
	steps := []FinishedStep{}
	for _, event := range history.GetEvents() {
		openingID := max(event.GetActivityTaskCompletedEventAttributes().GetScheduledEventId(),
			event.GetChildWorkflowExecutionCompletedEventAttributes().GetInitiatedEventId())
		if openingID == 0 {
			continue
		}
		opening := history.GetEvents()[openingID-1]
		took := event.GetEventTime().AsTime().Sub(opening.GetEventTime().AsTime())
		if summary := summaryOf(opening); summary != "" {
			steps = append(steps, FinishedStep{Step: summary, Seconds: took.Round(time.Millisecond).Seconds()})
		}
	}
	return steps
}

// nameQueued gives a run's own pending steps their summaries, which those that are queued have sent in no heartbeat.
func nameQueued(pending []PendingStep, run Run, history *historypb.History) {
	summaries := map[string]string{}
	for _, event := range history.GetEvents() {
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			summaries[scheduled.GetActivityId()] = summaryOf(event)
		}
	}
	for i, step := range pending {
		if step.Run == run.RunID {
			pending[i].Heartbeat.Step = cmp.Or(summaries[step.Activity], step.Heartbeat.Step)
		}
	}
}

func summaryOf(event *historypb.HistoryEvent) (summary string) {
	_ = converter.GetDefaultDataConverter().FromPayload(event.GetUserMetadata().GetSummary(), &summary) // Without one it stays empty.
	return summary
}
