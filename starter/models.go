package starter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/store"
)

func (a *app) modelsCommand() *cobra.Command {
	return group("models", "List, inspect and manage model versions",
		a.modelsListCommand(),
		a.modelsShowCommand(),
		a.modelsPromoteCommand(),
		a.modelsReleaseCommand(),
		a.modelsUnaliasCommand(),
		a.modelsExportCommand(),
		a.modelsDeleteCommand(),
	)
}

// listedVersion is a version as commands print it.
type listedVersion struct {
	Model   string             `json:"model"`
	Name    string             `json:"name"`
	Version int                `json:"version"`
	Kind    store.ModelKind    `json:"kind"`
	Aliases []string           `json:"aliases"`
	Pinned  bool               `json:"pinned"` // current, and no run may replace it
	Created time.Time          `json:"created"`
	Metrics map[string]float64 `json:"metrics"`
	File    string             `json:"file"`
	Report  string             `json:"report,omitempty"`
	Lineage store.Lineage      `json:"lineage"`
}

type modelList struct {
	Models []listedVersion `json:"models"`
}

func (a *app) modelsListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list [NAME]",
		Short:             "List the versions of every model, or of one",
		Example:           "  sluice models list\n  sluice models list routing",
		Args:              takes("[NAME]"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, names []string) (err error) {
			ctx := command.Context()
			if len(names) == 0 {
				names, err = a.store.Names(ctx)
			} else {
				err = store.CheckName(names[0])
			}
			if err != nil {
				return err
			}
			list := modelList{Models: []listedVersion{}}
			for _, name := range names {
				versions, err := a.store.Versions(ctx, name)
				if err != nil {
					return err
				}
				listed, err := a.describeVersions(ctx, name, versions)
				if err != nil {
					return err
				}
				list.Models = append(list.Models, listed...)
			}
			return show(a, list, printModels)
		},
	}
}

func (a *app) modelsShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show MODEL",
		Short:             "Show a version's figures and where it came from",
		Example:           "  sluice models show routing\n  sluice models show routing@3 --json",
		Args:              takes("MODEL"),
		ValidArgsFunction: a.completeModel,
		RunE: func(command *cobra.Command, args []string) error {
			version, err := a.store.Resolve(command.Context(), args[0])
			if err != nil {
				return err
			}
			listed, err := a.describeVersions(command.Context(), version.Name, []store.Version{version})
			if err != nil {
				return err
			}
			return show(a, listed[0], printVersion)
		},
	}
}

func (a *app) describeVersions(ctx context.Context, name string, versions []store.Version) ([]listedVersion, error) {
	aliases, err := a.store.Aliases(ctx, name)
	if err != nil {
		return nil, err
	}
	current, err := a.store.Alias(ctx, name, store.Current)
	listed := make([]listedVersion, len(versions))
	for i, v := range versions {
		listed[i] = listedVersion{
			Model: v.ID(), Name: v.Name, Version: v.Number, Kind: v.Kind, Aliases: []string{},
			Created: v.Created, Metrics: v.Metrics, File: a.store.Locate(v.Model), Lineage: v.Lineage,
			Pinned: current.Pinned && current.Version == v.Number,
		}
		if v.Report != "" {
			listed[i].Report = a.store.Locate(v.Report)
		}
		for _, alias := range slices.Sorted(maps.Keys(aliases)) {
			if aliases[alias] == v.Number {
				listed[i].Aliases = append(listed[i].Aliases, alias)
			}
		}
	}
	return listed, err
}

func printModels(w io.Writer, list modelList) {
	if len(list.Models) == 0 {
		fmt.Fprintln(w, "No models yet. Train one with sluice train, or try sluice demo.")
		return
	}
	var rows [][]string
	for _, v := range list.Models {
		rows = append(rows, []string{v.Model, v.describeAliases(), string(v.Kind), localTime(v.Created), describeMetrics(v.Metrics)})
	}
	printTable(w, []string{"MODEL", "ALIASES", "KIND", "CREATED", "METRICS"}, rows)
}

func printVersion(w io.Writer, v listedVersion) {
	rows := [][]string{
		{"Kind", string(v.Kind)}, {"Aliases", v.describeAliases()}, {"Created", localTime(v.Created)},
		{"Metrics", describeMetrics(v.Metrics)}, {"Report", v.Report}, {"File", v.File}, {"Data", v.Lineage.Data},
		{"Parent", v.Lineage.Parent}, {"Code", v.Lineage.Code}, {"Run", v.Lineage.Run}, {"Job", string(v.Lineage.Job)},
	}
	printTable(w, []string{"Model", v.Model}, slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
}

func (v listedVersion) describeAliases() string {
	if v.Pinned {
		return strings.Join(v.Aliases, ",") + " (pinned)"
	}
	return strings.Join(v.Aliases, ",")
}

func describeMetrics(metrics map[string]float64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		parts = append(parts, fmt.Sprintf("%s %.3f", name, metrics[name]))
	}
	return strings.Join(parts, ", ")
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }

// completeModel completes a command's first argument with the names of models, and later ones with files.
func (a *app) completeModel(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || a.prepare() != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	names, _ := a.store.Names(command.Context()) // A completion has nowhere to show an error.
	return names, cobra.ShellCompDirectiveNoFileComp
}
