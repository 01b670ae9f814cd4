package gates

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/geojson"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/gates"
)

// Properties is a gate as the output shows it.
type Properties struct {
	ID        string   `json:"id"`
	Place     string   `json:"place"`
	Service   string   `json:"service"`
	Name      string   `json:"name"`
	Bookings  int      `json:"bookings"`
	Published bool     `json:"published"`
	Reason    string   `json:"reason"`
	Radius    float64  `json:"radius_m"`
	NameNotes int      `json:"name_notes"`
	RunnersUp []string `json:"runners_up"`
	Renamed   bool     `json:"renamed"`
	centre    gates.Pin
}

func listGates(findings []finding) (all []Properties) {
	for _, f := range findings {
		for _, service := range f.Services {
			for _, g := range service.Gates {
				all = append(all, Properties{
					ID: g.ID, Place: f.Place, Service: service.Name, Name: g.Name, Bookings: g.Bookings,
					Published: g.Published(), Reason: string(g.Reason), Radius: math.Round(g.Radius*10) / 10,
					NameNotes: g.NameNotes, RunnersUp: append([]string{}, g.RunnersUp...), Renamed: g.Renamed, centre: g.Centre,
				})
			}
		}
	}
	return all
}

func isGeoJSON(out string) bool {
	return out == "-" || job.IsFile(out) && slices.Contains([]string{".geojson", ".json"}, strings.ToLower(filepath.Ext(out)))
}

func gatesDestination(spec job.Gates) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Input: spec.Data, ID: "id"}
}

func bookingsDestination(spec job.Gates) datasets.Destination {
	return datasets.Destination{Path: spec.Bookings, Input: spec.Data, ID: spec.ID}
}

// checkOutputs refuses outputs that cannot be written, or that would replace the bookings, the names or each other.
func checkOutputs(spec job.Gates) error {
	outputs := []datasets.Destination{gatesDestination(spec)}
	if isGeoJSON(spec.Out) {
		outputs[0].Format = "jsonl" // any known format: only the path is checked
	}
	if spec.Bookings != "" {
		outputs = append(outputs, bookingsDestination(spec))
	}
	for _, output := range outputs {
		if err := output.Check(); err != nil {
			return err
		}
		if output.Input = (datasets.Source{Path: spec.Names}); spec.Names != "" && !output.IsClickHouse() {
			if err := output.Check(); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeGates(ctx context.Context, spec job.Gates, all []Properties) error {
	if isGeoJSON(spec.Out) {
		return datasets.WriteFile(ctx, gatesDestination(spec), func(w io.Writer) error { return writeGeoJSON(w, all) })
	}
	return datasets.WriteTable(ctx, gatesDestination(spec), gateColumns(all)...)
}

// writeGeoJSON puts each gate on its own line, so that two runs can be compared with diff.
func writeGeoJSON(w io.Writer, all []Properties) error {
	lines := make([]string, len(all))
	for i, gate := range all {
		lat, lon := gate.centre.Degrees()
		feature := geojson.FeatureOf[Properties]{ID: gate.ID, Type: "Feature", Geometry: orb.Point{lon, lat}, Properties: gate}
		line, err := json.Marshal(feature)
		if err != nil {
			return err
		}
		lines[i] = string(line)
	}
	_, err := fmt.Fprintf(w, "{\"type\":\"FeatureCollection\",\"features\":[\n%s\n]}\n", strings.Join(lines, ",\n"))
	return err
}

func gateColumns(all []Properties) []datasets.Values {
	return []datasets.Values{
		datasets.Text("id", steps.Pluck(all, func(g Properties) string { return g.ID })),
		datasets.Text("place", steps.Pluck(all, func(g Properties) string { return g.Place })),
		datasets.Text("service", steps.Pluck(all, func(g Properties) string { return g.Service })),
		datasets.Text("name", steps.Pluck(all, func(g Properties) string { return g.Name })),
		datasets.Number("lat", steps.Pluck(all, func(g Properties) float64 { lat, _ := g.centre.Degrees(); return lat })),
		datasets.Number("lon", steps.Pluck(all, func(g Properties) float64 { _, lon := g.centre.Degrees(); return lon })),
		datasets.Integer("bookings", steps.Pluck(all, func(g Properties) int { return g.Bookings })),
		datasets.Bool("published", steps.Pluck(all, func(g Properties) bool { return g.Published })),
		datasets.Text("reason", steps.Pluck(all, func(g Properties) string { return g.Reason })),
		datasets.Number("radius_m", steps.Pluck(all, func(g Properties) float64 { return g.Radius })),
		datasets.Integer("name_notes", steps.Pluck(all, func(g Properties) int { return g.NameNotes })),
		datasets.Text("runners_up", steps.Pluck(all, func(g Properties) string { return strings.Join(g.RunnersUp, "|") })),
		datasets.Bool("renamed", steps.Pluck(all, func(g Properties) bool { return g.Renamed })),
	}
}
