package starter

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/family/catalog"
	"github.com/sluiceml/sluice/models/metrics"
	"github.com/sluiceml/sluice/workflows"
)

var trainKind = kind[job.Train, *job.Train, train.Result]{
	check: snapshots.Check, inspect: snapshots.Inspect, workflow: workflows.Train, print: printTrained,
}

func (a *app) trainCommand() *cobra.Command {
	spec := trainKind.defaults()
	var feedback []string
	var dataCameFirst bool
	command := &cobra.Command{
		Use:   "train DATA --text COL (--label COL | --labels COL) --name NAME",
		Short: "Train a classifier that knows which rows it can handle alone",
		Long: `Train a classifier on a labelled table. Sluice anonymizes the text, tries linear
models, CNNs, BiLSTMs and a pretrained encoder, lets the best five vote, and sets
thresholds so that the rows it handles alone are right at least as often as
--precision says. The encoder is downloaded once; no text is sent anywhere.

DATA is a file, - for standard input, clickhouse:TABLE or clickhouse:SELECT ...
With --codebook and no DATA, the model makes suggestions and promises nothing.
Give people's answers to reviews and spot checks with --feedback, after DATA.`,
		Example: `  sluice train tickets.csv --text text --label topic --name routing
  sluice train emails.parquet --text subject --text body --labels tags --recall urgent=0.99 --name tags
  sluice train items.csv --text description --label sector --label code --time created --name codes
  sluice train --codebook topics.csv --corpus unlabelled.csv --text body --name first
  sluice train tickets.csv --text text --label topic --feedback reviewed/*.csv --name routing`,
		Args: func(command *cobra.Command, args []string) error {
			if len(feedback) > 0 { // A shell's pattern makes several arguments.
				return nil
			}
			return takes("[DATA]")(command, args)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&spec.Text, "text", nil, "`column` of text (repeats)")
	flags.StringArrayVar(&spec.Label, "label", nil, "`column` of labels; repeat it from coarse to fine for a cascade")
	flags.StringVar(&spec.Labels, "labels", "", "`column` of tags, when a row can have several")
	flags.StringVar(&spec.Separator, "separator", "", "`text` between the tags of --labels (default |)")
	flags.StringVar(&spec.Name, "name", "", "`name` of the model")
	flags.StringArrayVar(&spec.Option, "option", nil, "`column` of categories to use beside the text (repeats)")
	flags.StringArrayVar(&spec.Number, "number", nil, "`column` of numbers, such as an amount, to use beside the text (repeats)")
	flags.StringVar((*string)(&spec.Effort), "effort", string(spec.Effort),
		"`level` of search for the best models: quick, standard or thorough")
	addTargetFlags(flags, &spec.Targets)
	flags.Uint64Var(&spec.Seed, "seed", spec.Seed, "seed of the trials; it does not change which rows are held out")
	flags.StringVar((*string)(&spec.Model), "model", "", "train one model of this `family`, with no sweep: "+familyNames())
	flags.IntVar(&spec.Epochs, "epochs", 0, "passes of each network over the fit rows (default: by the table's size)")
	flags.StringVar(&spec.Time, "time", "", "`column` of times: the newest rows calibrate")
	flags.StringVar(&spec.Group, "group", "", "`column`, such as a customer, whose rows stay on one side of the split")
	flags.StringVar(&spec.Test.Path, "test", "", "an extra labelled `table` to report on")
	flags.Func("feedback", "`tables` that predict or the server wrote, with people's answers (repeats)", func(path string) error {
		if len(feedback) == 0 {
			dataCameFirst = flags.NArg() > 0
		}
		feedback = append(feedback, path)
		return nil
	})
	flags.StringVar(&spec.Checked.Path, "checked", "", "`table` of ids, texts and people's labels, if the feedback has only ids")
	flags.StringVar(&spec.CheckedID, "id", "", "`column` that joins the feedback to --checked (default id)")
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, "pretrained encoder: a Hugging Face `name`, a folder, or none")
	flags.IntVar(&spec.Speed, "speed", 0, "the fewest `rows` that one core should score in a second")
	flags.StringVar(&spec.Vectors, "vectors", "", "`file` of word vectors to start from: word2vec, GloVe or fastText")
	flags.StringVar(&spec.Corpus.Path, "corpus", "", "`table` of unlabelled text, on which the encoder teaches the fast models")
	flags.StringVar(&spec.From, "from", "", "an earlier `model` to fine-tune")
	flags.StringVar(&spec.Codebook.Path, "codebook", "", "`table` of code, description and parent")
	return trainKind.command(a, command, spec, func(args []string) {
		if mayLackData := spec.Codebook.Path != "" && len(feedback) > 0; len(args) > 0 && (dataCameFirst || !mayLackData) {
			spec.Data.Path, args = args[0], args[1:]
		}
		for _, path := range append(feedback, args...) {
			spec.FeedbackTables = append(spec.FeedbackTables, datasets.Source{Path: path})
		}
	})
}

func familyNames() string {
	return strings.Join(steps.Pluck(catalog.Names(), func(name family.Name) string { return string(name) }), ", ")
}

func printTrained(w io.Writer, result train.Result) {
	if result.Outcome == registry.Unchanged {
		printPromotion(w, result.Model, result.Promotion)
		return
	}
	fmt.Fprintf(w, "\n%s: %s\n%s\n\n", result.Model, printable(result.Answer), printable(result.RestsOn))
	rows := [][]string{qualityRow("this model", result.Metrics)}
	for _, b := range result.Baselines {
		summary := metrics.Summary{Rows: result.Metrics.Rows, Accuracy: b.Accuracy, MacroF1: b.MacroF1, MicroF1: b.MicroF1}
		summary.Intervals.Accuracy = b.Interval
		rows = append(rows, qualityRow(b.Name, summary))
	}
	if result.Test != nil {
		rows = append(rows, qualityRow("this model, on the test table", *result.Test))
	}
	if rows = slices.DeleteFunc(rows, func(row []string) bool { return row[1] == report.Count(0) }); len(rows) > 0 {
		printTable(w, []string{"ON HELD-OUT ROWS", "ROWS", "ACCURACY", "95% INTERVAL", "MACRO-F1", "MICRO-F1"}, rows)
		printSegments(w, result.By)
		fmt.Fprintln(w)
	}
	if len(result.Members) > 1 {
		var members []string
		for _, member := range result.Members {
			members = append(members, fmt.Sprintf("%s (%.0f%%)", member.Name, 100*member.Weight))
		}
		fmt.Fprintf(w, "Of %d trials, these vote: %s. On the rows that chose them, the vote is %+.1f points from the best of them.\n",
			result.Trials, strings.Join(members, ", "), 100*result.VoteGain)
	}
	if result.EncoderGain != nil {
		fmt.Fprintln(w, printable(result.EncoderGain.Sentence))
	}
	for _, recall := range result.Recall {
		fmt.Fprintf(w, "At least %s of the rows of %s are not automatically sent elsewhere.\n",
			report.AtLeast(recall.LowerBound), printable(recall.Label))
	}
	printMergeAdvice(w, result.Merges)
	printReplaced(w, result.Anonymized)
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Report:", result.Report)
	printPromotion(w, result.Model, result.Promotion)
}

func qualityRow(name string, s metrics.Summary) []string {
	return []string{
		name, report.Count(s.Rows), report.Percent(s.Accuracy), report.Range(s.Intervals.Accuracy),
		report.Decimal(s.MacroF1, 3), report.Decimal(s.MicroF1, 3),
	}
}

const demoNewTickets = `id,channel,text
N1,chat,"Hello, my parcel is still not here after a week."
N2,email,I was chargd twice for the same order. Call me on +44 7700 900123.
N3,web,I can't sign in and the vase arrived in pieces
N4,web,What is the capital of Peru?
`

func demoTrain(ctx context.Context, d *demo) error {
	const model = "demo-tickets"
	tickets, err := d.tickets()
	if err != nil {
		return err
	}
	later, err := d.generate("later-tickets.csv", ticketsOf(demoDesk(1500, 7)))
	if err != nil {
		return err
	}
	fresh, err := d.write("new-tickets.csv", demoNewTickets)
	if err != nil {
		return err
	}
	d.say("One in ten of these generated tickets is so vague that its text fits two topics,\n" +
		"so about 95%% is the best accuracy that a model can expect.\n" +
		"One in five also quotes a problem that was solved, which misleads a bag of words.")
	if err := d.runAll(ctx,
		[]string{"train", tickets, "--text", "text", "--label", "topic", "--effort", "quick", "--encoder", "none", "--name", model},
		[]string{"predict", model, fresh, "--top", "2", "--out", d.path("scored.csv")},
	); err != nil {
		return err
	}
	if err := d.cat("scored.csv"); err != nil {
		return err
	}
	return d.runAll(ctx, []string{"evaluate", model, later}, []string{"calibrate", model, later, "--precision", "0.99"})
}

func demoDesk(rows int, seed uint64) generate.Desk {
	return generate.Desk{Rows: rows, Seed: seed, Vague: 0.1, Rambling: 0.2}
}

func (d *demo) tickets() (path string, err error) {
	return d.generate("tickets.csv", ticketsOf(demoDesk(4000, 1)))
}

func ticketsOf(desk generate.Desk) func(io.Writer) error {
	return func(w io.Writer) error { return generate.WriteTickets(w, desk.Tickets()) }
}
