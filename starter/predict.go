package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/predict"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/workflows"
)

var predictKind = kind[job.Predict, *job.Predict, predict.Result]{
	check: predict.Check, workflow: workflows.Predict, direct: predict.Predict, print: printPredicted,
}

func (a *app) predictCommand() *cobra.Command {
	spec := predictKind.defaults()
	command := &cobra.Command{
		Use:   "predict MODEL DATA --out FILE",
		Short: "Score a table: a label, a confidence and a decision for each row",
		Long: `Score a table. The output has the input's rows in order, with the columns
predicted, confidence, decision (auto or review), suggestions, spot_check and model.

MODEL is name, name@version, name@alias or an exported file.`,
		Example: `  sluice predict routing new.csv --out scored.csv
  sluice predict routing@3 new.parquet --id ticket --top 5 --out -`,
		Args:              takes("MODEL", "DATA"),
		ValidArgsFunction: a.completeModel,
	}
	flags := command.Flags()
	flags.StringVar(&spec.Out, "out", "", "`file` to write, - for standard output, or clickhouse:TABLE")
	flags.StringVar(&spec.ID, "id", "", "keep only this `column` of the input")
	flags.StringArrayVar(&spec.With, "with", nil, "keep this `column` too, beside --id (repeats)")
	flags.IntVar(&spec.Top, "top", spec.Top, "suggestions for each row")
	flags.BoolVar(&spec.Scores, "scores", false, "add each label's probability, as score_LABEL")
	flags.BoolVar(&spec.Explain, "explain", false, "add because (the words that weighed most), read_as and review_reason")
	flags.StringVar(&spec.Rules, "rules", "", "`file` of rules that add priority, queue and no_reply")
	return predictKind.command(a, command, spec, fillApplied(&spec.Applied))
}

// fillApplied takes the arguments MODEL and DATA.
func fillApplied(spec *job.Applied) func(args []string) {
	return func(args []string) { spec.Model, spec.Data.Path = args[0], args[1] }
}

// into says where a table went, unless that was standard output.
func into(out string) string {
	if out == "-" {
		return ""
	}
	return " into " + out
}

func printPredicted(w io.Writer, result predict.Result) {
	if result.Spans != nil {
		printTagged(w, spans.Tagged{Model: result.Model, Out: result.Out, Rows: result.Rows, Spans: result.Spans, Notes: result.Notes})
		return
	}
	fmt.Fprintf(w, "%s scored %s rows%s: %s automatic, %s for review.\n",
		result.Model, report.Count(result.Rows), into(result.Out), report.Count(result.Auto), report.Count(result.Review))
	printNotes(w, result.Notes)
}
