package label

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

// isLabelStudio reports whether a file is Label Studio's JSON rather than a table.
func isLabelStudio(path string) bool {
	return strings.EqualFold(filepath.Ext(strings.TrimSuffix(path, ".gz")), ".json")
}

// Export writes a project's open "tasks", its "answers" or its settled "labels", and returns how many.
func Export(ctx context.Context, project *labelling.Project, what string, to datasets.Destination) (int, error) {
	switch what {
	case "tasks":
		return exportTasks(ctx, project, to)
	case "answers":
		return exportAnswers(ctx, project, to)
	case "labels":
		return exportLabels(ctx, project, to)
	}
	return 0, usererr.New("--what is %q; it must be tasks, answers or labels", what)
}

func exportTasks(ctx context.Context, project *labelling.Project, to datasets.Destination) (int, error) {
	tasks, err := project.Tasks(ctx)
	if err != nil {
		return 0, err
	}
	if isLabelStudio(to.Path) {
		return len(tasks), writeLabelStudio(to.Path, project, tasks, nil)
	}
	to.ID = "task"
	blank := make([]string, len(tasks))
	return len(tasks), datasets.WriteTable(ctx, to, slices.Concat(
		[]datasets.Values{datasets.Text("task", steps.Pluck(tasks, func(i labelling.Item) string { return i.Key }))},
		rowColumns(project, tasks),
		[]datasets.Values{
			datasets.Text("choices", steps.Pluck(tasks, func(i labelling.Item) string { return strings.Join(i.Choices, "|") })),
			datasets.Text("worker", blank), datasets.Text("label", blank),
		})...)
}

func exportAnswers(ctx context.Context, project *labelling.Project, to datasets.Destination) (int, error) {
	answers, err := project.Answers(ctx)
	if err != nil {
		return 0, err
	}
	if isLabelStudio(to.Path) {
		return len(answers), writeLabelStudio(to.Path, project, nil, answers)
	}
	to.ID = "task"
	return len(answers), datasets.WriteTable(ctx, to,
		datasets.Text("task", steps.Pluck(answers, func(g labelling.Given) string { return g.Task.Key })),
		datasets.Text("worker", steps.Pluck(answers, func(g labelling.Given) string { return g.By.Name })),
		datasets.Text("label", steps.Pluck(answers, func(g labelling.Given) string { return g.Label })),
		datasets.Text("role", steps.Pluck(answers, func(g labelling.Given) string { return string(g.By.Role) })),
		datasets.Bool("counts", steps.Pluck(answers, func(g labelling.Given) bool { return g.By.Standing == labelling.Active })),
		datasets.Bool("gold", steps.Pluck(answers, func(g labelling.Given) bool { return g.Task.State == labelling.IsGold })))
}

func exportLabels(ctx context.Context, project *labelling.Project, to datasets.Destination) (int, error) {
	rows, err := project.Labelled(ctx)
	if err != nil {
		return 0, err
	}
	disputed, err := project.SampleIsDisputed(ctx)
	if err != nil {
		return 0, err
	}
	table := slices.Concat(
		[]datasets.Values{datasets.Text("id", steps.Pluck(rows, func(i labelling.Item) string { return i.Source }))},
		rowColumns(project, rows),
		[]datasets.Values{
			datasets.Text("label", steps.Pluck(rows, func(i labelling.Item) string { return i.Label })),
			datasets.Text(snapshots.StatusColumn, steps.Pluck(rows, func(i labelling.Item) string { return string(i.State) })),
			datasets.Integer(snapshots.RoundColumn, steps.Pluck(rows, func(i labelling.Item) int { return i.Round })),
		})
	// Without its disputed rows the sample is too easy, and a promise that rested on it alone would be too high.
	if !disputed {
		table = append(table, datasets.Bool(snapshots.SampledColumn, steps.Pluck(rows, func(i labelling.Item) bool { return i.Drawn > 0 })))
	}
	to.ID = "id"
	return len(rows), datasets.WriteTable(ctx, to, table...)
}

// rowColumns returns the text and the options of items. An option whose name an export uses becomes input_NAME.
func rowColumns(project *labelling.Project, items []labelling.Item) []datasets.Values {
	columns := []datasets.Values{datasets.Text("text", steps.Pluck(items, func(i labelling.Item) string { return i.Text }))}
	taken := []string{
		"id", "task", "text", "choices", "worker", "label", snapshots.StatusColumn, snapshots.RoundColumn, snapshots.SampledColumn,
	}
	for at, name := range project.Options {
		if slices.Contains(taken, strings.ToLower(name)) {
			name = "input_" + name
		}
		columns = append(columns, datasets.Text(name, steps.Pluck(items, func(i labelling.Item) string { return i.Options[at] })))
	}
	return columns
}

func writeLabelStudio(path string, project *labelling.Project, tasks []labelling.Item, answers []labelling.Given) error {
	if strings.HasSuffix(path, ".gz") {
		return usererr.New("Label Studio does not read zipped files").Then("end the name with .json")
	}
	if err := (datasets.Destination{Path: path}).Check(); err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Shared, func(w io.Writer) error { return project.WriteLabelStudio(w, tasks, answers) })
}

// Imported is the result of an import.
type Imported struct {
	labelling.Imported
	Notes []string `json:"notes,omitempty"`
}

// Import adds the answers of a table or of Label Studio's JSON to a project: all of them or none.
func Import(
	ctx context.Context, project *labelling.Project, from datasets.Source, columns job.AnswerColumns, trust bool,
) (done Imported, err error) {
	var answers []labelling.Incoming
	if isLabelStudio(from.Path) && from.Format == "" {
		answers, done.Notes, err = readLabelStudio(from)
	} else {
		done.Notes, err = readAnswers(ctx, from, columns, func(a crowd.Answer, row int) {
			answers = append(answers, labelling.Incoming{Answer: a, Where: fmt.Sprintf("%s, row %d,", from, row)})
		})
	}
	if err == nil {
		done.Imported, err = project.Import(ctx, answers, trust)
	}
	return done, err
}

func readLabelStudio(from datasets.Source) (answers []labelling.Incoming, notes []string, err error) {
	text, err := datasets.ReadText(from.Path, from.Encoding)
	if err != nil {
		return nil, nil, err
	}
	answers, skipped, err := labelling.ReadLabelStudio(bytes.NewReader(text), from.String())
	if skipped > 0 {
		notes = append(notes, fmt.Sprintf("%s: annotations left out, as they were skipped or chose no label: %d", from, skipped))
	}
	return answers, notes, err
}
