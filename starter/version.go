package starter

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/buildinfo"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and commit of this binary",
		Args:  takes(),
		RunE: func(*cobra.Command, []string) error {
			return show(a, buildinfo.Current(), func(w io.Writer, build buildinfo.Build) {
				fmt.Fprintf(w, "sluice %s, built with %s\n", build, build.Go)
			})
		},
	}
}
