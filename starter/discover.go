package starter

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/discover"
	"github.com/sluiceml/sluice/workflows"
)

var discoverKind = kind[job.Discover, *job.Discover, discover.Result]{
	check: discover.Check, workflow: workflows.Discover, complete: discover.Complete, print: printTopics,
}

func (a *app) discoverCommand() *cobra.Command {
	spec := discoverKind.defaults()
	command := &cobra.Command{
		Use:   "discover DATA --text COL... --out FILE",
		Short: "Group unlabelled text into topics, and draft a codebook",
		Long: `Group unlabelled text into topics, and name each by its distinctive phrases. There is
no number of topics to choose. The output has the input's rows with the columns topic
and topic_name, which are blank where a row fits none. The text is anonymized first.

With --model, only the rows that the model sends to review or finds unfamiliar get a
topic, and the result says which topics are new to it.`,
		Example: `  sluice discover tickets.csv --text body --out topics.csv --codebook-out codebook.csv
  sluice discover this-week.csv --model routing --out topics.csv`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` of text (repeats; with --model, the default is the model's)")
	flags.StringVar(&spec.Out, "out", "", "`file` to write, or clickhouse:TABLE")
	flags.StringVar(&spec.CodebookOut, "codebook-out", "", "also write each topic's code and description to this `file`")
	flags.IntVar(&spec.Topics, "topics", 0, "find this `number` of topics (default: as many as the text shows)")
	flags.StringVar(&spec.Model, "model", "", "look only at the rows that this `model` sends to review or finds unfamiliar")
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, "pretrained encoder: a Hugging Face `name`, a folder, or none")
	flags.StringVar(&spec.ID, "id", "", "keep only this `column` of the input")
	flags.StringArrayVar(&spec.With, "with", nil, "keep this `column` too, beside --id (repeats)")
	flags.StringVar(&spec.Name, "name", spec.Name, "runs with the same `name` keep their topics' ids")
	return discoverKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printTopics(w io.Writer, result discover.Result) {
	const mostShown = 12
	fmt.Fprintln(w, result.Answer())
	for _, topic := range result.Found[:min(len(result.Found), mostShown)] {
		remark := ""
		if topic.Verdict.New {
			remark = "  (new)"
		}
		fmt.Fprintf(w, "%9s  %s%s\n", report.Count(topic.Rows), topic.Name, remark)
	}
	if more := len(result.Found) - mostShown; more > 0 {
		fmt.Fprintf(w, "%9s  and %d more\n", "", more)
	}
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Topics:", result.Out)
	if result.Codebook != "" {
		fmt.Fprintln(w, "Codebook:", result.Codebook)
	}
	fmt.Fprintln(w, "Report:", result.Report)
	printAfterTopics(w, result)
}

func printAfterTopics(w io.Writer, result discover.Result) {
	switch {
	case result.NewTopics > 0:
		fmt.Fprintln(w, "Next: label some rows of each new topic, add them to the model's table, and run its sluice train again.")
	case result.Model != "" || result.Topics < 2:
	case result.Codebook == "":
		fmt.Fprintln(w, "Next: add --codebook-out codebook.csv, for a codebook from which to label or train.")
	default:
		var shared []string
		for _, column := range result.Next.Text {
			shared = append(shared, "--text", column)
		}
		line := func(words ...string) string {
			return commandLine(slices.Concat(words, shared, []string{"--name", "routing"}))
		}
		fmt.Fprintf(w, "Next: edit the codebook, then have people label rows, or train a model that only suggests:\n  %s\n  %s\n",
			line("label", "start", "--codebook", result.Codebook, "--pool", result.Next.Data),
			line("train", "--codebook", result.Codebook, "--corpus", result.Next.Data))
	}
}

func demoDiscover(ctx context.Context, d *demo) error {
	tickets := generate.Desk{Rows: 2000, Seed: 5}.Tickets()
	path, err := d.generate("inbox.csv", func(w io.Writer) error { return generate.WriteUnlabelled(w, tickets) })
	if err != nil {
		return err
	}
	d.say("These 2,000 tickets have no labels. With no download, they are compared by their words; an encoder also knows their meaning.")
	return d.run(ctx, "discover", path, "--text", "text", "--encoder", "none", "--name", "demo",
		"--out", d.path("topics.csv"), "--codebook-out", d.path("topics-codebook.csv"))
}
