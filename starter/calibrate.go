package starter

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/evaluate"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/workflows"
)

var calibrateKind = kind[job.Calibrate, *job.Calibrate, train.Result]{
	check: func(ctx context.Context, env steps.Env, spec job.Calibrate) error {
		return evaluate.CheckLabelled(ctx, env, spec.Applied)
	},
	workflow: workflows.Calibrate,
	print:    printTrained,
}

func (a *app) calibrateCommand() *cobra.Command {
	spec := calibrateKind.defaults()
	command := &cobra.Command{
		Use:   "calibrate MODEL DATA",
		Short: "Set new thresholds from fresh or trusted rows, with no training",
		Long: `Register a new version of a classifier with thresholds from fresh or trusted
rows. Rows that the model learned from, and their near-duplicates, are left out.
Targets that are not given stay as they are.`,
		Example:           "  sluice calibrate routing last-week.csv --precision 0.98",
		Args:              takes("MODEL", "DATA"),
		ValidArgsFunction: a.completeModel,
	}
	addTargetFlags(command.Flags(), &spec.Targets)
	command.Flags().StringVar(&spec.Group, "group", "",
		"`column`, such as a customer, whose rows count as one piece of evidence (default: the model's)")
	command.Flags().StringVar(&spec.Name, "name", "", "`name` to register the new version under (default: the model's)")
	return calibrateKind.command(a, command, spec, fillApplied(&spec.Applied))
}

func addTargetFlags(flags *pflag.FlagSet, targets *calibrate.Targets) {
	flags.Float64Var(&targets.Precision, "precision", targets.Precision, "least `share` of automatic rows that must be right")
	flags.Var(classShares{&targets.Recall}, "recall",
		"least share of a class's rows that must not be automatically sent elsewhere (repeats)")
	flags.Var(classShares{&targets.ClassPrecision}, "class-precision", "a class's own precision target (repeats)")
}

// classShares is a repeating flag of the form CLASS=0.99.
type classShares struct{ shares *map[string]float64 }

func (classShares) String() string { return "" }
func (classShares) Type() string   { return "CLASS=SHARE" }

func (c classShares) Set(text string) error {
	equals := strings.LastIndex(text, "=")
	share, err := strconv.ParseFloat(text[equals+1:], 64)
	if equals < 1 || err != nil {
		return fmt.Errorf("write it as CLASS=0.99")
	}
	if *c.shares == nil {
		*c.shares = map[string]float64{}
	}
	(*c.shares)[text[:equals]] = share
	return nil
}
