package starter

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/store"
)

type cleaned struct {
	store.Freed
	Deleted []string `json:"deleted"`
	Runs    int      `json:"runs"` // whose histories were deleted
	DryRun  bool     `json:"dry_run"`
}

func (a *app) cleanCommand() *cobra.Command {
	var keep int
	var age, historyAge time.Duration
	var dryRun bool
	command := &cobra.Command{
		Use:   "clean",
		Short: "Free space: remove snapshots, trials, checkpoints and leftovers",
		Long: `Remove what no model version and no open run needs: snapshots, trials,
checkpoints, the reports of jobs that register no version, and the leftovers of
killed commands. A later run makes again whatever it needs. On the embedded
server, also delete the history of runs that ended long ago.`,
		Example: "  sluice clean --dry-run\n  sluice clean --keep 5 --older-than 168h",
		Args:    takes(),
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("keep") && keep < 1 || age < 0 || historyAge < 0 {
				return misuse(command, "--keep must be 1 or more, and --older-than and --history 0s or more")
			}
			if command.Flags().Changed("older-than") && !command.Flags().Changed("history") {
				historyAge = age
			}
			now := time.Now()
			result, err := a.clean(command.Context(), keep, store.CleanUp{Before: now.Add(-age), DryRun: dryRun})
			if err == nil {
				result.Runs, err = a.connection.Trim(command.Context(), now.Add(-historyAge), dryRun)
			}
			if err != nil {
				return err
			}
			return show(a, result, printCleaned)
		},
	}
	command.Flags().IntVar(&keep, "keep", 0, "also delete all but the newest `N` versions of each model, and those with an alias")
	command.Flags().DurationVar(&age, "older-than", time.Hour, "keep what was written within this `time`")
	command.Flags().DurationVar(&historyAge, "history", 30*24*time.Hour,
		"keep the history of runs that ended within this `time`, or within a given --older-than")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return command
}

func (a *app) clean(ctx context.Context, keep int, cleanUp store.CleanUp) (result cleaned, err error) {
	if cleanUp.InUse, err = a.heldByOpenRuns(ctx); err != nil {
		return result, err
	}
	var names []string
	if keep > 0 {
		if names, err = a.store.Names(ctx); err != nil {
			return result, err
		}
	}
	for _, name := range names {
		surplus, err := a.store.Surplus(ctx, name, keep, cleanUp.InUse)
		if err != nil {
			return result, err
		}
		cleanUp.Versions = append(cleanUp.Versions, surplus...)
	}
	result = cleaned{Deleted: store.IDs(cleanUp.Versions), DryRun: cleanUp.DryRun}
	if result.Freed, err = a.store.Clean(ctx, cleanUp); err != nil {
		return result, err
	}
	files, bytes, err := a.home.Sweep(cleanUp.Before, cleanUp.DryRun)
	result.Files, result.Bytes = result.Files+files, result.Bytes+bytes
	return result, err
}

func printCleaned(w io.Writer, result cleaned) {
	deleted, freed := "Deleted", "Freed"
	if result.DryRun {
		deleted, freed = "Would delete", "Would free"
	}
	if len(result.Deleted) > 0 {
		fmt.Fprintf(w, "%s %s.\n", deleted, strings.Join(result.Deleted, ", "))
	}
	if result.Runs > 0 {
		fmt.Fprintf(w, "%s the histories of old runs: %d.\n", deleted, result.Runs)
	}
	fmt.Fprintf(w, "%s %s in %d files.\n", freed, humanize.Bytes(uint64(result.Bytes)), result.Files)
	if result.SparedBytes > 0 {
		fmt.Fprintf(w, "%s belong to open runs, or are newer than --older-than.\n", humanize.Bytes(uint64(result.SparedBytes)))
	}
}
