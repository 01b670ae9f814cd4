package starter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
	_ "time/tzdata" // The embedded server needs zones on machines that have none.

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/runs"
	"github.com/sluiceml/sluice/internal/steps/schedule"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/internal/webhook"
)

// scheduling is the flags of schedule create.
type scheduling struct {
	id, cron, zone, since, webhook string
	every, timeout, lag            time.Duration
	paused, unchecked              bool
}

func (a *app) scheduleCreateCommand() *cobra.Command {
	var s scheduling
	var overrides overrides
	command := &cobra.Command{
		Use:   "create JOB.yaml (--cron EXPRESSION | --every TIME)",
		Short: "Run a job file on a timetable",
		Long: `Run a job on a timetable, by sluice up or by a cluster's workers. The job is
copied as it is now. Runs never overlap. A new model becomes current only if it
passes the promotion check, and none is trained while the data is unchanged.`,
		Example: `  sluice schedule create nightly.yaml --cron '0 2 * * *' --time-zone Asia/Jakarta
  sluice schedule create score.yaml --id scoring --every 15m --lag 1m`,
		Args: takes("JOB.yaml"),
		RunE: a.onJobFile(&overrides, func(ctx context.Context, k jobKind, spec job.Spec) error {
			return a.createSchedule(ctx, s, k, spec)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.cron, "cron", "", "`expression` of minute, hour, day, month and weekday, or @daily and the like")
	flags.DurationVar(&s.every, "every", 0, "`time` between runs, such as 30m or 24h")
	flags.StringVar(&s.zone, "time-zone", "UTC", "`zone` in which --cron is read, such as Europe/Berlin")
	flags.StringVar(&s.id, "id", "", "`id` of the schedule (default: the job's kind and name)")
	flags.DurationVar(&s.timeout, "timeout", 6*time.Hour, "`time` after which a run is stopped")
	flags.StringVar(&s.webhook, "webhook", "",
		"`URL` to notify of failures, timeouts and models that were not promoted (default: the worker's "+webhook.Variable+")")
	flags.StringVar(&s.since, "since", "", "`date` or time at which a query's first window starts (default: the job's, or 1970)")
	flags.DurationVar(&s.lag, "lag", 0, "`time` by which each window ends before its run, for rows that arrive late")
	flags.BoolVar(&s.paused, "paused", false, "run only when triggered, until it is resumed")
	flags.BoolVar(&s.unchecked, "no-check", false, "do not look at the data or the model, which may not exist yet")
	overrides.addFlags(flags)
	return command
}

func (a *app) createSchedule(ctx context.Context, s scheduling, k jobKind, spec job.Spec) error {
	job.Seal(spec)
	s.id = cmp.Or(s.id, spec.Kind()+"-"+spec.Title())
	plan, err := s.plan(k, spec)
	if err != nil {
		return err
	}
	// This machine may have no credentials for ClickHouse. The check looks at all rows, as the first window may be empty.
	if !s.unchecked && (readsOnlyFiles(spec) || os.Getenv(datasets.ClickHouseVariable) != "") {
		job.SetWindow(spec, nil)
		if _, err := k.examine(ctx, a, spec); err != nil {
			return err
		}
	}
	connection, err := a.connect(ctx)
	if err != nil {
		return err
	}
	timetable := runs.Timetable{Cron: s.cron, Zone: s.zone, Every: s.every}
	wanted := runs.NewSchedule{Spec: spec, Plan: plan, Timetable: timetable, Webhook: s.webhook, Paused: s.paused}
	if err := connection.CreateSchedule(ctx, wanted); err != nil {
		return err
	}
	if a.temporalAddress != "" && runs.UsesLocalFiles(spec) {
		fmt.Fprintln(a.stderr, "Note: the job names files, which every worker must find at the same paths.")
	}
	return a.showSchedule(ctx, s.id)
}

func (s scheduling) check(spec job.Spec) error {
	paths := spec.Paths()
	_, badZone := time.LoadLocation(s.zone)
	switch {
	case (s.cron == "") == (s.every == 0):
		return usererr.New("a schedule needs either --cron or --every").Then("try --cron '0 2 * * *' for every night at two")
	case s.cron == "" && s.every < time.Second, s.timeout < time.Second, s.lag < 0:
		return usererr.New("--every and --timeout must be 1s or more, and --lag 0s or more")
	case badZone != nil || s.zone == "Local":
		return usererr.New("%q is not a time zone", s.zone).Then("name one such as UTC or Europe/Berlin")
	case usesStandardStreams(paths):
		return usererr.New("a scheduled job has no standard input or output").Then("name a file or a ClickHouse table in place of -")
	case s.webhook != "" && webhook.Check(s.webhook) != nil:
		return webhook.Check(s.webhook)
	case store.CheckName(s.id) != nil:
		return usererr.New("%q cannot be a schedule's id", s.id).Then("give --id letters, digits, '.', '_' and '-'")
	}
	return nil
}

func (s scheduling) plan(k jobKind, spec job.Spec) (plan schedule.Plan, err error) {
	if err := s.check(spec); err != nil {
		return plan, err
	}
	plan = schedule.Plan{ID: s.id, Workflow: k.workflowName(), Timeout: s.timeout, Lag: s.lag}
	var queries []string
	for _, table := range spec.Paths().Tables {
		if table.UsesWindow() {
			if queries = append(queries, table.Path); table.Window != nil {
				plan.Since = table.Window.Start.UTC()
			}
		}
	}
	if len(queries) > 0 {
		plan.Queries = store.Digest(queries)
	} else if s.since != "" || s.lag != 0 {
		return plan, usererr.New("--since and --lag set a query's window, and the job has no query that uses one").
			Then("put {window_start:DateTime} and {window_end:DateTime} into a clickhouse: query")
	}
	if s.since != "" {
		if plan.Since, err = s.parseSince(); err != nil {
			return plan, err
		}
	}
	plan.Job, err = json.Marshal(spec)
	return plan, err
}

func (s scheduling) parseSince() (time.Time, error) {
	zone, err := time.LoadLocation(s.zone)
	if err != nil {
		return time.Time{}, err
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if since, err := time.ParseInLocation(layout, s.since, zone); err == nil {
			return since.UTC(), nil
		}
	}
	return time.Time{}, usererr.New("--since %q is not a date or a time", s.since).Then("write it as 2026-01-31 or 2026-01-31T02:00:00Z")
}

func usesStandardStreams(paths job.Paths) bool {
	isStdout := func(out *string) bool { return *out == "-" }
	return slices.ContainsFunc(paths.Tables, (*datasets.Source).IsStdin) || slices.ContainsFunc(paths.Outputs, isStdout)
}
