package starter

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
)

func (a *app) runCommand() *cobra.Command {
	var overrides overrides
	command := &cobra.Command{
		Use:   "run JOB.yaml",
		Short: "Run any job from a file, as a workflow",
		Long:  "Run any job from a file, as a workflow. Relative paths in the file start at the file's folder.",
		Example: `  sluice train tickets.csv --text text --label topic --name routing --print-job > routing.yaml
  sluice run routing.yaml --set effort=thorough`,
		Args: takes("JOB.yaml"),
		RunE: a.onJobFile(&overrides, func(ctx context.Context, k jobKind, spec job.Spec) error { return k.run(ctx, a, spec) }),
	}
	overrides.addFlags(command.Flags())
	return command
}

// onJobFile returns the body of a command that acts on the job file which is its argument, or prints it if asked to.
func (a *app) onJobFile(overrides *overrides, act func(context.Context, jobKind, job.Spec) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		k, spec, err := readJob(args[0], *overrides)
		if err != nil {
			return err
		}
		if overrides.printJob {
			return a.printJob(spec)
		}
		return act(command.Context(), k, spec)
	}
}

type checked struct {
	OK    bool     `json:"ok"`
	Kind  string   `json:"kind"`
	Notes []string `json:"notes"`
}

func (a *app) checkCommand() *cobra.Command {
	var overrides overrides
	command := &cobra.Command{
		Use:     "check JOB.yaml",
		Short:   "Check a job file and its data, without running it",
		Example: "  sluice check routing.yaml",
		Args:    takes("JOB.yaml"),
		RunE: a.onJobFile(&overrides, func(ctx context.Context, k jobKind, spec job.Spec) error {
			notes, err := k.examine(ctx, a, spec)
			if err != nil {
				return err
			}
			return show(a, checked{OK: true, Kind: spec.Kind(), Notes: append([]string{}, notes...)}, printChecked)
		}),
	}
	overrides.addFlags(command.Flags())
	return command
}

func printChecked(w io.Writer, result checked) {
	fmt.Fprintf(w, "This is a valid %s job, and its data can be read.\n", result.Kind)
	printNotes(w, result.Notes)
}

// readJob returns the valid job that a file describes.
func readJob(path string, overrides overrides) (jobKind, job.Spec, error) {
	text, err := datasets.ReadText(path, "")
	if err != nil {
		return nil, nil, err
	}
	file, err := job.Parse(path, text)
	if err != nil {
		return nil, nil, err
	}
	k, err := findKind(file.Kind, path)
	if err != nil {
		return nil, nil, err
	}
	spec := k.newSpec()
	if err := file.Decode(spec); err != nil {
		return nil, nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	job.Anchor(spec, folder) // Before --set, whose paths start at the working directory.
	if err := overrides.apply(spec); err != nil {
		return nil, nil, err
	}
	if err := ready(spec); err != nil {
		return nil, nil, err
	}
	return k, spec, job.Paths{Files: []*string{&path}, Outputs: spec.Paths().Outputs}.CheckOutputs()
}
