package starter

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/entities"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/workflows"
)

var (
	entitiesTrainKind = kind[job.EntitiesTrain, *job.EntitiesTrain, entities.Trained]{
		check: entities.CheckTrain, inspect: entities.InspectTrain, workflow: workflows.EntitiesTrain, print: printTagger,
	}
	entitiesTeachKind = kind[job.EntitiesTeach, *job.EntitiesTeach, entities.Taught]{
		check: entities.CheckTeach, workflow: workflows.EntitiesTeach, direct: entities.TeachAndPromote, print: printTaught,
	}
)

const (
	spanFormats = "JSON Lines or any table with the columns text and spans, CoNLL columns,\n" +
		"a Label Studio export, or lines typed as: upgrade me to [Unlimited Plus](plan)"
	encoderHelp    = "pretrained encoder: a Hugging Face `name`, a folder, or none"
	textColumnHelp = "`column` that holds the text (default: text, or the only one)"
)

func (a *app) entitiesCommand() *cobra.Command {
	return group("entities", "Find names, plans and other spans; learn new types from five examples",
		a.entitiesTrainCommand(), a.entitiesTeachCommand(), a.entitiesTagCommand())
}

func (a *app) entitiesTrainCommand() *cobra.Command {
	spec := entitiesTrainKind.defaults()
	command := &cobra.Command{
		Use:   "train DATA... --name NAME",
		Short: "Train a base tagger on annotated text",
		Long: "Train a tagger that finds the types in DATA, and is a base for teaching new ones.\n" +
			"Its texts are stored as they are, with their names.\n" +
			"The encoder is downloaded once; no text is sent anywhere.\n\nDATA is " + spanFormats,
		Example: "  sluice entities train news.conll tweets.jsonl --name base",
		Args:    takes("DATA..."),
	}
	flags := command.Flags()
	flags.StringVar(&spec.Name, "name", "", "`name` to register the model under")
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, encoderHelp)
	flags.StringVar(&spec.Vectors, "vectors", "", "`file` of word vectors, such as GloVe's; they matter most with no encoder")
	flags.StringVar(&spec.Text, "text", "", textColumnHelp)
	flags.IntVar(&spec.Epochs, "epochs", 0, "passes over the texts (default: chosen from the number of texts)")
	flags.Uint64Var(&spec.Seed, "seed", 0, "seed of the random numbers")
	return entitiesTrainKind.command(a, command, spec, func(args []string) {
		for _, path := range args {
			spec.Data = append(spec.Data, datasets.Source{Path: path})
		}
	})
}

func (a *app) entitiesTeachCommand() *cobra.Command {
	spec := entitiesTeachKind.defaults()
	command := &cobra.Command{
		Use:   "teach [BASE] SUPPORT... --name NAME",
		Short: "Learn new types from a few examples, in seconds",
		Long: `Make a version that finds the types of a few examples. If BASE was itself taught,
the examples add to what it knows. It uses BASE's encoder. With no BASE (or none),
one is downloaded once; no text is sent anywhere. A file of word vectors may also
stand as BASE.

SUPPORT is a typed example, or a file: ` + spanFormats,
		Example: `  sluice entities teach base examples.txt --name plans
  sluice entities teach plans 'is the [Nova 12](device) in stock' --name plans
  sluice entities teach examples.jsonl --name plans`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] != "-" && !strings.ContainsAny(args[0], `.:/\]`) { // only a model's name
				return takes("BASE", "SUPPORT")(command, args)
			}
			return takes("SUPPORT...")(command, args)
		},
		ValidArgsFunction: a.completeModel,
	}
	flags := command.Flags()
	flags.StringVar(&spec.Name, "name", "", "`name` to register the model under")
	flags.StringVar(&spec.Decode, "decode", spec.Decode, "`way` to decode: viterbi, or nearest for each token's nearest neighbour alone")
	flags.StringVar(&spec.Encoder, "encoder", spec.Encoder, encoderHelp)
	flags.StringVar(&spec.Vectors, "vectors", "", "`file` of word vectors, if there is no base")
	flags.StringVar(&spec.Text, "text", "", textColumnHelp)
	keepBase := flags.Bool("keep-base", false, "find the base's own types too")
	return entitiesTeachKind.command(a, command, spec, func(args []string) {
		if flags.Changed("keep-base") {
			spec.KeepBase = keepBase
		}
		fillTeachArgs(spec, args)
	})
}

// fillTeachArgs takes the arguments [BASE] SUPPORT...
func fillTeachArgs(spec *job.EntitiesTeach, args []string) {
	isTyped := func(arg string) bool { return strings.Contains(arg, "](") }
	if first := args[0]; len(args) > 1 && !isTyped(first) && !isFileOfSpans(first, spec.Vectors != "") {
		args = args[1:]
		if slices.Contains([]string{".txt", ".vec", ".bin", ".gz"}, filepath.Ext(first)) && spec.Vectors == "" {
			spec.Vectors = first
		} else if first != "none" {
			spec.Base = first
		}
	}
	for _, arg := range args {
		if isTyped(arg) {
			spec.Examples = append(spec.Examples, arg)
		} else {
			spec.Support = append(spec.Support, datasets.Source{Path: arg})
		}
	}
}

// isFileOfSpans tells the first of several SUPPORT files from a BASE, which may be a model or a file of word vectors.
func isFileOfSpans(arg string, hasVectors bool) bool {
	extension := filepath.Ext(arg)
	tables := []string{".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".conll"}
	return slices.Contains(tables, extension) || extension == ".txt" && hasVectors
}

func printMeasured(w io.Writer, measured spans.Measured) {
	fmt.Fprintf(w, "%s\n\n", measured.Headline())
	printTable(w, []string{"TYPE", "SPANS", "FOUND", "PRECISION", "RECALL", "F1"}, measured.TypeRows())
}

func printTagger(w io.Writer, result entities.Trained) {
	if result.Outcome != registry.Unchanged {
		fmt.Fprintf(w, "Trained %s on %s texts, and measured it on %s others.\n",
			result.Model, report.Count(result.Rows.Fit), report.Count(result.Rows.HeldOut))
		printMeasured(w, result.Measured)
		fmt.Fprintln(w)
		printEncoder(w, result.Encoder)
		fmt.Fprintf(w, "Report: %s\n", result.Report)
	}
	printNotes(w, result.Notes)
	printPromotion(w, result.Model, result.Promotion)
}

func printTaught(w io.Writer, result entities.Taught) {
	fmt.Fprintf(w, "%s knows these examples: %s.\n", result.Model, describeCounts(result.Examples))
	if len(result.Types) > len(result.Examples) {
		fmt.Fprintf(w, "With its base's types, it finds: %s.\n", printable(strings.Join(result.Types, ", ")))
	}
	printEncoder(w, result.Encoder)
	printNotes(w, result.Notes)
	printPromotion(w, result.Model, result.Promotion)
}

func printEncoder(w io.Writer, name *string) {
	if name != nil {
		fmt.Fprintln(w, "Encoder:", printable(*name))
	}
}

func demoEntities(ctx context.Context, d *demo) error {
	requests := generate.Requests(1, 800)
	launched := func(line string) bool { return strings.Contains(line, "](plan)") }
	var older, newer []string
	for _, line := range requests {
		if launched(line) {
			newer = append(newer, line)
		} else {
			older = append(older, line)
		}
	}
	for name, lines := range map[string][]string{
		"requests.txt": older, "plans-test.txt": newer,
		"plans.txt": {
			"upgrade me to [Unlimited Plus](plan) from next week, thanks",
			"hello, how much is the [Student Saver](plan) plan?",
			"does [Go Lite](plan) include voicemail or roaming in Spain",
			"please add Helen to my [Business Pro](plan) plan as soon as possible",
			"cancel [Starter](plan) starting Tuesday.",
		},
		"new-requests.txt": {"please move my line to Night Owl", "how much is the Family Share plan?", "switch me to Flex Max from Friday"},
	} {
		if _, err := d.write(name, strings.Join(lines, "\n")+"\n"); err != nil {
			return err
		}
	}
	return d.runAll(ctx,
		[]string{"entities", "train", d.path("requests.txt"), "--name", "demo-requests", "--epochs", "12", "--encoder", "none"},
		[]string{"entities", "teach", "demo-requests", d.path("plans.txt"), "--keep-base", "--name", "demo-plans"},
		[]string{"entities", "tag", "demo-plans", d.path("new-requests.txt")},
		[]string{"evaluate", "demo-plans", d.path("plans-test.txt")},
	)
}
