package starter

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/models/entities"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/workflows"
)

var entitiesTagKind = kind[job.EntitiesTag, *job.EntitiesTag, spans.Tagged]{
	check: spans.TagJob.Check, workflow: workflows.EntitiesTag, direct: spans.TagJob.Whole, print: printTagged,
}

func (a *app) entitiesTagCommand() *cobra.Command {
	spec := entitiesTagKind.defaults()
	command := &cobra.Command{
		Use:   "tag MODEL DATA [--out FILE]",
		Short: "Find spans in a table's text",
		Long: `Write the table with a column spans: each has a start, an end, a label and a
confidence. With no --out, print the texts with their spans marked.`,
		Example: `  sluice entities tag plans chats.csv --text message --out tagged.jsonl
  echo 'switch me to Flex Max' | sluice entities tag plans - --format txt`,
		Args:              takes("MODEL", "DATA"),
		ValidArgsFunction: a.completeModel,
	}
	flags := command.Flags()
	flags.StringVar(&spec.Out, "out", "", "`file` to write, - for standard output, or clickhouse:TABLE")
	flags.StringVar(&spec.Text, "text", "", textColumnHelp)
	flags.StringVar(&spec.ID, "id", "", "keep only this `column` of the input")
	flags.StringArrayVar(&spec.With, "with", nil, "keep this `column` too, beside --id (repeats)")

	forPeople := entitiesTagKind
	forPeople.direct = func(ctx context.Context, env steps.Env, spec job.EntitiesTag) (spans.Tagged, error) {
		if spec.Out != "-" || flags.Changed("out") || a.json {
			return spans.TagJob.Whole(ctx, env, spec)
		}
		env.Host = fitting.Cores(a.threads) // A progress bar would run through the texts.
		return spans.Show(ctx, env, spec, func(row entities.Example) error {
			_, err := fmt.Fprintln(a.stdout, highlight(row, hasColours(a.stdout)))
			return err
		})
	}
	forPeople.print = func(w io.Writer, result spans.Tagged) {
		if result.Out != "-" && isTerminal(a.stdout) {
			for _, row := range result.Preview {
				fmt.Fprintln(w, highlight(row, hasColours(a.stdout)))
			}
		}
		printTagged(w, result)
	}
	return forPeople.command(a, command, spec, func(args []string) {
		fillApplied(&spec.Applied)(args)
		spec.Out = cmp.Or(spec.Out, "-")
	})
}

func hasColours(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// highlight shows each span in its type's colour, or else in the form in which examples are typed.
func highlight(row entities.Example, colours bool) string {
	if !colours {
		return printable(row.Typed())
	}
	const firstColour, colourCount = 31, 6
	var line strings.Builder
	row.Pieces(func(text string, span *entities.Span) {
		if span == nil {
			line.WriteString(printable(text))
			return
		}
		colour := firstColour + crc32.ChecksumIEEE([]byte(span.Label))%colourCount
		fmt.Fprintf(&line, "\x1b[7;%dm%s\x1b[27m (%s %.2f)\x1b[0m", colour, printable(text), printable(span.Label), span.Confidence)
	})
	return line.String()
}

func printTagged(w io.Writer, result spans.Tagged) {
	fmt.Fprintf(w, "%s tagged %s rows%s. Spans: %s.\n",
		result.Model, report.Count(result.Rows), into(result.Out), describeCounts(result.Spans))
	printNotes(w, result.Notes)
}

// describeCounts gives "device 3, plan 5".
func describeCounts[N int | int64](counts map[string]N) string {
	var parts []string
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, printable(label)+" "+report.Count(counts[label]))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
