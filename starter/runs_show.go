package starter

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/converter"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/worker"
)

type shownRun struct {
	listedRun
	Steps   []finishedStep       `json:"steps"`
	Pending []worker.PendingStep `json:"pending,omitempty"`
	Result  json.RawMessage      `json:"result,omitempty"`
	Error   string               `json:"error,omitempty"`
}

type finishedStep struct {
	Step    string  `json:"step"`
	Seconds float64 `json:"seconds"` // from being scheduled to being done
}

func (a *app) runsShowCommand() *cobra.Command {
	var wantHistory bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a run's steps, and its result or error",
		Example: "  sluice runs show train-routing-3fa2c1d94b",
		Args:    takes("ID"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			temporal, err := a.connect(ctx)
			if err != nil {
				return err
			}
			run, err := temporal.findRun(ctx, args[0], "")
			if err != nil {
				return err
			}
			history, err := temporal.history(ctx, run)
			if err != nil {
				return err
			}
			if wantHistory {
				return a.printHistory(history)
			}
			shown := shownRun{listedRun: run, Steps: finishedSteps(history)}
			if run.Status == statusRunning {
				if shown.Pending, err = worker.PendingSteps(ctx, temporal, run.ID); err != nil {
					return err
				}
			} else if err := temporal.GetWorkflow(ctx, run.ID, run.RunID).Get(ctx, &shown.Result); err != nil {
				shown.Error = activities.Unwrap(err).Error()
			}
			return show(a, shown, printRun)
		},
	}
	command.Flags().BoolVar(&wantHistory, "history", false, "print the run's whole Temporal history, as JSON")
	return command
}

func (c *connection) history(ctx context.Context, run listedRun) (*historypb.History, error) {
	history := &historypb.History{}
	for events := c.GetWorkflowHistory(ctx, run.ID, run.RunID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return nil, err
		}
		history.Events = append(history.Events, event)
	}
	return history, nil
}

func (a *app) printHistory(history *historypb.History) error {
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(history)
	if err != nil {
		return err
	}
	return a.printJSON(json.RawMessage(text))
}

func finishedSteps(history *historypb.History) []finishedStep {
	steps := []finishedStep{}
	for _, event := range history.GetEvents() {
		openingID := max(event.GetActivityTaskCompletedEventAttributes().GetScheduledEventId(),
			event.GetChildWorkflowExecutionCompletedEventAttributes().GetInitiatedEventId())
		if openingID == 0 {
			continue
		}
		opening := history.GetEvents()[openingID-1]
		took := event.GetEventTime().AsTime().Sub(opening.GetEventTime().AsTime())
		step := finishedStep{Seconds: took.Round(time.Millisecond).Seconds()}
		if converter.GetDefaultDataConverter().FromPayload(opening.GetUserMetadata().GetSummary(), &step.Step) == nil {
			steps = append(steps, step)
		}
	}
	return steps
}

func printRun(w io.Writer, run shownRun) {
	fmt.Fprintf(w, "%s is %s; it started at %s.\n\n", run.ID, run.Status, localTime(run.Started))
	var rows [][]string
	for _, step := range run.Steps {
		rows = append(rows, []string{step.Step, fmt.Sprintf("done in %.1fs", step.Seconds)})
	}
	for _, step := range run.Pending {
		state := "waiting"
		if step.Started {
			state = describeStatus(step.Beat.Status)
		}
		if step.Failure != "" {
			state += fmt.Sprintf(" (attempt %d; before: %s)", step.Attempt, step.Failure)
		}
		rows = append(rows, []string{step.Beat.Step, state})
	}
	printTable(w, []string{"STEP", "STATE"}, rows)
	if run.Error != "" {
		fmt.Fprintf(w, "\nError: %s\n", run.Error)
	} else if len(run.Result) > 0 {
		fmt.Fprintln(w, "\nIts result is in the output of --json.")
	}
}
