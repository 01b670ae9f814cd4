package starter

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/impact"
	"github.com/sluiceml/sluice/workflows"
)

var impactKind = kind[job.Impact, *job.Impact, impact.Result]{
	check: impact.Check, workflow: workflows.Impact, complete: impact.Load, print: printImpact,
}

func (a *app) impactCommand() *cobra.Command {
	spec := impactKind.defaults()
	command := &cobra.Command{
		Use:   "impact DATA",
		Short: "Measure the time that a feature saved, with a mixed model",
		Long: `Measure how much handle time a feature saved, allowing for who used it and for what.
With --outcome, measure its effect on something else. Name the columns and Sluice builds
the model, or give any linear mixed model as an lme4 formula.`,
		Example: `  sluice impact chats.csv --handle-time seconds --treatment suggested \
      --agent agent_id --issue issue_type --time started_at --adjust channel
  sluice impact chats.csv --outcome resolved --treatment suggested --agent agent_id
  sluice impact sleep.csv --formula 'Reaction ~ Days + (Days | Subject)'`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringVar(&spec.Formula, "formula", "", "the model, as an lme4 `formula`")
	flags.StringVar(&spec.HandleTime, "handle-time", "", "`column` with each conversation's duration, if there is no formula")
	flags.StringVar(&spec.Outcome, "outcome", "", "`column` of numbers, or of yes and no, to explain in place of the handle time")
	flags.StringArrayVar(&spec.Adjust, "adjust", nil, "`column` that the model should also allow for, such as the channel (repeats)")
	flags.StringArrayVar(&spec.Treatments, "treatment", nil, "`column` with how much the feature was used; 0 is not at all (repeats)")
	flags.StringVar(&spec.Agent, "agent", "", "`column` with the agent")
	flags.StringVar(&spec.Issue, "issue", "", "`column` with the issue type")
	flags.StringVar(&spec.Time, "time", "", "`column` with the date, for savings by month")
	flags.StringVar(&spec.Concurrency, "concurrency", "", "`column` with the conversations handled at once, for throughput")
	flags.StringVar(&spec.Unit, "unit", "",
		"`unit` of the handle time: milliseconds, seconds, minutes, hours or days (default: from the column's name)")
	flags.StringVar((*string)(&spec.Method), "method", string(spec.Method), "fit by `reml` or ml")
	flags.BoolVar(&spec.SteadyEffect, "steady-effect", false, "assume that the effect is the same in every month, if there is no formula")
	flags.BoolVar(&spec.Habits, "habits", spec.Habits, "adjust the savings for each group's mean usage")
	flags.Uint64Var(&spec.Seed, "seed", spec.Seed, "seed of the posterior draws")
	flags.StringVar(&spec.Out, "out", "", "`file` or ClickHouse table for the savings or effects; the model's tables go beside it")
	return impactKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printImpact(w io.Writer, result impact.Result) {
	fmt.Fprintln(w, "Linear mixed model fit by", strings.ToUpper(string(result.Method)))
	for _, fact := range result.FitFacts() {
		fmt.Fprintf(w, "%s: %s\n", fact.Name, printable(fact.Value))
	}
	printReportTable(w, "Random effects:", result.RandomTable())
	printReportTable(w, "Fixed effects:", impact.FixedTable(result.Fixed))
	var facts report.KeyFigures
	if savings := result.Savings; savings != nil {
		printReportTable(w, "Savings by month:", savings.Table("Month", savings.Months))
		printReportTable(w, "Savings by treatment:", savings.Table("Treatment", savings.ByTreatment))
		facts = savings.Facts()
	}
	if effect := result.Effect; effect != nil {
		printReportTable(w, "Effect by month:", effect.Table("Month", effect.Months))
		printReportTable(w, "Effect by treatment:", effect.Table("Treatment", effect.ByTreatment))
		facts = effect.Facts()
	}
	if len(facts) > 0 {
		fmt.Fprintf(w, "\n%s\n", printable(result.Answer))
		for _, fact := range facts[1:] { // The answer has the first.
			fmt.Fprintf(w, "  %s: %s (%s)\n", printable(fact.Label), fact.Value, fact.Detail)
		}
	}
	if formula, _ := result.WithHabits(); formula != result.Formula {
		fmt.Fprintln(w, "  The estimate also adjusts for each group's mean usage; the report has that model.")
	}
	fmt.Fprintln(w)
	for _, warning := range result.Warnings {
		fmt.Fprintln(w, "Warning:", printable(warning))
	}
	printNotes(w, result.Notes)
	for _, table := range result.Tables {
		fmt.Fprintln(w, "Table:", table)
	}
	fmt.Fprintln(w, "Report:", result.Report)
}

func demoImpact(ctx context.Context, d *demo) error {
	centre := generate.Centre{Rows: 40_000, Agents: 120, Issues: 25, Months: 6, Effect: -0.35, Improvement: -0.03, Trend: -0.01, Seed: 1}
	path, err := d.generate("conversations.csv", centre.WriteCSV)
	if err != nil {
		return err
	}
	truth, _ := centre.Savings()
	d.say("In these generated conversations, suggested replies truly saved %s of the time.\n"+
		"Slow agents and long issues use them most, which misleads a plain regression.", report.Percent(truth))
	return d.run(ctx, "impact", path, "--handle-time", "handle_seconds", "--treatment", "suggested",
		"--agent", "agent", "--issue", "issue", "--time", "started_at", "--concurrency", "concurrency")
}
