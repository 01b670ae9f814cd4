package starter

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
)

type exported struct {
	Model string `json:"model"`
	Out   string `json:"out"`
}

func (a *app) modelsExportCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:               "export MODEL [FILE]",
		Short:             "Write a version as one portable file",
		Long:              "Write a version as one file, which any command takes as its MODEL, on any machine and with no store.",
		Example:           "  sluice models export routing --out routing.sluice\n  sluice predict routing.sluice new.csv --out scored.csv",
		Args:              takes("MODEL", "[FILE]"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			version, err := a.store.Resolve(ctx, args[0])
			if err != nil {
				return err
			}
			if len(args) > 1 {
				out = args[1]
			}
			out = cmp.Or(out, fmt.Sprintf("%s-%d%s", version.Name, version.Number, job.ModelExtension))
			if !job.IsFile(out) || filepath.Ext(out) == ".gz" {
				return misuse(command, "a model is exported to a plain file, which %q is not", out)
			}
			// It is read as a bundle, and not just copied, so that a damaged model is noticed here.
			model, err := store.Load(ctx, a.store, version.Model, func(b *bundle.Bundle) (*bundle.Bundle, error) { return b, nil })
			if err == nil {
				err = datasets.WriteFile(ctx, datasets.Destination{Path: out}, model.Write)
			}
			if err != nil {
				return err
			}
			return show(a, exported{Model: version.ID(), Out: datasets.AbsolutePath(out)}, func(w io.Writer, result exported) {
				fmt.Fprintf(w, "Exported %s to %s\n", result.Model, result.Out)
			})
		},
	}
	command.Flags().StringVar(&out, "out", "", "`file` to write (default NAME-VERSION"+job.ModelExtension+")")
	return command
}
