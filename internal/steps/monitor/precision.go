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
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/spikes"
)

// mostVersions is how many of the newest versions are judged, beside those in use.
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
	Newest     bool      `json:"newest"` // whether it made the newest spot check
	InUse      bool      `json:"in_use"` // only such a version raises an alert
	Promise    float64   `json:"promise"`
	Checked    int       `json:"checked"`
	Right      int       `json:"right"`
	Unlabelled int       `json:"unlabelled"` // spot checks of the same time that still wait for a person
	Repeats    int       `json:"repeats"`    // spot checks that do not count, as their text has counted already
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
	inUse, err := t.inUse(ctx, env, spec.RecentHours)
	if err != nil {
		return nil, err
	}
	var versions []string
	byVersion := map[string][]spotCheck{}
	for _, check := range checks {
		if byVersion[check.version] == nil && (len(versions) < mostVersions || inUse[check.version] && len(versions) < mostAlerts) {
			versions = append(versions, check.version)
		}
		byVersion[check.version] = append(byVersion[check.version], check)
	}
	var judged []Precision
	for i, version := range versions {
		model, err := t.versions.find(ctx, env, version)
		switch {
		case err != nil:
			return nil, err
		case model == nil && spec.Precision == 0: // Spikes and drift are still worth telling.
			const note = "The precision of %q is not judged, as that version is not in the store; give its promise with --precision."
			t.notes = append(t.notes, fmt.Sprintf(note, version))
			continue
		case model == nil:
			model = &known{labels: classifier.Labels{MultiLabel: true}}
		}
		own := byVersion[version]
		markRepeats(own)
		blank := Precision{Model: version, Promise: cmp.Or(spec.Precision, model.promise), Newest: i == 0, InUse: inUse[version]}
		p := judge(own, blank, model.labels, spec.CheckedRows)
		// A sudden fall would take long to show among the many good checks before it.
		if latest := judge(own, blank, model.labels, spec.CheckedRows/5); latest.Verdict == Broken && p.Verdict != Broken {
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

// judge fills in p from the newest checks of its version. A row that was logged twice counts once. So does a text:
// all its repeats are marked together, and are right or wrong together.
func judge(newestFirst []spotCheck, p Precision, labels classifier.Labels, most int) Precision {
	clean, counted, texts := labels.Cleaner(), map[string]bool{}, map[string]bool{}
	for _, check := range newestFirst {
		if p.Checked == most || counted[check.id] {
			continue
		}
		counted[check.id] = check.id != ""
		if texts[check.text] {
			p.Repeats++
			continue
		}
		if strings.TrimSpace(check.label) == "" {
			p.Unlabelled++
			continue
		}
		texts[check.text] = check.text != ""
		truth := []string{check.label}
		if labels.MultiLabel {
			truth = datasets.SplitList(check.label, labels.Separator)
		}
		if p.Checked++; slices.Equal(folded(clean(truth)), folded(check.predicted)) {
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

// folded splits a cell at every "|", so that comparing two cells does not depend on which bars separate tags.
func folded(labels []string) []string {
	set := steps.Pluck(datasets.SplitList(strings.Join(labels, "|"), ""), classifier.Fold)
	slices.Sort(set)
	return set
}

func (p Precision) alert() Alert {
	return Alert{Kind: job.Precision, Subject: p.Model, From: p.From, To: p.To, Text: fmt.Sprintf(
		"The promise of %s precision no longer holds: of the last %d spot checks of %s, %d were right (%s).",
		report.AtLeast(p.Promise), p.Checked, cmp.Or(p.Model, "the model"), p.Right, report.Percent(p.Share()))}
}
