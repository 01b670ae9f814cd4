package job

import (
	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/gates"
	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Gates finds and names the pickup gates of places, from past bookings.
type Gates struct {
	// Name groups the runs whose gates keep their ids.
	Name string          `json:"name"`
	Data datasets.Source `json:"data"`

	// Columns of Data. Only Lat and Lon are required.
	Lat     string `json:"lat"`
	Lon     string `json:"lon"`
	Place   string `json:"place,omitempty"`
	Service string `json:"service,omitempty"`
	Note    string `json:"note,omitempty"`
	Rider   string `json:"rider,omitempty"`
	ID      string `json:"id,omitempty"`

	Out      string `json:"out"`                // the gates: GeoJSON, or any table
	Bookings string `json:"bookings,omitempty"` // a table of each booking with its gate
	Names    string `json:"names,omitempty"`    // a file whose columns id and name override names

	Chatter   []string           `json:"chatter,omitempty"` // words and phrases that no name may hold
	Anonymize anonymize.Settings `json:"anonymize,omitzero"`

	MinBookings int     `json:"min_bookings"`
	MinRiders   int     `json:"min_riders"`
	MinNotes    int     `json:"min_notes"`
	MaxRadius   float64 `json:"max_radius"` // metres
	Maps        int     `json:"maps"`       // how many of the busiest places the report draws
}

// Kind implements Spec.
func (*Gates) Kind() string { return "gates" }

// Title implements Spec.
func (g *Gates) Title() string { return g.Name }

// SetDefaults implements Spec.
func (g *Gates) SetDefaults() {
	rules := gates.DefaultRules()
	g.Name, g.Maps = "pickups", 1000
	g.MinBookings, g.MinRiders, g.MinNotes, g.MaxRadius = rules.MinBookings, rules.MinRiders, rules.MinNotes, rules.MaxRadius
}

// Paths implements Spec.
func (g *Gates) Paths() Paths {
	return Paths{Tables: []*datasets.Source{&g.Data}, Files: []*string{&g.Names}, Outputs: []*string{&g.Out, &g.Bookings}}
}

// Seal implements Sealer.
func (g *Gates) Seal() { g.Anonymize = g.Anonymize.Sealed() }

// Rules returns the checks that decide whether a gate is published.
func (g *Gates) Rules() gates.Rules {
	return gates.Rules{
		MinBookings: g.MinBookings, MinRiders: g.MinRiders, MinNotes: g.MinNotes, MaxRadius: g.MaxRadius,
		Riders: g.Rider != "", Notes: g.Note != "",
	}
}

// Validate implements Spec.
func (g *Gates) Validate() error {
	lat, lon := classifier.Fold(g.Lat), classifier.Fold(g.Lon)
	switch {
	case lat == "" || lon == "":
		return usererr.New("the columns of coordinates are not named").Then("name them with --lat and --lon")
	case lat == lon:
		return usererr.New("--lat and --lon both name the column %q", g.Lat).Then("name one column for each")
	case g.Out == "":
		return usererr.New("no output is named").Then("add --out gates.geojson")
	case g.Bookings == g.Out:
		return usererr.New("--out and --bookings both name %s", g.Out).Then("give each its own file")
	case g.Bookings != "" && g.ID == "" && (datasets.Destination{Path: g.Bookings}).IsClickHouse():
		return usererr.New("a ClickHouse table of bookings needs an id for each").Then("name the column that holds it with --id")
	case g.Names != "" && !IsFile(g.Names):
		return usererr.New("--names must be a file").Then("save the columns id and name as CSV")
	case g.MinBookings < 1 || g.MinRiders < 2 || g.MinNotes < 2:
		return usererr.New("min_bookings must be at least 1, and min_riders and min_notes at least 2").
			Then("raise them: one person's pin or words must not be published")
	case !(g.MaxRadius > 0) || g.Maps < 0:
		return usererr.New("max_radius must be above 0, and maps not below it").Then("correct them, or leave them out")
	}
	return usererr.First(checkData(g.Data.Path), store.CheckName(g.Name), g.Anonymize.Check())
}
