// Package monitor watches stored predictions for spikes in a tag, for a fall in traffic, for drift, and for a broken promise of precision.
package monitor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// The most that a result lists, which keeps it small enough for a workflow's history.
const mostSpikes, mostAlerts = 500, 50

// Result is what a run found.
type Result struct {
	Name      string      `json:"name"`
	Rows      int         `json:"rows"` // from From to To
	From      time.Time   `json:"from"`
	To        time.Time   `json:"to"`     // the end of the newest row's hour
	Alerts    []Alert     `json:"alerts"` // what is wrong in the recent hours
	Spikes    []Spike     `json:"spikes"` // the newest first
	Drift     Drift       `json:"drift"`
	Precision []Precision `json:"precision,omitempty"`
	Posted    int         `json:"posted"`              // alerts that this run sent to the webhook
	Triggered string      `json:"triggered,omitempty"` // the schedule that this run triggered
	Report    string      `json:"report"`
	Notes     []string    `json:"notes,omitempty"`
	Folder    string      `json:"folder"` // where the store keeps this monitor's dashboard, and what it has told
}

// Check finds a missing table or column, an unknown time zone, or an output that cannot be written.
func Check(ctx context.Context, _ steps.Env, spec job.Monitor) error {
	if _, err := spec.Zone(); err != nil {
		return err
	}
	if spec.Out != "" {
		if err := usererr.First(destination(spec.Out, spec.Data).Check(), destination(spec.Out, spec.Checked).Check()); err != nil {
			return err
		}
	}
	table, err := openPredictions(ctx, spec)
	if err != nil {
		return err
	}
	if err := table.Close(); err != nil || spec.Checked.Path == "" {
		return err
	}
	labels, err := openChecked(ctx, spec)
	if err != nil {
		return err
	}
	return labels.Close()
}

// destination names a format only so that any file name will do.
func destination(path string, input datasets.Source) datasets.Destination {
	return datasets.Destination{Path: path, Format: "txt", Input: input}
}

// Watch reads the predictions afresh, and writes the dashboard. "Now" is the hour of the newest row.
func Watch(ctx context.Context, env steps.Env, spec job.Monitor) (Result, error) {
	t, err := readTraffic(ctx, env, spec)
	if err != nil {
		return Result{}, err
	}
	from := max(len(t.hours)-24*spec.Days, 0)
	found, added := t.findSpikes(from, spec.Spikes)
	calm := t.without(added)
	result := Result{
		Name: cmp.Or(t.name, spec.Title()), Rows: t.over(span(from, len(t.hours))).rows,
		From: t.calendar.Time(from), To: t.calendar.Time(len(t.hours)), Alerts: []Alert{}, Spikes: found,
	}
	if spec.Label != "" {
		if result.Precision, err = t.judgePromises(ctx, env, spec, from); err != nil {
			return Result{}, err
		}
	}
	result.Folder = path.Join("monitors", store.Digest([]string{result.Name, spec.Data.Path})[:12])
	silence, err := t.findSilence(ctx, env, spec, result.Folder)
	if err != nil {
		return Result{}, err
	}
	result.Alerts = append(result.Alerts, silence...)
	t.raiseAlerts(spec, calm, &result)
	result.Notes = t.notes
	result.Report, err = publish(ctx, env, spec, result.Folder, t.page(spec, calm, result).Render)
	return result, err
}

func (t *traffic) raiseAlerts(spec job.Monitor, calm *traffic, result *Result) {
	for _, p := range result.Precision {
		if p.InUse && p.Verdict == Broken {
			result.Alerts = append(result.Alerts, p.alert())
		}
	}
	result.Alerts = append(result.Alerts, t.findFall(spec)...)
	// Drift must show both with the spikes and without them, since in the first week a weekly rush looks like a spike.
	recorded, asRecorded := t.findDrift(spec)
	drift, drifts := calm.findDrift(spec)
	drift.Rows, drift.UsualRows = recorded.Rows, recorded.UsualRows
	result.Drift = drift
	for _, alert := range drifts {
		if slices.ContainsFunc(asRecorded, func(other Alert) bool { return other.Kind == alert.Kind }) {
			result.Alerts = append(result.Alerts, alert)
		}
	}
	for _, spike := range result.Spikes {
		if spike.To.After(t.calendar.Time(len(t.hours) - spec.RecentHours)) {
			result.Alerts = append(result.Alerts, spike.alert())
		}
	}
	if len(result.Spikes) > mostSpikes || len(result.Alerts) > mostAlerts {
		const note = "There are %d alerts and %d spikes; at most %d and %d are listed."
		t.notes = append(t.notes, fmt.Sprintf(note, len(result.Alerts), len(result.Spikes), mostAlerts, mostSpikes))
		result.Spikes = result.Spikes[:min(len(result.Spikes), mostSpikes)]
		result.Alerts = result.Alerts[:min(len(result.Alerts), mostAlerts)]
	}
	if !t.knowsUsualLevels() {
		t.notes = append(t.notes, "Spikes are not judged yet: that takes more than a week of predictions.")
	}
}

func (t *traffic) knowsUsualLevels() bool { return len(t.calendar.Earlier(len(t.hours)-1, 1)) > 0 }

// publish writes the dashboard to the same place in every run, so that it can be bookmarked, and returns where that is.
func publish(ctx context.Context, env steps.Env, spec job.Monitor, folder string, render func(io.Writer) error) (string, error) {
	if spec.Out != "" {
		return spec.Out, datasets.WriteFile(ctx, destination(spec.Out, spec.Data), render)
	}
	name := store.Ref(path.Join(folder, "dashboard.html"))
	return env.Store.Locate(name), env.Store.Replace(ctx, name, render)
}
