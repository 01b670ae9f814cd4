package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/encode"
	"github.com/sluiceml/sluice/workflows"
)

var encodeKind = kind[job.Encode, *job.Encode, encode.Result]{
	check: encode.Check, workflow: workflows.Encode, direct: encode.Run, print: printEncoded,
}

func (a *app) encodeCommand() *cobra.Command {
	spec := encodeKind.defaults()
	command := &cobra.Command{
		Use:   "encode DATA --text COL... --out FILE",
		Short: "Add a pretrained encoder's vector of each row's text to a table",
		Long: `Write the table with a column embedding: a list of float32 of unit length, which
is close for texts that mean much the same. An encoder's name is downloaded from
Hugging Face once; no text is sent anywhere. The text is encoded as it is, and much
of it can be recovered from a vector, so guard the vectors as you do the text.`,
		Example: `  sluice encode tickets.csv --text subject --text body --out vectors.parquet
  sluice encode tickets.csv --text body --id id --anonymize --out clickhouse:vectors
  sluice encode chats.jsonl --text text --encoder ./my-checkpoint --out vectors.jsonl`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` of text (repeats; a row's columns are encoded together)")
	flags.StringVar(&spec.Out, "out", "", "`file` to write, - for standard output, or clickhouse:TABLE")
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, "`name` of an encoder on Hugging Face, or a checkpoint's folder")
	flags.IntVar(&spec.MaxTokens, "max-tokens", 0, "`tokens` to read of each text (default 256, or the encoder's own limit if lower)")
	flags.StringVar(&spec.ID, "id", "", "keep only this `column` of the input")
	flags.StringArrayVar(&spec.With, "with", nil, "keep this `column` too, beside --id (repeats)")
	flags.BoolVar(&spec.Anonymize, "anonymize", false, "replace personal data before encoding; kept columns stay as they are")
	return encodeKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printEncoded(w io.Writer, result encode.Result) {
	fmt.Fprintf(w, "%s encoded %s rows%s, as vectors of %d numbers.\n",
		result.Encoder, report.Count(result.Rows), into(result.Out), result.Width)
	printNotes(w, result.Notes)
}
