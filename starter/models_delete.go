package starter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/activities"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

type deleted struct {
	Deleted []string `json:"deleted"`
}

func printDeleted(w io.Writer, result deleted) {
	fmt.Fprintf(w, "Deleted %s.\n", strings.Join(result.Deleted, ", "))
}

func (a *app) modelsDeleteCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "delete MODEL...",
		Short: "Delete versions that have no alias and are in no open run",
		Long: `Delete versions, with their models and reports. Their numbers are never used
again. To keep only the newest few, see sluice clean --keep.`,
		Example:           "  sluice models delete routing@1 routing@2\n  sluice models delete experiment --all",
		Args:              takes("MODEL..."),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, models []string) error {
			find := a.findUnaliased
			if all {
				find = a.findEveryVersion
			}
			var versions []store.Version
			for _, model := range models {
				found, err := find(command.Context(), model)
				if err != nil {
					return err
				}
				versions = append(versions, found...)
			}
			if err := a.deleteVersions(command.Context(), versions, all); err != nil {
				return err
			}
			return show(a, deleted{Deleted: store.IDs(versions)}, printDeleted)
		},
	}
	command.Flags().BoolVar(&all, "all", false, "delete every version and alias of each NAME")
	return command
}

func (a *app) findUnaliased(ctx context.Context, model string) ([]store.Version, error) {
	version, err := a.store.Resolve(ctx, model)
	if err != nil {
		return nil, err
	}
	listed, err := a.describeVersions(ctx, version.Name, []store.Version{version})
	if err == nil && len(listed[0].Aliases) > 0 {
		err = usererr.New("%s cannot be deleted: it has the alias %s", version.ID(), listed[0].Aliases[0]).
			Then("promote another version, or remove the alias with sluice models unalias; --all deletes the whole name")
	}
	return []store.Version{version}, err
}

func (a *app) findEveryVersion(ctx context.Context, name string) ([]store.Version, error) {
	if store.CheckName(name) != nil {
		return nil, usererr.New("--all takes a model's name with no version, which %q is not", name)
	}
	versions, err := a.store.Versions(ctx, name)
	if err == nil && len(versions) == 0 {
		_, err = a.store.Resolve(ctx, name) // for its message
	}
	return versions, err
}

func (a *app) deleteVersions(ctx context.Context, versions []store.Version, wholeNames bool) error {
	inUse, err := a.heldByOpenRuns(ctx)
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for _, version := range versions {
		if names[version.Name] = true; inUse.HasVersion(version) {
			return usererr.New("%s cannot be deleted: an open run uses it", version.ID()).
				Then("let the run finish, or cancel it; see sluice runs list")
		}
	}
	if wholeNames {
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if err := a.store.Forget(ctx, name); err != nil {
				return err
			}
		}
	}
	return a.store.Delete(ctx, versions, inUse)
}

func (a *app) heldByOpenRuns(ctx context.Context) (store.InUse, error) {
	temporal, err := a.connect(ctx)
	if err != nil {
		return store.InUse{}, err
	}
	return activities.HeldByOpenRuns(ctx, temporal.Temporal, "")
}
