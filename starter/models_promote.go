package starter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps/shared/registry"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// aliasMoved is where an alias points after a command.
type aliasMoved struct {
	Alias    string `json:"alias"`
	Model    string `json:"model,omitempty"`
	Previous string `json:"previous,omitempty"`
	Pinned   bool   `json:"pinned"`
	name     string
}

func (a *app) modelsPromoteCommand() *cobra.Command {
	var alias string
	var pin bool
	command := &cobra.Command{
		Use:   "promote MODEL [ALIAS]",
		Short: "Make a version current, roll back to one, or give it another alias",
		Long: `Point current, or another alias, at a version, with no promotion check. Going back
to an older version pins it: no run replaces it until sluice models release.`,
		Example:           "  sluice models promote routing@3\n  sluice models promote routing@4 staging",
		Args:              takes("MODEL", "[ALIAS]"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				alias = args[1]
			}
			version, err := a.store.Resolve(command.Context(), args[0])
			if err != nil {
				return err
			}
			if err := registry.Probe(command.Context(), a.store, version); err != nil {
				return err
			}
			return a.moveAlias(command.Context(), version.Name, alias, func(from store.Move) (store.Move, error) {
				pinned := version.Number < from.Version || version.Number == from.Version && from.Pinned
				if command.Flags().Changed("pin") {
					pinned = pin
				}
				return store.Move{Version: version.Number, Pinned: pinned && alias == store.Current}, nil
			})
		},
	}
	command.Flags().StringVar(&alias, "alias", store.Current, "`alias` to move")
	command.Flags().BoolVar(&pin, "pin", false, "keep runs from replacing it (default: only when going back)")
	return command
}

func (a *app) modelsReleaseCommand() *cobra.Command {
	var forgetGate bool
	command := &cobra.Command{
		Use:               "release NAME",
		Short:             "Let runs replace a pinned version again",
		Example:           "  sluice models release routing",
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			version, err := a.store.Resolve(command.Context(), args[0])
			if err == nil && forgetGate {
				err = a.store.RemoveGuard(command.Context(), version.Name, store.ByPromotionCheck)
			}
			if err != nil {
				return err
			}
			return a.moveAlias(command.Context(), version.Name, store.Current, func(from store.Move) (store.Move, error) {
				return store.Move{Version: from.Version}, nil
			})
		},
	}
	command.Flags().BoolVar(&forgetGate, "forget-gate", false,
		"also let runs with no promotion check replace the current version, unless the name has a schedule")
	return command
}

func (a *app) modelsUnaliasCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unalias NAME@ALIAS",
		Short:             "Remove an alias; its version stays",
		Example:           "  sluice models unalias routing@staging",
		Args:              takes("NAME@ALIAS"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			name, alias, found := strings.Cut(args[0], "@")
			if !found {
				return misuse(command, "%q names no alias", args[0])
			}
			return a.moveAlias(command.Context(), name, alias, func(from store.Move) (store.Move, error) {
				if from.Version == 0 {
					return from, usererr.New("there is no alias %s", args[0]).Then("see the aliases with: sluice models list %s", name)
				}
				return store.Move{}, nil
			})
		},
	}
}

// moveAlias makes the move that next chooses, and prints it.
func (a *app) moveAlias(ctx context.Context, name, alias string, next func(from store.Move) (store.Move, error)) error {
	if err := usererr.First(store.CheckName(name), store.CheckAlias(alias)); err != nil {
		return err
	}
	for {
		from, err := a.store.Alias(ctx, name, alias)
		if err != nil {
			return err
		}
		to, err := next(from)
		if err == nil {
			to, err = a.store.MoveAlias(ctx, name, alias, from, to)
		}
		if errors.Is(err, store.ErrMoved) {
			continue
		} else if err != nil {
			return err
		}
		model, previous := store.ID(name, to.Version), store.ID(name, from.Version)
		return show(a, aliasMoved{Alias: alias, Model: model, Previous: previous, Pinned: to.Pinned, name: name}, printAliasMoved)
	}
}

func printAliasMoved(w io.Writer, moved aliasMoved) {
	switch {
	case moved.Model == "":
		fmt.Fprintf(w, "%s@%s is removed; it was %s.\n", moved.name, moved.Alias, moved.Previous)
	case moved.Previous == "" || moved.Previous == moved.Model:
		fmt.Fprintf(w, "%s is %s.\n", moved.Model, moved.Alias)
	default:
		fmt.Fprintf(w, "%s is now %s, in place of %s.\n", moved.Model, moved.Alias, moved.Previous)
	}
	if moved.Pinned {
		fmt.Fprintf(w, "It is pinned. To let runs replace it: sluice models release %s\n", moved.name)
	} else if moved.Alias == store.Current && moved.Previous == moved.Model {
		fmt.Fprintln(w, "It is not pinned.")
	}
}

// printPromotion ends the result of a run that registered a version.
func printPromotion(w io.Writer, model string, promotion registry.Promotion) {
	if c := promotion.Comparison; c != nil {
		fmt.Fprintf(w, "%s against %s, on rows held out from both: quality %s against %s on %s rows, coverage %s against %s on %s.\n",
			model, promotion.Previous, report.Percent(c.Quality.New), report.Percent(c.Quality.Current), report.Count(c.Rows),
			report.Percent(c.Coverage.New), report.Percent(c.Coverage.Current), report.Count(c.CoverageRows))
	}
	fmt.Fprintln(w, promotion.Describe(model))
	if len(promotion.Deleted) > 0 {
		fmt.Fprintf(w, "Deleted old versions: %s.\n", strings.Join(promotion.Deleted, ", "))
	}
}
