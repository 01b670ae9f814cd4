package starter

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/evaluate"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/models/priority"
	"github.com/sluiceml/sluice/workflows"
)

var evaluateKind = kind[job.Evaluate, *job.Evaluate, evaluate.Evaluation]{
	check:    evaluate.Check,
	workflow: workflows.Evaluate,
	direct:   evaluate.Evaluate,
	print:    printEvaluation,
}

func (a *app) evaluateCommand() *cobra.Command {
	spec := evaluateKind.defaults()
	command := &cobra.Command{
		Use:   "evaluate MODEL DATA",
		Short: "Measure a model on a labelled table",
		Long: `Measure a model on a table with the columns that it was trained on, and write a
report. The report and --json give the figures of every class.`,
		Example: `  sluice evaluate routing test.csv --by language --by channel
  sluice evaluate routing@2 test.csv --against routing@1 --out differences.csv`,
		Args:              takes("MODEL", "DATA"),
		ValidArgsFunction: a.completeModel,
	}
	flags := command.Flags()
	flags.StringArrayVar(&spec.By, "by", nil, "give the figures for each value of this `column` too (repeats)")
	flags.StringVar(&spec.Against, "against", "", "another `model` to compare with")
	flags.StringVar(&spec.Out, "out", "", "`file` for the rows on which the two models differ")
	flags.IntVar(&spec.Top, "top", spec.Top, "suggestions for each row")
	flags.StringVar(&spec.Rules, "rules", "", "`file` of priority rules to measure too")
	return evaluateKind.command(a, command, spec, fillApplied(&spec.Applied))
}

func printEvaluation(w io.Writer, result evaluate.Evaluation) {
	if result.Spans != nil {
		fmt.Fprintf(w, "%s on %d texts. ", result.Model, result.Spans.Texts)
		printMeasured(w, *result.Spans)
	} else {
		printClassifierEvaluation(w, result)
	}
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Report:", result.Report)
}

func printClassifierEvaluation(w io.Writer, result evaluate.Evaluation) {
	summary := result.Summary
	if result.Missed != "" {
		fmt.Fprintln(w, printable(result.Missed))
	}
	within := summary.Intervals
	fmt.Fprintf(w, "%s is right for %s, with macro-F1 %.3f and micro-F1 %.3f.\n",
		result.Model, report.Measured(summary.Accuracy, within.Accuracy, summary.Rows, "rows"), summary.MacroF1, summary.MicroF1)
	if summary.AutoRows > 0 {
		fmt.Fprintf(w, "Automatic: %s. Right: %s (promised: at least %s).\n",
			report.Measured(summary.Coverage, within.Coverage, summary.Rows, "rows"),
			report.Measured(summary.AutoPrecision, within.AutoPrecision, summary.AutoRows, "automatic rows"),
			report.AtLeast(result.Promise))
	}
	if review := summary.Rows - summary.AutoRows; review > 0 {
		fmt.Fprintf(w, "The right answer is among the suggestions for %s.\n",
			report.Measured(summary.SuggestionHitRate, within.SuggestionHitRate, review, "rows for review"))
	}
	fmt.Fprintln(w)
	printWeakestClasses(w, result.Classes)
	const pairsShown = 5
	printReportTable(w, "Most confused:", report.ConfusionTable(result.Confusions[:min(len(result.Confusions), pairsShown)]))
	printSegments(w, result.By)
	if result.Rules != nil {
		printRulesTally(w, result.Rules)
	}
	if result.Against != "" {
		printReportTable(w, "", result.ComparisonTable())
		fmt.Fprintf(w, "\n%s\n%s\n", printable(result.Verdict()), printable(result.Differing()))
	}
	fmt.Fprintln(w)
	printMergeAdvice(w, result.Merges)
}

func printSegments(w io.Writer, by metrics.Segments) {
	const valuesShown = 20
	for _, table := range report.SegmentTables(by, valuesShown) {
		printReportTable(w, "", table)
	}
}

func printMergeAdvice(w io.Writer, merges []metrics.Merge) {
	if advice := report.MergeAdvice(merges); advice != "" {
		fmt.Fprintln(w, printable(advice))
	}
}

func printRulesTally(w io.Writer, tally *priority.Tally) {
	share := func(part, whole int) string {
		if whole == 0 {
			return "-"
		}
		return report.Percent(float64(part) / float64(whole))
	}
	if first := tally.Priorities[0]; first.Deserved > 0 {
		fmt.Fprintf(w, "\nThe rules catch %d of the %d rows that are truly %s (%s).\n",
			first.Caught, first.Deserved, first.Priority, share(first.Caught, first.Deserved))
	} else {
		fmt.Fprintf(w, "\nBy its labels, no row is truly %s.\n", first.Priority)
	}
	fmt.Fprintf(w, "Marked as needing no reply: %s of the rows (%d, of which %d do need one). In the right queue: %s.\n\n",
		share(tally.NoReply, tally.Rows), tally.NoReply, tally.WronglyNoReply, share(tally.RightQueue, tally.Rows))
	var rows [][]string
	for _, level := range tally.Priorities {
		rows = append(rows, []string{
			level.Priority, strconv.Itoa(level.Deserved), share(level.Caught, level.Deserved), strconv.Itoa(level.Given),
		})
	}
	printTable(w, []string{"PRIORITY", "TRULY", "CAUGHT", "GIVEN"}, rows)
}

func printWeakestClasses(w io.Writer, classes []metrics.Class) {
	const shown = 10
	classes = slices.DeleteFunc(slices.Clone(classes), func(class metrics.Class) bool { return class.Rows == 0 })
	slices.SortStableFunc(classes, func(a, b metrics.Class) int { return cmp.Compare(a.F1, b.F1) })
	var rows [][]string
	for _, class := range classes[:min(len(classes), shown)] {
		rows = append(rows, []string{
			class.Label, strconv.Itoa(class.Rows), report.Percent(class.Precision), report.Percent(class.Recall),
			report.Decimal(class.F1, 3),
		})
	}
	heading := "CLASS"
	if len(classes) > shown {
		heading = fmt.Sprintf("WEAKEST %d OF %d CLASSES", shown, len(classes))
	}
	printTable(w, []string{heading, "ROWS", "PRECISION", "RECALL", "F1"}, rows)
}
