package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/workflows"
)

var aggregateKind = kind[job.Aggregate, *job.Aggregate, label.Aggregated]{
	check: label.CheckAggregate, workflow: workflows.Aggregate, direct: label.Aggregate, print: printAggregated,
}

func (a *app) labelAggregateCommand() *cobra.Command {
	spec := aggregateKind.defaults()
	command := &cobra.Command{
		Use:   "aggregate ANSWERS --out FILE",
		Short: "Turn any crowd's answers into one label a task",
		Long: `Read a table of task, worker and label, and write each task's label, confidence
and status (reliable or review). Where there are enough answers, Dawid-Skene
learns whom to trust; otherwise the voting rule decides.`,
		Example: "  sluice label aggregate answers.csv --out labels.csv --gold known.csv",
		Args:    takes("ANSWERS"),
	}
	flags := command.Flags()
	flags.StringVar(&spec.Out, "out", "", "`file` for the labels")
	flags.StringVar(&spec.Method, "method", spec.Method, "`method`: majority or dawid-skene")
	flags.StringVar(&spec.Gold.Path, "gold", "", "`table` of the true labels of some tasks, to check the result against")
	flags.Float64Var(&spec.MinConfidence, "min-confidence", spec.MinConfidence, "`confidence` from which Dawid-Skene's label is reliable")
	flags.BoolVar(&spec.Strict, "strict", false, "make the vote send 2-1-1 to review")
	addAnswerFlags(flags, &spec.AnswerColumns)
	return aggregateKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func addAnswerFlags(flags *pflag.FlagSet, columns *job.AnswerColumns) {
	flags.StringVar(&columns.Task, "task", columns.Task, "`column` that names the task")
	flags.StringVar(&columns.Worker, "worker", columns.Worker, "`column` that names who answered")
	flags.StringVar(&columns.Label, "label", columns.Label, "`column` of the answer")
}

func printAggregated(w io.Writer, r label.Aggregated) {
	fmt.Fprintf(w, "%d of %d tasks are reliable (%s), by %s on %d answers from %d workers.\n",
		r.Reliable, r.Tasks, report.Percent(float64(r.Reliable)/float64(r.Tasks)), r.Method, r.Answers, r.Workers)
	if r.Alpha != nil {
		fmt.Fprintf(w, "Agreement (Krippendorff's alpha): %.2f\n", *r.Alpha)
	}
	if g := r.Gold; g != nil {
		fmt.Fprintf(w, "On %d gold tasks, %s of all labels are right", g.Tasks, report.Percent(float64(g.Right)/float64(g.Tasks)))
		if g.Reliable > 0 {
			fmt.Fprintf(w, ", and %s of the %d reliable ones", report.Percent(float64(g.ReliableRight)/float64(g.Reliable)), g.Reliable)
		}
		fmt.Fprintln(w, ".")
	}
	printNotes(w, r.Notes)
	fmt.Fprintln(w, "Labels:", r.Out)
}
