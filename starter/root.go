package starter

import (
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/buildinfo"
	"github.com/sluiceml/sluice/internal/usererr"
)

func (a *app) rootCommand() *cobra.Command {
	root := a.commands()
	root.Version = buildinfo.Current().String()
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.prepare() }
	flags := root.PersistentFlags()
	flags.StringVar(&a.homePath, "home", os.Getenv("SLUICE_HOME"), "`folder` for models and run history (SLUICE_HOME; default ~/.sluice)")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	flags.IntVar(&a.threads, "threads", runtime.GOMAXPROCS(0), "cores to use")
	flags.StringVar(&a.temporalAddress, "temporal", os.Getenv("TEMPORAL_ADDRESS"),
		"`address` of a Temporal cluster, in place of the embedded server (TEMPORAL_ADDRESS)")
	flags.StringVar(&a.namespace, "namespace", "", "`namespace` on that cluster (TEMPORAL_NAMESPACE)")
	flags.StringVar(&a.storeURL, "store", os.Getenv("SLUICE_STORE"),
		"`folder` or s3:// URL for models and artifacts (SLUICE_STORE; default in the home)")
	for _, name := range []string{"home", "temporal", "store"} {
		flags.Lookup(name).DefValue = "" // The help names the variable, and a second default would contradict it.
	}
	return root
}

// commands returns the tree of commands, without the global flags.
func (a *app) commands() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group("sluice", "Turn text and events into decisions")
	root.Long = `Sluice trains classifiers that handle the rows they are sure of at a promised
precision, and hand the rest to people. Every job is a durable Temporal workflow:
after Ctrl-C or a crash, the same command carries on where it stopped.`
	root.Example = `  sluice demo
  sluice train tickets.csv --text text --label topic --name routing
  sluice predict routing new.csv --out scored.csv`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if args := command.Flags().Args(); command.HasSubCommands() && len(args) > 0 {
			return command.Args(command, args) // It is the command that is unknown, and so its flags are.
		}
		return misuse(command, "%v", err)
	})

	addSection(root, "Start here:",
		a.demoCommand(),
	)
	addSection(root, "Classify text:",
		a.discoverCommand(),
		a.trainCommand(),
		a.predictCommand(),
		a.evaluateCommand(),
		a.auditCommand(),
		a.calibrateCommand(),
		a.serveCommand(),
		a.monitorCommand(),
		a.anonymizeCommand(),
		a.encodeCommand(),
		a.embedCommand(),
		a.neighboursCommand(),
	)
	addSection(root, "Other jobs:",
		a.entitiesCommand(),
		a.gatesCommand(),
		a.impactCommand(),
		a.labelCommand(),
	)
	addSection(root, "Operate:",
		a.runCommand(),
		a.checkCommand(),
		a.scheduleCommand(),
		a.runsCommand(),
		a.modelsCommand(),
		a.cleanCommand(),
		a.upCommand(),
		a.workerCommand(),
	)
	root.AddCommand(a.versionCommand())
	return root
}

func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		Args: func(parent *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			var names []string
			for _, command := range parent.Commands() {
				names = append(names, command.Name())
			}
			return misuse(parent, "unknown command %q; did you mean %q?", args[0], usererr.Nearest(args[0], names))
		},
		RunE: func(parent *cobra.Command, _ []string) error { return parent.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}

// takes checks a command's arguments against their names. The last may be optional, as "[NAME]", or repeat, as "NAME...".
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		repeats := len(names) > 0 && strings.Contains(names[len(names)-1], "...")
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return misuse(command, "%s needs %s", command.CommandPath(), strings.Join(names[len(args):], " and "))
		case len(args) > len(names) && !repeats:
			return misuse(command, "%s does not take the extra argument %q", command.CommandPath(), args[len(names)])
		}
		return nil
	}
}

func misuse(command *cobra.Command, format string, args ...any) error {
	return usererr.New(format, args...).Then("see %s --help", command.CommandPath())
}
