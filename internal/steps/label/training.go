package label

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/models/crowd"
)

const (
	// fewestSampled is the size from which the sample takes the place of the labelled table's held-out rows.
	fewestSampled = 30
	// calibrationRows is how many rows of the sample calibrate where there is too much else to cross-fit.
	calibrationRows = 1000
)

// Gathered is the labels that people have given so far, as tables with the job's columns.
type Gathered struct {
	Labels  int               `json:"labels"`
	Digest  string            `json:"digest,omitempty"`
	Sample  datasets.Source   `json:"sample,omitzero"`    // the random rows, once they are to calibrate
	HasNone bool              `json:"has_none,omitempty"` // no label fits some of those
	FitOnly []datasets.Source `json:"fit_only,omitempty"` // a table of the others, unless there is none
}

// Gather writes the tables of a round's training.
func Gather(ctx context.Context, env steps.Env, spec job.Label) (Gathered, error) {
	return driving(ctx, env, spec.Name, func(project *labelling.Project) (Gathered, error) {
		// Training reads the labelled and the test table again, and rounds compare only if they have not changed.
		if err := checkOrigin(ctx, project, spec); err != nil {
			return Gathered{}, err
		}
		rows, err := project.Training(ctx)
		if err != nil {
			return Gathered{}, err
		}
		gathered := Gathered{Labels: rows.Labels, Digest: rows.Digest}
		isNone := func(item labelling.Item) bool { return item.Label == crowd.NoneOfTheAbove }
		if len(rows.Sample) >= fewestSampled || len(rows.Sample) > 0 && spec.Data.Path == "" {
			var copies []labelling.Item
			for _, item := range rows.Sample {
				copies = append(copies, slices.Repeat([]labelling.Item{item}, item.Drawn)...)
			}
			gathered.HasNone = slices.ContainsFunc(rows.Sample, isNone)
			gathered.Sample, err = writeRows(ctx, env, spec, "sample.parquet", copies)
		} else {
			rows.Chosen = slices.DeleteFunc(append(rows.Chosen, rows.Sample...), func(item labelling.Item) bool {
				return item.State != labelling.Reliable && item.State != labelling.Ruled
			})
		}
		if err != nil || len(rows.Chosen) == 0 {
			return gathered, err
		}
		chosen, err := writeRows(ctx, env, spec, "labels.parquet", rows.Chosen)
		gathered.FitOnly = []datasets.Source{chosen}
		return gathered, err
	})
}

func writeRows(ctx context.Context, env steps.Env, spec job.Label, file string, rows []labelling.Item) (datasets.Source, error) {
	labels := steps.Pluck(rows, func(i labelling.Item) string { return i.Label })
	table := []datasets.Values{datasets.Text(spec.Answers().Columns[0], labels)}
	texts := steps.Pluck(rows, func(i labelling.Item) string { return i.Text })
	for _, name := range spec.Inputs().Text { // They are joined already, so the first column takes them all.
		table, texts = append(table, datasets.Text(name, texts)), make([]string, len(rows))
	}
	for at, name := range spec.Inputs().BesideText() {
		table = append(table, datasets.Text(name, steps.Pluck(rows, func(i labelling.Item) string {
			value := i.Options[at] // The pool of a project of format 1 was not checked.
			return strings.ToValidUTF8(value[:min(len(value), snapshots.LongestLabel)], "")
		})))
	}
	if source := spec.LabelSource; source.Column != "" {
		table = append(table, datasets.Text(source.Column, slices.Repeat(source.People[:1], len(rows))))
	}
	path := folderOf(env.Home, spec.Name).Path(file)
	return datasets.Source{Path: path}, datasets.WriteTable(ctx, datasets.Destination{Path: path}, table...)
}

// Job returns a round's training job. The promise is about the pool, so only the sample is held out: chosen rows are
// harder than the pool, and the labelled table may be easier, or from elsewhere.
func (g Gathered) Job(spec job.Label) job.Train {
	training := spec.Train
	training.FitOnly = slices.Concat(spec.FitOnly, g.FitOnly)
	if g.Sample.Path == "" {
		if spec.Data.Path == "" { // Chosen rows wait for a sample that they can be added to.
			training.FitOnly = nil
		}
		return training
	}
	if spec.Data.Path != "" {
		training.FitOnly = append(training.FitOnly, spec.Data)
	}
	training.Text, training.Label = spec.Inputs().Text, spec.Answers().Columns
	training.Data, training.Time, training.Group = g.Sample, "", ""
	training.CalibrationRows = cmp.Or(spec.CalibrationRows, calibrationRows)
	if g.HasNone { // Such rows will come too, and any answer to them is wrong.
		training.AlwaysReview = append(slices.Clone(spec.AlwaysReview), crowd.NoneOfTheAbove)
	}
	return training
}

// Describe puts a round's result in a line.
func Describe(r labelling.Result) string {
	if r.MeasuredOn == labelling.OnNothing {
		return r.Model + " has too few rows to be measured"
	}
	accurate := fmt.Sprintf("%s is %s accurate on %s rows", r.Model, report.Percent(r.Accuracy), report.Count(r.Rows))
	if r.Promise == 0 {
		return accurate + ", and automates none yet"
	}
	return fmt.Sprintf("%s, and automates %s at a precision of %s", accurate, report.Percent(r.Coverage), report.AtLeast(r.Promise))
}
