package starter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/anonymize"
	"github.com/sluiceml/sluice/workflows"
)

var anonymizeKind = kind[job.Anonymize, *job.Anonymize, anonymize.Result]{
	check: anonymize.Check, workflow: workflows.Anonymize, direct: anonymize.Job.Whole, print: printAnonymized,
}

func (a *app) anonymizeCommand() *cobra.Command {
	spec := anonymizeKind.defaults()
	command := &cobra.Command{
		Use:   "anonymize DATA --text COL... --out FILE",
		Short: "Replace the personal data in a table's text",
		Long: `Copy a table, with the names, addresses, phone numbers, emails, cards, ids, URLs,
handles, passwords and keys in its text columns replaced by placeholders such as
<PERSON>. A column named by --personal is replaced whole, and each row's value is
also looked for in that row's text. Other columns are copied as they are. Some
personal data will be missed: read a sample before you share the result.`,
		Example: `  sluice anonymize tickets.csv --text subject --text body --out safe.csv
  sluice anonymize tickets.csv --text body --personal customer_name --personal member_no=ID --out safe.csv
  sluice anonymize tickets.csv --text body --detector dslim/bert-base-NER --out safe.csv
  sluice anonymize feedback.csv --text note --out safe.csv --set anonymize.off=address
  SLUICE_PSEUDONYM_KEY=... sluice anonymize chats.jsonl --text text --out safe.jsonl --set anonymize.pseudonyms=true`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` to anonymize (repeats)")
	flags.StringArrayVar(&spec.Personal, "personal", nil, "`column` to replace whole and to look for in the text, or COLUMN=TYPE (repeats)")
	flags.StringVar(&spec.Detector, "detector", "",
		"also replace the names that this `model` finds: ours, or a checkpoint's name or folder")
	flags.StringArrayVar(&spec.Detect, "detect", nil, "the detector's `type` to replace, or TYPE=LABEL (repeats; default: people)")
	flags.StringVar(&spec.Out, "out", "", "`file` or clickhouse:TABLE to write, or - for standard output")
	flags.StringVar(&spec.ID, "id", "", "`column` that identifies a row, for a ClickHouse output")
	flags.BoolVar(&spec.Spans, "spans", false, "add a column that says where the personal data stood")
	return anonymizeKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printAnonymized(w io.Writer, result anonymize.Result) {
	fmt.Fprintf(w, "Changed %s of %s rows.\n", report.Count(result.RowsChanged), report.Count(result.Rows))
	printReplaced(w, result.Counts)
	if result.Out != "-" {
		fmt.Fprintln(w, "Wrote", result.Out)
	}
	printNotes(w, result.Notes)
}

// printReplaced prints how much personal data of each type was replaced, if any was.
func printReplaced(w io.Writer, counts map[string]int64) {
	var parts []string
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, report.Count(counts[label])+" "+label)
	}
	if len(parts) > 0 {
		fmt.Fprintln(w, "Personal data replaced:", strings.Join(parts, ", "))
	}
}

func demoAnonymize(ctx context.Context, d *demo) error {
	feedback, err := d.feedback()
	if err != nil {
		return err
	}
	const sample = "My name is Amara Okafor and I was picked up at 12 Mill Lane. Call +44 7700 900123 about order 4471920385."
	note, err := d.write("note.txt", sample+"\n")
	if err != nil {
		return err
	}
	d.say("note.txt says: %s", sample)
	if err := d.run(ctx, "anonymize", note, "--text", "text", "--out", d.path("note.csv")); err != nil {
		return err
	}
	if err := d.cat("note.csv"); err != nil {
		return err
	}
	return d.run(ctx, "anonymize", feedback, "--text", "text", "--out", d.path("feedback-anonymized.csv"))
}

func (d *demo) feedback() (path string, err error) {
	return d.generate("feedback.csv", func(w io.Writer) error { return generate.Feedback(w, 10_000) })
}
