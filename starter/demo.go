package starter

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/examples"
	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
)

// demoPart shows one job at work.
type demoPart struct {
	name, title string
	show        func(ctx context.Context, d *demo) error
}

func demoParts() []demoPart {
	return []demoPart{
		// One a line, in the order shown.
		{"discover", "Find the topics of unlabelled tickets", demoDiscover},
		{"train", "Train a classifier on support tickets", demoTrain},
		{"serve", "Serve a model with priority rules", demoServe},
		{"monitor", "Notice when customers or the model change", demoMonitor},
		{"audit", "Find wrong labels, and fill in missing ones", demoAudit},
		{"label", "Ask a simulated crowd about the hardest rows, and retrain", demoLabel},
		{"anonymize", "Replace personal data", demoAnonymize},
		{"embed", "Learn word vectors", demoEmbed},
		{"entities", "Learn a new type of entity from five examples", demoEntities},
		{"impact", "Measure the time that a feature saved", demoImpact},
		{"gates", "Find and name pickup gates", demoGates},
	}
}

// demo is the state that the parts of the demo share.
type demo struct {
	app     *app
	folder  string
	shown   bytes.Buffer // what the latest command printed
	reports []demoReport
}

type demoResult struct {
	Folder  string       `json:"folder"`
	Parts   []string     `json:"parts"`
	Reports []demoReport `json:"reports"`
}

type demoReport struct {
	Of   string `json:"of"` // the command, and the model if it names one
	Path string `json:"path"`
}

func (a *app) demoCommand() *cobra.Command {
	var names []string
	for _, part := range demoParts() {
		names = append(names, part.name)
	}
	return &cobra.Command{
		Use:       "demo [PART]",
		Short:     "Run the jobs on generated data, with no network",
		Long:      "Run every job that needs no download on generated data, or one part: " + strings.Join(names, ", ") + ".",
		Example:   "  sluice demo\n  sluice demo train",
		Args:      takes("[PART]"),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			if err := usererr.OneOf("PART", names, args...); err != nil {
				return err
			}
			result, err := a.runDemo(command.Context(), args)
			if err != nil {
				return err
			}
			return show(a, result, printDemo)
		},
	}
}

func (a *app) runDemo(ctx context.Context, only []string) (demoResult, error) {
	folder, err := a.home.Make("demo")
	if err != nil {
		return demoResult{}, err
	}
	stage := *a
	if stage.json = false; a.json {
		stage.stdout = a.stderr
	}
	d := &demo{app: &stage, folder: folder, reports: []demoReport{}}
	stage.stdout, stage.brief = io.MultiWriter(stage.stdout, &d.shown), true
	result := demoResult{Folder: folder}
	if err := d.copyExamples(); err != nil {
		return result, err
	}
	for _, part := range demoParts() {
		if len(only) > 0 && only[0] != part.name {
			continue
		}
		d.say("\n== %s ==", part.title)
		if err := part.show(ctx, d); err != nil {
			return result, err
		}
		result.Parts = append(result.Parts, part.name)
	}
	result.Reports = d.reports
	return result, nil
}

// copyExamples puts the example job files beside the data that they name.
func (d *demo) copyExamples() error {
	files, err := examples.Files.ReadDir(".")
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := examples.Files.ReadFile(file.Name())
		if err != nil {
			return err
		}
		if _, err := d.write(file.Name(), string(text)); err != nil {
			return err
		}
	}
	return nil
}

// path returns where the demo keeps one of its files.
func (d *demo) path(name string) string { return filepath.Join(d.folder, name) }

// generate writes one of the demo's files, and returns its path.
func (d *demo) generate(name string, write func(io.Writer) error) (string, error) {
	return d.path(name), atomicfile.Write(d.path(name), atomicfile.Shared, write)
}

// write is generate for a text that is at hand.
func (d *demo) write(name, text string) (string, error) {
	return d.generate(name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// say prints a line of commentary.
func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.app.stdout, format+"\n", args...) }

// run shows a command line as the user would type it, runs it, and notes the report that it names.
func (d *demo) run(ctx context.Context, args ...string) error {
	typed := make([]string, len(args))
	for i, arg := range args {
		typed[i] = strings.TrimPrefix(arg, d.folder+string(filepath.Separator))
	}
	d.say("\n$ %s", commandLine(typed))
	root := d.app.commands()
	root.SetArgs(args)
	d.shown.Reset()
	err := root.ExecuteContext(ctx)
	if line := regexp.MustCompile(`(?m)^(?:Report|Dashboard): (.+)$`).FindStringSubmatch(d.shown.String()); line != nil {
		of := args[0]
		if at := slices.Index(args, "--name"); at >= 0 {
			of += " " + args[at+1]
		}
		d.reports = append(d.reports, demoReport{Of: of, Path: line[1]})
	}
	return err
}

// runAll runs command lines in order, until one fails.
func (d *demo) runAll(ctx context.Context, lines ...[]string) error {
	for _, args := range lines {
		if err := d.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// cat shows one of the demo's files.
func (d *demo) cat(name string) error {
	text, err := os.ReadFile(d.path(name))
	if err == nil {
		d.say("\n$ cat %s\n%s", name, bytes.TrimSpace(text))
	}
	return err
}

func printDemo(w io.Writer, result demoResult) {
	fmt.Fprintln(w, "\n== Done ==")
	if len(result.Reports) > 0 {
		fmt.Fprintln(w, "\nReports to open in a browser:")
	}
	for _, report := range result.Reports {
		fmt.Fprintf(w, "  %-22s %s\n", report.Of, report.Path)
	}
	fmt.Fprintf(w, `
All of that data was generated. It is in one folder, beside a commented job file for
each job. After the whole demo, those and the commands in the docs run there. To try next:
  cd %s
  sluice run train.yaml
  sluice up     # prints the address of the Temporal UI, which shows these runs
  sluice train YOUR.csv --text COLUMN --label COLUMN --name NAME
`, result.Folder)
}
