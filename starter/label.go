package starter

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/web"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/label"
)

func (a *app) labelCommand() *cobra.Command {
	return group("label", "Ask people about the hardest rows, and retrain",
		a.labelStartCommand(),
		a.labelInviteCommand(),
		a.labelServeCommand(),
		a.labelStatusCommand(),
		a.labelAdvanceCommand(),
		a.labelRevokeCommand(),
		a.labelExportCommand(),
		a.labelImportCommand(),
		a.labelDeleteCommand(),
		a.labelAggregateCommand(),
	)
}

// onProject completes a command whose first argument names a labelling project. use gets the other arguments.
func onProject[R any](
	a *app, command *cobra.Command, use func(context.Context, *labelling.Project, []string) (R, error), forPeople func(io.Writer, R),
) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		result, err := label.With(ctx, a.home, args[0], func(project *labelling.Project) (R, error) { return use(ctx, project, args[1:]) })
		if err != nil {
			return err
		}
		if out := command.Flags().Lookup("out"); out != nil && out.Value.String() == "-" {
			return show(&app{stdout: a.stderr, json: a.json}, result, forPeople)
		}
		return show(a, result, forPeople)
	}
	return command
}

func (a *app) labelStatusCommand() *cobra.Command {
	return onProject(a, &cobra.Command{
		Use:     "status NAME",
		Short:   "Show progress, the labellers' quality, and the model's by round",
		Example: "  sluice label status products",
		Args:    takes("NAME"),
	}, func(ctx context.Context, project *labelling.Project, _ []string) (labelling.Status, error) {
		return project.Status(ctx)
	}, printLabelStatus)
}

func printLabelStatus(w io.Writer, s labelling.Status) {
	printDoing(w, s)
	for _, figure := range web.KeyFigures(s) {
		fmt.Fprintf(w, "  %-19s %7s  %s\n", figure.Label, figure.Value, figure.Detail)
	}
	for _, table := range []report.Table{web.RoundsTable(s), web.PeopleTable(s)} {
		printReportTable(w, "", table)
	}
}

func printDoing(w io.Writer, s labelling.Status) { fmt.Fprintln(w, s.Doing) }

func (a *app) labelAdvanceCommand() *cobra.Command {
	return onProject(a, &cobra.Command{
		Use:     "advance NAME",
		Short:   "Retrain now, without the answers that are still missing",
		Long:    "End the current round with the labels that it has. Its open rows stay open for later rounds.",
		Example: "  sluice label advance products",
		Args:    takes("NAME"),
	}, func(ctx context.Context, project *labelling.Project, _ []string) (labelling.Status, error) {
		if err := project.Advance(ctx); err != nil {
			return labelling.Status{}, err
		}
		return project.Status(ctx)
	}, printDoing)
}

type labelExport struct {
	What string `json:"what"`
	Rows int    `json:"rows"`
	Out  string `json:"out"`
}

func (a *app) labelExportCommand() *cobra.Command {
	var export labelExport
	command := &cobra.Command{
		Use:   "export NAME --out FILE",
		Short: "Write open tasks for an outside crowd, or the answers, or the labels",
		Long: `Write the open tasks with gold mixed in, every answer, or the settled labels.
Tasks and answers go to Label Studio's format if FILE ends in .json.`,
		Example: "  sluice label export products --out tasks.json\n  sluice label export products --what labels --out labels.csv",
		Args:    takes("NAME"),
	}
	command.Flags().StringVar(&export.Out, "out", "", "`file` to write")
	command.Flags().StringVar(&export.What, "what", "tasks", "`part` to write: tasks, answers or labels")
	return onProject(a, command, func(ctx context.Context, project *labelling.Project, _ []string) (_ labelExport, err error) {
		if export.Out == "" {
			return export, misuse(command, "sluice label export needs --out")
		}
		export.Rows, err = label.Export(ctx, project, export.What, datasets.Destination{Path: export.Out, Stdout: a.stdout})
		return export, err
	}, func(w io.Writer, e labelExport) { fmt.Fprintf(w, "Wrote %d %s to %s\n", e.Rows, e.What, e.Out) })
}

func (a *app) labelImportCommand() *cobra.Command {
	var from datasets.Source
	var trust bool
	columns := job.DefaultAnswerColumns()
	command := &cobra.Command{
		Use:   "import NAME ANSWERS",
		Short: "Add an outside crowd's answers",
		Long: `Add the answers of a table of task, worker and label, or of a Label Studio export
(.json). Workers are judged on gold as labellers are. Importing twice changes nothing.`,
		Example: "  sluice label import products answers.csv",
		Args:    takes("NAME", "ANSWERS"),
	}
	command.Flags().BoolVar(&trust, "trust", false, "count workers who answered too little gold to be judged")
	addAnswerFlags(command.Flags(), &columns)
	addReadingFlags(command.Flags(), &from)
	return onProject(a, command, func(ctx context.Context, project *labelling.Project, args []string) (label.Imported, error) {
		from.Path = args[0]
		return label.Import(ctx, project, from, columns, trust)
	}, printImported)
}

func printImported(w io.Writer, r label.Imported) {
	fmt.Fprintf(w, "Answers: %d added, %d changed, %d already there.\n", r.Added, r.Changed, r.Unchanged)
	if len(r.Dismissed) > 0 {
		fmt.Fprintf(w, "Workers below the pass mark, whose answers are set aside: %d\n", len(r.Dismissed))
	}
	if len(r.Unjudged) > 0 {
		fmt.Fprintf(w, "Workers with too little gold to be judged, whose answers count only with --trust: %d\n", len(r.Unjudged))
	}
	printNotes(w, r.Notes)
}
