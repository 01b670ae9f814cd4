package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/spikes"
)

// mostVersions is how many of the newest versions are judged.
const mostVersions = 5

// Verdict is what spot checks say of a promise.
type Verdict string

// The verdicts.
const (
	Holds     Verdict = "holds"
	Broken    Verdict = "broken"
	Undecided Verdict = "undecided" // the range includes the promise
)

// Precision is how often one version's automatic rows were right, by people's labels on its newest spot checks.
type Precision struct {
	Model      string    `json:"model"`
	Newest     bool      `json:"newest"` // whether it made the newest spot check; only that version raises an alert
	Promise    float64   `json:"promise"`
	Checked    int       `json:"checked"`
	Right      int       `json:"right"`
	Unlabelled int       `json:"unlabelled"` // spot checks of the same time that still wait for a person
	Low        float64   `json:"low"`
	High       float64   `json:"high"`
	Verdict    Verdict   `json:"verdict"`
	From       time.Time `json:"from"`
	To         time.Time `json:"to"`
}

// Share returns the observed precision.
func (p Precision) Share() float64 { return float64(p.Right) / float64(p.Checked) }

// judgePromises returns the versions that have labelled spot checks from an hour on, the most recently used first.
func (t *traffic) judgePromises(ctx context.Context, env steps.Env, spec job.Monitor, from int) ([]Precision, error) {
	first, end := t.calendar.Time(from), t.calendar.Time(len(t.hours))
	checks := slices.DeleteFunc(t.checks, func(c spotCheck) bool { return c.time.Before(first) || c.time.After(end) })
	if spec.Checked.Path != "" {
		notes, err := joinLabels(ctx, spec, checks)
		if t.notes = append(t.notes, notes...); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(checks, func(a, b spotCheck) int { return cmp.Or(b.time.Compare(a.time), cmp.Compare(a.id, b.id)) })
	var versions []string
	for _, check := range checks {
		if len(versions) < mostVersions && !slices.Contains(versions, check.version) {
			versions = append(versions, check.version)
		}
	}
	var judged []Precision
	for i, version := range versions {
		promise, labels, err := promiseOf(ctx, env, spec, version)
		if usererr.Is(err) { // Spikes and drift are still worth telling.
			t.notes = append(t.notes, fmt.Sprintf("The precision of %q is not judged, as that version is not in the store; give its promise with --precision.", version))
			continue
		} else if err != nil {
			return nil, err
		}
		blank := Precision{Model: version, Promise: promise, Newest: i == 0}
		p := judge(checks, blank, labels, spec.CheckedRows)
		// A sudden fall would take long to show among the many good checks before it.
		if latest := judge(checks, blank, labels, spec.CheckedRows/5); latest.Verdict == Broken && p.Verdict != Broken {
			p = latest
		}
		if p.Checked > 0 {
			judged = append(judged, p)
		}
	}
	if !slices.ContainsFunc(checks, func(c spotCheck) bool { return strings.TrimSpace(c.label) != "" }) {
		t.notes = append(t.notes, fmt.Sprintf("None of the %d spot checks has a label yet, so precision is not judged.", len(checks)))
	}
	return judged, nil
}

// promiseOf returns a version's promise, and how its training table spelled labels.
func promiseOf(ctx context.Context, env steps.Env, spec job.Monitor, version string) (float64, classifier.Labels, error) {
	var model predict.Model
	err := error(usererr.New("not a version"))
	if !job.IsModelFile(version) { // A table's cell must not name a file to open.
		model, err = predict.Open(ctx, env, version)
	}
	switch {
	case err == nil:
		return cmp.Or(spec.Precision, model.Model.Promised()), model.Model.Labels, nil
	case usererr.Is(err) && spec.Precision > 0:
		return spec.Precision, classifier.Labels{MultiLabel: true}, nil
	default:
		return 0, classifier.Labels{}, err
	}
}

// judge fills in p from the newest checks of its version. A row that was logged twice counts once.
func judge(newestFirst []spotCheck, p Precision, labels classifier.Labels, most int) Precision {
	clean, counted := labels.Cleaner(), map[string]bool{}
	for _, check := range newestFirst {
		if check.version != p.Model || p.Checked == most || counted[check.id] {
			continue
		}
		counted[check.id] = check.id != ""
		if strings.TrimSpace(check.label) == "" {
			p.Unlabelled++
			continue
		}
		truth := []string{check.label}
		if labels.MultiLabel {
			truth = datasets.SplitList(check.label, labels.Separator)
		}
		// The column predicted was split at each "|", even where that is part of a label.
		truth = datasets.SplitList(strings.Join(clean(truth), "|"), "")
		if p.Checked++; slices.Equal(folded(truth), folded(check.predicted)) {
			p.Right++
		}
		p.From, p.To = check.time, cmp.Or(p.To, check.time)
	}
	p.Low, p.High = spikes.ShareRange(p.Right, p.Checked)
	switch p.Verdict = Undecided; {
	case p.High < p.Promise:
		p.Verdict = Broken
	case p.Low >= p.Promise:
		p.Verdict = Holds
	}
	return p
}

func folded(labels []string) []string {
	set := steps.Pluck(labels, classifier.Fold)
	slices.Sort(set)
	return set
}

func (p Precision) alert() Alert {
	return Alert{Kind: job.Precision, Subject: p.Model, From: p.From, To: p.To, Text: fmt.Sprintf(
		"The promise of %s precision no longer holds: of the last %d spot checks of %s, %d were right (%s).",
		report.AtLeast(p.Promise), p.Checked, cmp.Or(p.Model, "the model"), p.Right, report.Percent(p.Share()))}
}
