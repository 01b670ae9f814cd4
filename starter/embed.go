package starter

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/embed"
	"github.com/sluiceml/sluice/workflows"
)

var embedKind = kind[job.Embed, *job.Embed, embed.Result]{check: embed.Check, workflow: workflows.Embed, print: printEmbedded}

func (a *app) embedCommand() *cobra.Command {
	spec := embedKind.defaults()
	command := &cobra.Command{
		Use:   "embed DATA --out VECTORS.txt",
		Short: "Learn word vectors from text",
		Long: `Learn word2vec vectors from a table's text, or from a .txt file with one document
a line. Personal data is replaced first, unless you pass --set anonymize=false.`,
		Example: `  sluice embed tickets.csv --text body --out vectors.txt
  sluice embed corpus.txt.gz --model cbow --set dim=300 --out vectors.bin`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` to learn from (repeats; default: the only one, or text)")
	flags.StringVar(&spec.Out, "out", "", "`file` to write in word2vec's text format, or its binary one if named .bin")
	flags.StringVar(&spec.Model, "model", spec.Model, "`model` to train: skipgram or cbow")
	return embedKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printEmbedded(w io.Writer, result embed.Result) {
	fmt.Fprintf(w, "Learned %s word vectors of %d values from %s documents.\n",
		report.Count(result.Words), result.Dim, report.Count(result.Documents))
	printReplaced(w, result.Anonymized)
	if result.Out != "-" {
		fmt.Fprintf(w, "Wrote %s\nTo look at them: sluice neighbours %[1]s WORD\n", result.Out)
	}
	printNotes(w, result.Notes)
}

func demoEmbed(ctx context.Context, d *demo) error {
	feedback, err := d.feedback()
	if err != nil {
		return err
	}
	vectors := d.path("vectors.txt")
	return d.runAll(ctx, []string{"embed", feedback, "--out", vectors}, []string{"neighbours", vectors, "rude", "fare", "--top", "3"})
}
