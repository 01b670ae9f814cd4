package starter

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluiceml/sluice/internal/generate/pickups"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps/gates"
	"github.com/sluiceml/sluice/workflows"
)

var gatesKind = kind[job.Gates, *job.Gates, gates.Result]{check: gates.Check, workflow: workflows.Gates, print: printGates}

func (a *app) gatesCommand() *cobra.Command {
	spec := gatesKind.defaults()
	command := &cobra.Command{
		Use:   "gates DATA --lat COL --lon COL --out GATES.geojson",
		Short: "Find pickup gates in past bookings, and name them from the notes",
		Long: `Find the spots where people are really picked up, for each place and service, and give
each the name that riders use. There is no radius or number of gates to choose.
Without --note, the gates are found but not named.`,
		Example: `  sluice gates bookings.csv --lat lat --lon lon --place place --note note --out gates.geojson
  sluice gates clickhouse:bookings --lat lat --lon lon --place mall --rider user_id --out gates.csv`,
		Args: takes("DATA"),
	}
	flags := command.Flags()
	flags.StringVar(&spec.Lat, "lat", "", "`column` of latitudes, in decimal degrees")
	flags.StringVar(&spec.Lon, "lon", "", "`column` of longitudes")
	flags.StringVar(&spec.Place, "place", "", "`column` of places (default: all bookings are one place)")
	flags.StringVar(&spec.Service, "service", "", "`column` of services, each of which gets its own gates")
	flags.StringVar(&spec.Note, "note", "", "`column` of notes to the driver")
	flags.StringVar(&spec.Rider, "rider", "", "`column` of rider ids: a pickup gate and its name then need five riders")
	flags.StringVar(&spec.Out, "out", "", "`file` for the pickup gates: .geojson, or any table")
	flags.StringVar(&spec.Bookings, "bookings", "", "also write each booking with its gate to this `file`")
	flags.StringVar(&spec.ID, "id", "", "the only input `column` to keep in --bookings")
	flags.StringVar(&spec.Names, "names", "", "`file` with the columns id and name, which override the names found")
	flags.StringArrayVar(&spec.Chatter, "chatter", nil, "a `word` or phrase that no name may hold (repeats)")
	flags.StringVar(&spec.Name, "name", spec.Name, "runs with the same `name` keep their gates' ids")
	return gatesKind.command(a, command, spec, func(args []string) { spec.Data.Path = args[0] })
}

func printGates(w io.Writer, result gates.Result) {
	fmt.Fprintln(w, result.Answer())
	for _, reason := range slices.Sorted(maps.Keys(result.Unpublished)) {
		fmt.Fprintf(w, "  %d not published: %s\n", result.Unpublished[reason], reason)
	}
	printNotes(w, result.Notes)
	fmt.Fprintln(w, "Gates:", result.Out)
	if result.BookingsOut != "" {
		fmt.Fprintln(w, "Bookings:", result.BookingsOut)
	}
	fmt.Fprintln(w, "Report:", result.Report)
}

func demoGates(ctx context.Context, d *demo) error {
	bookings := d.path("bookings.csv")
	languages := []pickups.Language{pickups.English, pickups.Spanish, pickups.English, pickups.Chinese}
	if _, err := pickups.WriteCSV(bookings, pickups.Options{Seed: 1, Places: 12, Bookings: 1500, Languages: languages}); err != nil {
		return err
	}
	d.say("Generated bookings at twelve places, with notes in English, Spanish and Chinese.")
	out := d.path("gates.geojson")
	err := d.run(ctx, "gates", bookings, "--lat", "lat", "--lon", "lon", "--place", "place", "--service", "service",
		"--note", "note", "--rider", "rider", "--name", "demo", "--out", out)
	if err != nil {
		return err
	}
	return d.sayFirstGates(out)
}

// sayFirstGates prints the published gates of the first place in a GeoJSON file.
func (d *demo) sayFirstGates(path string) error {
	var collection struct {
		Features []struct {
			Properties struct {
				Place, Service, Name string
				Bookings             int
				Published            bool
			}
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &collection); err != nil {
		return err
	}
	for _, feature := range collection.Features {
		if gate := feature.Properties; gate.Published && gate.Place == collection.Features[0].Properties.Place {
			d.say("  %s, %s: %q, from %d bookings", gate.Place, gate.Service, gate.Name, gate.Bookings)
		}
	}
	return nil
}
