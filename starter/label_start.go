package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/workflows"
)

var labelKind = kind[job.Label, *job.Label, label.Result]{liveInputs: true, check: label.Check, workflow: workflows.Label, print: printLabelled}

func (a *app) labelStartCommand() *cobra.Command {
	spec := labelKind.defaults()
	command := &cobra.Command{
		Use:   "start DATA --pool POOL --text COL --label COL --name NAME",
		Short: "Run the loop: choose the hardest rows, wait for people, retrain",
		Long: `Train on the labelled table DATA. Then, round after round, choose the rows of POOL
that the model is least sure of, wait for people to label them, and retrain.

While it waits, give people links with "sluice label invite", and serve their page
with "sluice label serve". After Ctrl-C, the same command or "sluice up" carries on.
--set reaches every key of a training job.`,
		Example: "  sluice label start coded.csv --pool products.parquet --text description --label code \\\n    --test test.csv --budget 5000 --name products",
		Args:    takes("DATA"),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&spec.Pool.Path, "pool", "", "`table` of unlabelled rows")
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` of text, in both tables (repeats)")
	flags.StringArrayVar(&spec.Label, "label", nil, "`column` of labels in DATA")
	flags.StringArrayVar(&spec.Option, "option", nil, "`column` of categories to show and use beside the text (repeats)")
	flags.StringVar(&spec.Name, "name", "", "`name` of the project and of its models")
	flags.StringVar(&spec.ID, "id", "", "`column` of the pool's ids, for exported labels (default: row numbers)")
	flags.StringVar(&spec.Test.Path, "test", "", "labelled `table` on which each round is measured (default: a tenth of DATA)")
	flags.StringVar(&spec.Gold.Path, "gold", "", "labelled `table` of questions that check labellers (default: from DATA)")
	flags.StringVar(&spec.Codebook.Path, "codebook", "", "`table` of code and description, which labellers see")
	flags.IntVar(&spec.Batch, "batch", spec.Batch, "rows a round")
	flags.Float64Var(&spec.Spread, "spread", 0, "draw each batch at random from this least confident `share` of the pool (default: the model's error rate, up to 0.5)")
	flags.IntVar(&spec.Rounds, "rounds", spec.Rounds, "the most rounds")
	flags.IntVar(&spec.Budget, "budget", 0, "the most rows to ask about in all (default: no limit)")
	flags.IntVar(&spec.Quality.Labellers, "labellers", spec.Quality.Labellers, "answers a row")
	flags.BoolVar(&spec.Solo, "solo", false, "one trusted person labels alone: one answer a row, and no gold")
	flags.StringVar((*string)(&spec.Effort), "effort", string(spec.Effort), "`level` of each round's search for the best models: quick, standard or thorough")
	flags.StringVar((*string)(&spec.Model), "model", "", "train one model of this `family` each round: "+familyNames())
	return labelKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printLabelled(w io.Writer, result label.Result) {
	fmt.Fprintf(w, "\n%s has gained %+.1f points of accuracy.\n", result.Model, 100*result.Gain)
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
		RunE: func(_ *cobra.Command, args []string) error {
			if !sure {
				return usererr.New("this would delete every answer of %s for good", args[0]).Then("export what you need, then add --yes")
			}
			if err := label.Delete(a.home, args[0]); err != nil {
				return err
			}
			return show(a, labelDeleted{args[0]}, func(w io.Writer, d labelDeleted) { fmt.Fprintln(w, "Deleted", d.Deleted) })
		},
	}
	command.Flags().BoolVar(&sure, "yes", false, "confirm the deletion")
	return command
}
