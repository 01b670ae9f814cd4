package starter

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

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
		{"train", "Train a classifier on support tickets", demoTrain},
		{"serve", "Serve a model with priority rules", demoServe},
		{"monitor", "Notice when customers or the model change", demoMonitor},
		{"audit", "Find wrong labels, and fill in missing ones", demoAudit},
		{"anonymize", "Replace personal data", demoAnonymize},
		{"embed", "Learn word vectors", demoEmbed},
		{"entities", "Learn a new type of entity from five examples", demoEntities},
		{"impact", "Measure the time that a feature saved", demoImpact},
		{"gates", "Find and name pickup gates", demoGates},
		{"label", "Ask a simulated crowd about the hardest rows, and retrain", demoLabel},
	}
}

// demo is the stage on which the parts run.
type demo struct {
	app    *app
	folder string
}

type demoResult struct {
	Folder string   `json:"folder"`
	Parts  []string `json:"parts"`
}

func (a *app) demoCommand() *cobra.Command {
	var names []string
	for _, part := range demoParts() {
		names = append(names, part.name)
	}
	return &cobra.Command{
		Use:       "demo [PART]",
		Short:     "Run every job on generated data",
		Long:      "Run every job on generated data, or one part: " + strings.Join(names, ", ") + ".",
		Example:   "  sluice demo\n  sluice demo train",
		Args:      takes("[PART]"),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && usererr.Nearest(args[0], names) != args[0] {
				return misuse(command, "the demo has no part %q; it has %s", args[0], strings.Join(names, ", "))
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
	d := &demo{app: &stage, folder: folder}
	result := demoResult{Folder: folder}
	for _, part := range demoParts() {
		if len(only) == 0 || only[0] == part.name {
			d.say("\n== %s ==", part.title)
			if err := part.show(ctx, d); err != nil {
				return result, err
			}
			result.Parts = append(result.Parts, part.name)
		}
	}
	return result, nil
}

// path returns where the demo keeps one of its files.
func (d *demo) path(name string) string { return filepath.Join(d.folder, name) }

// generate writes one of the demo's files, and returns its path.
func (d *demo) generate(name string, write func(io.Writer) error) (string, error) {
	return d.path(name), atomicfile.Write(d.path(name), atomicfile.Shared, write)
}

// say prints a line of commentary.
func (d *demo) say(format string, args ...any) { fmt.Fprintf(d.app.stdout, format+"\n", args...) }

// run shows a command line as the user would type it, and runs it.
func (d *demo) run(ctx context.Context, args ...string) error {
	typed := make([]string, len(args))
	for i, arg := range args {
		if typed[i] = strings.TrimPrefix(arg, d.folder+string(filepath.Separator)); strings.ContainsAny(typed[i], " |()[]*") {
			typed[i] = "'" + typed[i] + "'"
		}
	}
	d.say("\n$ sluice %s", strings.Join(typed, " "))
	root := d.app.commands()
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

func printDemo(w io.Writer, result demoResult) {
	fmt.Fprintf(w, `
All of that data was generated; it is in %s.
Each job's report is at the path printed above. To try next:
  sluice up      and open the address that it prints, to see these runs in the Temporal UI
  sluice train YOUR.csv --text COLUMN --label COLUMN --name NAME
`, result.Folder)
}
