package starter

import (
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
)

// command completes a job's own command, whose flags the caller binds to spec, which came from k.defaults.
// It adds --set, --print-job and the flags for reading tables. fill puts the command's arguments into spec.
func (k kind[S, P, R]) command(a *app, command *cobra.Command, spec P, fill func(args []string)) *cobra.Command {
	var overrides overrides
	var reading datasets.Source
	overrides.addFlags(command.Flags())
	addReadingFlags(command.Flags(), &reading)
	command.RunE = func(command *cobra.Command, args []string) error {
		fill(args)
		for _, table := range spec.Paths().Tables {
			if table.Path != "" {
				reading.Path = table.Path
				*table = reading
			}
		}
		if err := overrides.apply(spec); err != nil {
			return err
		}
		if err := ready(spec); err != nil {
			return err
		}
		writesClickHouse := slices.ContainsFunc(spec.Paths().Outputs, func(out *string) bool {
			return datasets.Destination{Path: *out}.IsClickHouse()
		})
		switch {
		case overrides.printJob:
			return a.printJob(spec)
		case k.direct != nil && (a.temporalAddress == "" || readsOnlyFiles(spec) && !writesClickHouse):
			return k.runAtOnce(command.Context(), a, spec)
		default:
			return k.run(command.Context(), a, spec)
		}
	}
	return command
}

// overrides are the flags of every command that takes a job.
type overrides struct {
	assignments []string
	printJob    bool
}

func (o *overrides) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.assignments, "set", nil, "set any key of the job file, as `KEY=VALUE` (repeats)")
	flags.BoolVar(&o.printJob, "print-job", false, "print the job file instead of running the job")
}

func (o *overrides) apply(spec job.Spec) error {
	for _, assignment := range o.assignments {
		if err := job.Set(spec, assignment); err != nil {
			return err
		}
	}
	return nil
}

// addReadingFlags adds the flags that settle what a table's bytes leave open.
func addReadingFlags(flags *pflag.FlagSet, source *datasets.Source) {
	flags.StringVar(&source.Format, "format", "",
		"input `format`, where its extension does not say: csv, tsv, jsonl, parquet, arrow, xlsx or txt")
	flags.StringVar(&source.Encoding, "encoding", "", "`encoding` of an input that is not UTF-8, such as gbk or windows-1252")
	flags.StringVar(&source.Sheet, "sheet", "", "`sheet` to read from a workbook")
	flags.StringVar(&source.Delimiter, "delimiter", "", "`character` between the input's fields, or tab")
	flags.StringVar(&source.Quotes, "quotes", "",
		"`style` of a quote inside a quoted cell: double, backslash (as Spark writes), or none if no cell is quoted")
	flags.StringVar(&source.HeaderRow, "header-row", "", "`row` that names the input's columns, such as 3, or 1-2 for a header of two rows")
	flags.StringVar(&source.TimeFormat, "time-format", "", "strptime `format` of the input's times, such as '%d/%b/%y %I:%M %p'")
	flags.StringVar(&source.DateOrder, "date-order", "", "`order` of day and month in the input's dates: dmy or mdy")
	flags.StringVar(&source.Decimal, "decimal", "", "decimal `mark` of the input's numbers: . or ,")
}

func (a *app) printJob(spec job.Spec) error {
	text, err := job.Format(spec)
	if err != nil {
		return err
	}
	if a.json {
		if text, err = job.FormatJSON(spec); err != nil {
			return err
		}
	}
	_, err = io.WriteString(a.stdout, text)
	return err
}
