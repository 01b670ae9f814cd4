// Package label holds the steps of the labelling loop, the exchange of its tasks and answers with outside tools, and
// the aggregation of any crowd's answers.
package label

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// Aggregated is the result of an aggregate job.
type Aggregated struct {
	Out           string           `json:"out"`
	Method        string           `json:"method"`
	Tasks         int              `json:"tasks"`
	Workers       int              `json:"workers"`
	Answers       int              `json:"answers"`
	Reliable      int              `json:"reliable"`
	MinConfidence float64          `json:"min_confidence,omitempty"` // of Dawid-Skene
	Alpha         *float64         `json:"alpha"`
	Gold          *crowd.GoldCheck `json:"gold,omitempty"`
	Notes         []string         `json:"notes,omitempty"`
}

func destination(spec job.Aggregate) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: "task"}
}

func goldColumns(spec job.Aggregate) job.AnswerColumns {
	return job.AnswerColumns{Task: spec.Task, Label: spec.Label}
}

// CheckAggregate finds a missing column or an output that cannot be written.
func CheckAggregate(ctx context.Context, _ steps.Env, spec job.Aggregate) error {
	columns := []job.AnswerColumns{spec.AnswerColumns, goldColumns(spec)}
	for i, source := range []datasets.Source{spec.Data, spec.Gold} {
		if source.Path == "" {
			continue
		}
		if err := (datasets.Destination{Path: spec.Out, Input: source, ID: "task"}).Check(); err != nil {
			return err
		}
		table, err := openAnswers(ctx, source, columns[i])
		if err != nil {
			return err
		}
		if err := table.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Aggregate writes a label, a confidence and a status for each task.
func Aggregate(ctx context.Context, env steps.Env, spec job.Aggregate) (Aggregated, error) {
	result := Aggregated{Out: spec.Out, Method: spec.Method}
	if err := CheckAggregate(ctx, env, spec); err != nil {
		return result, err
	}
	var answers []crowd.Answer
	notes, err := readAnswers(ctx, spec.Data, spec.AnswerColumns, func(a crowd.Answer, _ int) { answers = append(answers, a) })
	if err != nil {
		return result, err
	}
	spelled, respelled := unifyLabels(answers)
	result.Notes = append(notes, respelled...)
	verdicts := result.decide(crowd.New(answers), spec)
	if spec.Gold.Path != "" {
		gold := map[string]string{}
		notes, err := readAnswers(ctx, spec.Gold, goldColumns(spec), func(a crowd.Answer, _ int) { gold[a.Task] = spelled.of(a.Label) })
		if err != nil {
			return result, err
		}
		result.Notes = append(result.Notes, notes...)
		if result.holdToGold(verdicts, gold); result.Gold.Tasks == 0 {
			return result, usererr.New("no task of %s is among the answers", spec.Gold).Then("check that both files name their tasks alike")
		}
	} else if result.Method == job.MethodDawidSkene {
		result.Notes = append(result.Notes, "workers can be wrong together; give the true labels of some tasks with --gold "+
			"to measure how often reliable is right")
	}
	return result, result.write(ctx, destination(spec), verdicts)
}

func (r *Aggregated) decide(answers *crowd.Crowd, spec job.Aggregate) []crowd.Verdict {
	r.Tasks, r.Workers, _, r.Answers = answers.Size()
	if alpha, defined := answers.Alpha(); defined {
		r.Alpha = &alpha
	}
	if single := answers.SingleAnswers(); single > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("tasks sent to review because only one worker answered them: %d", single))
	}
	if spec.Method == job.MethodMajority || spec.Method == job.MethodAuto && !answers.ShowsSkill() {
		r.Method = job.MethodMajority
		return answers.Vote(crowd.Rule{Strict: spec.Strict})
	}
	r.Method, r.MinConfidence = job.MethodDawidSkene, spec.MinConfidence
	return answers.DawidSkene(spec.MinConfidence)
}

// holdToGold measures the verdicts, and raises Dawid-Skene's cut if gold shows it to be too low.
func (r *Aggregated) holdToGold(verdicts []crowd.Verdict, gold map[string]string) {
	check := crowd.CheckGold(verdicts, gold)
	r.Gold = &check
	if !check.FallsShort() {
		return
	}
	note := fmt.Sprintf("only %d of %d reliable gold tasks were right, short of %.0f%%",
		check.ReliableRight, check.Reliable, 100*crowd.Target)
	cut, found := crowd.CutForTarget(verdicts, gold)
	if !found || r.Method != job.MethodDawidSkene {
		r.Notes = append(r.Notes, note+"; do not rely on these labels without review")
		return
	}
	for i := range verdicts {
		verdicts[i].Reliable = verdicts[i].Reliable && verdicts[i].Confidence >= cut
	}
	check, r.MinConfidence = crowd.CheckGold(verdicts, gold), cut
	r.Notes = append(r.Notes, note+fmt.Sprintf(", so the cut was raised to %.6f; "+
		"the gold figure flatters a little, since gold chose that cut", cut))
}

func (r *Aggregated) write(ctx context.Context, to datasets.Destination, verdicts []crowd.Verdict) error {
	// Shorter names first puts t2 before t10.
	slices.SortStableFunc(verdicts, func(a, b crowd.Verdict) int { return cmp.Compare(len(a.Task), len(b.Task)) })
	status := func(v crowd.Verdict) string {
		if !v.Reliable {
			return "review"
		}
		r.Reliable++
		return "reliable"
	}
	return datasets.WriteTable(ctx, to,
		datasets.Text("task", steps.Pluck(verdicts, func(v crowd.Verdict) string { return v.Task })),
		datasets.Text("label", steps.Pluck(verdicts, func(v crowd.Verdict) string { return v.Label })),
		datasets.Number("confidence", steps.Pluck(verdicts, func(v crowd.Verdict) float64 { return math.Round(v.Confidence*1e6) / 1e6 })),
		datasets.Text("status", steps.Pluck(verdicts, status)))
}
