package starter

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/audit"
	"github.com/sluiceml/sluice/workflows"
)

var auditKind = kind[job.Audit, *job.Audit, audit.Result]{
	check: audit.Check, workflow: workflows.Audit, direct: audit.Audit, print: printAudit,
}

func (a *app) auditCommand() *cobra.Command {
	spec := auditKind.defaults()
	command := &cobra.Command{
		Use:   "audit MODEL DATA --out FILE",
		Short: "Find labels that look wrong, and fill in missing ones",
		Long: `Find labels that look wrong, and fill in missing ones. The output has the input's rows
in order, labels unchanged, with the columns predicted, confidence and finding:

  ok          the model has no strong doubt about the label
  suspect     the label looks wrong; see predicted
  imputed     the label is blank, and predicted is sure enough to fill it
  unresolved  the label is blank, and the model is not sure

DATA may be the table that MODEL was trained on.`,
		Example:           "  sluice audit routing tickets.csv --out audited.csv",
		Args:              takes("MODEL", "DATA"),
		ValidArgsFunction: a.completeModel,
	}
	flags := command.Flags()
	flags.StringVar(&spec.Out, "out", "", "`file` to write, - for standard output, or clickhouse:TABLE")
	flags.StringVar(&spec.ID, "id", "", "keep only this `column` of the input")
	flags.Float64Var(&spec.Precision, "precision", spec.Precision, "`share` of the filled labels that should be right")
	return auditKind.command(a, command, spec, fillApplied(&spec.Applied))
}

func printAudit(w io.Writer, result audit.Result) {
	fmt.Fprintf(w, "%s audited %s rows%s: %s ok, %s suspect, %s imputed, %s unresolved.\n",
		result.Model, report.Count(result.Rows), into(result.Out), report.Count(result.OK),
		report.Count(result.Suspect), report.Count(result.Imputed), report.Count(result.Unresolved))
	printNotes(w, result.Notes)
}

func demoAudit(ctx context.Context, d *demo) error {
	tickets := generate.Mislabel(generate.Desk{Rows: 2000, Seed: 2}.Tickets(), 20)
	path, err := d.generate("mislabelled.csv", func(w io.Writer) error { return generate.WriteTickets(w, tickets) })
	if err != nil {
		return err
	}
	d.say("Of these 2,000 tickets, 100 were given a wrong topic and 100 have none.")
	const model = "demo-audit"
	return d.runAll(ctx,
		[]string{"train", path, "--text", "text", "--label", "topic", "--model", "linear", "--precision", "0.8", "--name", model},
		[]string{"audit", model, path, "--out", d.path("audited.csv")},
	)
}
