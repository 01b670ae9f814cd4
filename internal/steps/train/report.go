package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/metrics"
)

// page returns the part of the report that only a training run has.
func (in PublishInput) page(result Result) report.Training {
	page := report.Training{Metric: "accuracy", VoteGain: result.VoteGain}
	if in.Job.Data.Path == "" {
		page.Input = in.Job.Codebook.String()
	}
	if in.Split.Profile.MultiLabel {
		page.Metric = "macro-F1"
	}
	for _, b := range result.Baselines {
		summary := metrics.Summary{Accuracy: b.Accuracy, MacroF1: b.MacroF1, MicroF1: b.MicroF1}
		page.Baselines = append(page.Baselines, report.Baseline{Name: b.Name, Metrics: summary})
	}
	for _, m := range result.Members {
		page.Members = append(page.Members, report.Member{
			Name: m.Name, Family: string(m.Family), Weight: float64(m.Weight), Score: m.Score,
		})
	}
	for _, fitted := range in.Trials {
		settings := fitted.Trial.Recipe.String()
		if start := fitted.Trial.Start; start != "" && start != family.Random {
			settings += ", start: " + string(start)
		}
		if fitted.Trial.Teacher != nil {
			settings += ", taught by the encoder on the corpus"
		}
		page.Trials = append(page.Trials, report.Trial{
			Name: fitted.Trial.Name, Family: string(fitted.Trial.Recipe.Family), Settings: settings,
			Outcome: in.outcome(fitted, result.Members), Score: fitted.Quality.Score, Losses: fitted.Losses,
		})
	}
	page.Facts = report.Facts{
		{Name: "Data", Value: cmp.Or(in.Job.Data.String(), "no table, but the codebook "+in.Job.Codebook.String())},
		{Name: "Text", Value: strings.Join(in.Job.Text, ", ")},
		{Name: "Labels", Value: fmt.Sprintf("%s (%d classes)", strings.Join(in.Job.Answers().Columns, ", "), in.Split.Profile.Classes)},
	}
	if gain := result.EncoderGain; gain != nil {
		page.Encoder = gain.Sentence
	}
	return page
}

func (in PublishInput) outcome(fitted Fitted, members []Member) string {
	switch {
	case fitted.Diverged:
		return "diverged"
	case fitted.Rows < in.Split.Rows.Fit:
		return fmt.Sprintf("dropped after %s rows", report.Count(fitted.Rows))
	case slices.ContainsFunc(members, func(m Member) bool { return m.Name == fitted.Trial.Name }):
		return "chosen"
	default:
		return "not chosen"
	}
}

// completePage adds what the report of every version has.
func completePage(page *report.Training, result Result, e evaluation, spec job.Spec) (err error) {
	for i, examples := range e.Examples {
		e.Calibration.Confusions[i].Examples = examples
	}
	page.Model, page.MultiLabel, page.Top = result.Model, e.MultiLabel, job.DefaultTop
	page.Promise, page.RestsOn, page.Result, page.Test = e.Promise, e.RestsOn, e.Calibration, e.Test
	page.Promised, page.Folds = e.Promised, result.Folds
	page.Blank, page.BlankAuto = e.Blank.Rows, e.Blank.Auto
	page.Input = cmp.Or(page.Input, spec.Paths().Tables[0].String())
	page.FitRows, page.TuningRows, page.CalibrationRows = result.Rows.Fit, result.Rows.Tuning, result.Rows.Calibration
	page.Anonymized = map[string]int{}
	for kind, count := range result.Anonymized {
		page.Anonymized[kind] = int(count)
	}
	page.Job, err = job.Format(spec)
	return err
}
