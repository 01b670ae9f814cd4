package gates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/gates"
)

// mostTableRows bounds one place's table, and those of all the places that are not drawn together.
const mostTableRows = 10_000

func newPage(spec job.Gates, result Result, findings []finding) report.Page {
	share := func(rows int) string { return report.Percent(float64(rows) / float64(result.Rows.Used)) }
	page := report.Page{
		Kind: "Gates report", Title: spec.Name, Answer: result.Answer(), Input: spec.Data.String(), Written: time.Now(),
		Lead: []report.Block{report.KeyFigures{
			{Label: "Published gates", Value: report.Count(result.Published), Detail: "of " + report.Count(result.Gates) + " found"},
			{Label: "Bookings at them", Value: share(result.Rows.AtGates), Detail: "of " + report.Count(result.Rows.Used)},
			{Label: "Default and saved pins", Value: share(result.Rows.SetAside), Detail: "of bookings, set aside"},
		}},
	}
	for _, note := range result.Notes {
		page.Lead = append(page.Lead, report.Note(note))
	}
	page.Sections = []report.Section{
		{Title: "Places", Blocks: placeBlocks(findings, spec)},
		{Title: "Held back", Blocks: heldBack(result, findings)},
	}
	return page
}

// Answer says in one sentence what was found.
func (r Result) Answer() string {
	return fmt.Sprintf("Published %s of %s at %s, from %s.",
		report.Count(r.Published), plural(r.Gates, "gate"), plural(r.Places, "place"), plural(r.Rows.Used, "booking"))
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return report.Count(count) + " " + noun
}

func (f finding) title() string { return cmp.Or(f.Place, "All bookings") }

func (f finding) totals() (bookings, found, published int) {
	for _, service := range f.Services {
		bookings, found = bookings+service.Bookings, found+len(service.Gates)
		for _, gate := range service.Gates {
			if gate.Published() {
				published++
			}
		}
	}
	return bookings, found, published
}

// placeBlocks lists the places that have a gate, and draws the busiest.
func placeBlocks(findings []finding, spec job.Gates) []report.Block {
	bookings := func(f finding) int { bookings, _, _ := f.totals(); return bookings }
	places := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { _, found, _ := f.totals(); return found == 0 })
	slices.SortStableFunc(places, func(a, b finding) int { return cmp.Compare(bookings(b), bookings(a)) })
	if len(places) == 0 {
		return nil
	}
	gateLookup, colours, undrawn := report.Directory{Search: "Find a place, a gate's name or an id"}, map[string]int{}, 0
	for i := 0; i < len(places) && undrawn < mostTableRows; i++ {
		markers := markersOf(places[i], colours)
		bookings, found, published := places[i].totals()
		blocks := []report.Block{report.Paragraph(fmt.Sprintf("%s; %s of %s published.", plural(bookings, "booking"),
			report.Count(published), plural(found, "gate")))}
		if i < spec.Maps {
			blocks = append(blocks, mapBlocks(places[i].Heat, markers, spec.Maps)...)
		} else {
			undrawn += len(markers)
		}
		gateLookup.Entries = append(gateLookup.Entries, report.Entry{Title: places[i].title(),
			Blocks: append(blocks, gateBlocks(markers, spec)...)})
	}
	blocks := []report.Block{report.Paragraph("The busiest places come first. Each gate has the same number on its map as in its table. " +
		"North is up, and darker squares hold more people; a square with fewer than three is blank. " +
		"A circle holds four fifths of a gate's bookings. Counted bookings leave out repeats by one rider or on one pin.")}
	if len(places) > spec.Maps {
		blocks = append(blocks, report.Note(fmt.Sprintf("%s of %s places are drawn, and %s listed; set maps to see more. The output has "+
			"every gate.", report.Count(spec.Maps), report.Count(len(places)), report.Count(len(gateLookup.Entries)))))
	}
	return append(blocks, gateLookup)
}

func mapBlocks(heat gates.Heat, markers []marker, most int) (blocks []report.Block) {
	views := viewsOf(heat, markers)
	if closer := len(views) - 1; closer > most {
		blocks = append(blocks, report.Note(fmt.Sprintf("%s of %s further maps are drawn; set maps to see more.", report.Count(most),
			report.Count(closer))))
		views = views[:most+1]
	}
	return append(blocks, report.Figures(steps.Pluck(views, func(v view) report.Figure {
		figure := report.Figure{Chart: newMap(heat, v)}
		if len(views) > 1 && !v.overview {
			numbers := steps.Pluck(v.markers, func(m marker) string { return strconv.Itoa(m.number) })
			figure.Caption = fmt.Sprintf("This map marks %s; the other gates are on other maps.", strings.Join(numbers, ", "))
		}
		switch {
		case v.overview:
			figure.Caption = "These gates are too many to number here. The closer maps that follow number them."
		case v.apart:
			figure.Caption = "Far from the other gates, so no bookings are shaded. " + figure.Caption
		}
		return figure
	})))
}

func gateBlocks(markers []marker, spec job.Gates) []report.Block {
	status := func(g marker) string {
		if g.Reason == gates.TooFewBookings {
			return fmt.Sprintf("%s: %s counted, %s needed", g.Reason, report.Count(g.Counted), report.Count(spec.Rules().MinBookings))
		}
		return cmp.Or(string(g.Reason), "published")
	}
	latitude := func(g marker) string { lat, _ := g.Centre.Degrees(); return report.Decimal(lat, 5) }
	longitude := func(g marker) string { _, lon := g.Centre.Degrees(); return report.Decimal(lon, 5) }
	columns := []struct {
		report.Column
		shown bool
		cell  func(marker) string
	}{
		{report.Column{Name: "No.", Numeric: true}, true, func(g marker) string { return strconv.Itoa(g.number) }},
		{report.Column{Name: "Name"}, spec.Note != "" || spec.Names != "", func(g marker) string { return g.Name }},
		{report.Column{Name: "Service"}, spec.Service != "", func(g marker) string { return g.service }},
		{report.Column{Name: "Status"}, true, status},
		{report.Column{Name: "Bookings", Numeric: true}, true, func(g marker) string { return report.Count(g.Bookings) }},
		{report.Column{Name: "Counted", Numeric: true}, true, func(g marker) string { return report.Count(g.Counted) }},
		{report.Column{Name: "Radius (m)", Numeric: true}, true, func(g marker) string { return report.Decimal(g.Radius, 0) }},
		{report.Column{Name: "Latitude", Numeric: true}, true, latitude},
		{report.Column{Name: "Longitude", Numeric: true}, true, longitude},
		{report.Column{Name: "Runners-up"}, spec.Note != "", func(g marker) string { return strings.Join(g.RunnersUp, ", ") }},
		{report.Column{Name: "Id"}, true, func(g marker) string { return g.ID }},
	}
	table := report.Table{Rows: make([][]string, min(len(markers), mostTableRows))}
	for _, column := range columns {
		if column.shown {
			table.Columns = append(table.Columns, column.Column)
			for i := range table.Rows {
				table.Rows[i] = append(table.Rows[i], column.cell(markers[i]))
			}
		}
	}
	if len(markers) > mostTableRows {
		return []report.Block{table, report.Note("These are the first " + report.Count(mostTableRows) + "; the output has all.")}
	}
	return []report.Block{table}
}

func heldBack(result Result, findings []finding) (blocks []report.Block) {
	reasons := report.Table{Columns: slices.Concat(report.Texts("Why a gate is not published"), report.Numbers("Gates"))}
	for _, reason := range slices.Sorted(maps.Keys(result.Unpublished)) {
		reasons.Rows = append(reasons.Rows, []string{reason, report.Count(result.Unpublished[reason])})
	}
	bare := report.Table{Columns: slices.Concat(report.Texts("Place with no gate", "Why"), report.Numbers("Bookings"))}
	for _, f := range findings {
		if bookings, found, _ := f.totals(); found == 0 && len(bare.Rows) < mostTableRows {
			why := cmp.Or(f.Failure, "no spot has enough people")
			bare.Rows = append(bare.Rows, []string{f.title(), why, report.Count(bookings)})
		}
	}
	for _, table := range []report.Table{reasons, bare} {
		if len(table.Rows) > 0 {
			blocks = append(blocks, table)
		}
	}
	return blocks
}
