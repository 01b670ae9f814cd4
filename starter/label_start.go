package starter

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/workflows"
)

var labelKind = kind[job.Label, *job.Label, label.Result]{
	liveInputs: true, check: label.Check, workflow: workflows.Label, print: printLabelled,
}

func (a *app) labelStartCommand() *cobra.Command {
	spec := labelKind.defaults()
	command := &cobra.Command{
		Use:   "start [DATA] --pool POOL --text COL --label COL --name NAME",
		Short: "Run the loop: choose rows, wait for people, retrain",
		Long: `Train on the labelled table DATA, or on a --codebook alone. Then, round after round,
ask people about a random sample of POOL and about the rows that the model is least
sure of, and retrain. The sample shows what share of the rows can be automated.

While it waits, give people links with "sluice label invite", and serve their page
with "sluice label serve". After Ctrl-C, the same command or "sluice up" carries on.
--set reaches every key of a training job.`,
		Example: "  sluice label start --codebook codes.csv --pool tickets.csv --text body --solo --goal 0.6 --name desk\n" +
			"  sluice label start coded.csv --pool products.parquet --text description --label code \\\n" +
			"    --test test.csv --budget 5000 --name products",
		Args: takes("[DATA]"),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&spec.Pool.Path, "pool", "", "`table` of unlabelled rows")
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` of text, in both tables (repeats)")
	flags.StringArrayVar(&spec.Label, "label", nil, "`column` of labels in DATA")
	flags.StringArrayVar(&spec.Option, "option", nil, "`column` of categories to show and use beside the text (repeats)")
	flags.StringArrayVar(&spec.Number, "number", nil, "`column` of numbers, such as an amount, to show and use beside the text (repeats)")
	flags.StringVar(&spec.Name, "name", "", "`name` of the project and of its models")
	flags.StringVar(&spec.ID, "id", "", "`column` of the pool's ids, for exported labels (default: row numbers)")
	flags.StringVar(&spec.Test.Path, "test", "", "labelled `table` on which each round is measured (default: the random sample)")
	flags.StringVar(&spec.Gold.Path, "gold", "", "labelled `table` of questions that check labellers (default: from DATA)")
	flags.StringVar(&spec.Codebook.Path, "codebook", "", "`table` of each label's code and, if you like, description")
	flags.IntVar(&spec.Batch, "batch", spec.Batch, "rows a round")
	flags.Float64Var(&spec.Sample, "sample", spec.Sample, "`share` of each batch that is random, and so measures and calibrates")
	flags.Float64Var(&spec.Spread, "spread", 0,
		"draw the rest at random from this least confident `share` of the pool (default: the model's error rate, up to 0.5)")
	addTargetFlags(flags, &spec.Targets)
	flags.Float64Var(&spec.Goal, "goal", 0, "stop once this `share` of rows can be automated (default: no goal)")
	flags.IntVar(&spec.Rounds, "rounds", spec.Rounds, "the most rounds")
	flags.IntVar(&spec.Budget, "budget", 0, "the most rows to ask about in all (default: no limit)")
	flags.IntVar(&spec.Quality.Labellers, "labellers", spec.Quality.Labellers, "answers a row")
	flags.BoolVar(&spec.Solo, "solo", false, "one trusted person labels alone: one answer a row, and no gold")
	flags.StringVar((*string)(&spec.Effort), "effort", string(spec.Effort),
		"`level` of each round's search for the best models: quick, standard or thorough")
	flags.StringVar((*string)(&spec.Model), "model", "", "train one model of this `family` each round: "+familyNames())
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, "pretrained encoder: a Hugging Face `name`, a folder, or none")
	return labelKind.command(a, command, spec, func(args []string) { spec.Data.Path = strings.Join(args, "") })
}

func printLabelled(w io.Writer, result label.Result) {
	fmt.Fprintf(w, "\n%s.\n", label.Describe(result.Rounds[len(result.Rounds)-1]))
	printLabelStatus(w, result.Status)
	fmt.Fprintln(w)
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Report:", result.Report)
}

type labelDeleted struct {
	Deleted string `json:"deleted"`
}

func (a *app) labelDeleteCommand() *cobra.Command {
	var sure bool
	command := &cobra.Command{
		Use:     "delete NAME --yes",
		Short:   "Delete a project with all its answers; its models stay",
		Example: "  sluice label delete products --yes",
		Args:    takes("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			if !sure {
				return usererr.New("this would delete every answer of %s for good", args[0]).Then("export what you need, then add --yes")
			}
			if err := label.Delete(a.home, args[0]); err != nil {
				return err
			}
			a.cancelLoops(command.Context(), args[0])
			return show(a, labelDeleted{args[0]}, func(w io.Writer, d labelDeleted) { fmt.Fprintln(w, "Deleted", d.Deleted) })
		},
	}
	command.Flags().BoolVar(&sure, "yes", false, "confirm the deletion")
	return command
}

// cancelLoops ends the open loops of a deleted project, or the same label start would carry one on instead of beginning
// afresh. A failure is no fault: such a loop ends at its next step. On a cluster, a loop may be another home's.
func (a *app) cancelLoops(ctx context.Context, name string) {
	const mostRuns = 1000
	if a.temporalAddress != "" {
		return
	}
	temporal, err := a.connect(ctx)
	if err != nil {
		return
	}
	listed, _ := temporal.List(ctx, mostRuns)
	own := regexp.MustCompile(`^label-` + regexp.QuoteMeta(name) + `-[0-9a-f]+$`)
	for _, run := range listed {
		if run.IsOpen() && own.MatchString(run.ID) {
			_, _ = temporal.Cancel(ctx, run.ID)
		}
	}
}
