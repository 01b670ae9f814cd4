package gates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/report"
)

const (
	mostWideMaps  = 6
	mostTableRows = 10_000
)

func newPage(spec job.Gates, result Result, findings []finding, all []Properties) report.Page {
	share := func(rows int) string { return report.Percent(float64(rows) / float64(result.Rows.Used)) }
	page := report.Page{
		Kind: "Gates report", Title: spec.Name, Answer: result.Answer(),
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
		{Title: "Maps", Blocks: mapBlocks(findings, spec.Maps)},
		{Title: "Gates", Blocks: gateBlocks(all, spec)},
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

// mapBlocks draws the busiest places that have a gate.
func mapBlocks(findings []finding, most int) []report.Block {
	bookings := func(f finding) int { bookings, _, _ := f.totals(); return bookings }
	drawn := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { _, found, _ := f.totals(); return found == 0 })
	slices.SortStableFunc(drawn, func(a, b finding) int { return cmp.Compare(bookings(b), bookings(a)) })
	if len(drawn) == 0 || most == 0 {
		return nil
	}
	blocks := []report.Block{report.Paragraph("The busiest places come first. North is up, and darker squares hold more people; " +
		"a square with fewer than three is blank. A circle holds four fifths of a gate's bookings.")}
	if len(drawn) > most {
		blocks = append(blocks, report.Note(fmt.Sprintf("%s of %s places are drawn; set maps to see more.", report.Count(most), report.Count(len(drawn)))))
		drawn = drawn[:most]
	}
	figures, colours := make(report.Figures, len(drawn)), map[string]int{}
	for i, f := range drawn {
		bookings, found, published := f.totals()
		wide := len(drawn) <= mostWideMaps
		lat, lon := f.busiestGate().Centre.Degrees()
		figures[i] = report.Figure{
			Title: f.title(), Chart: newMap(f, wide, colours), Wide: wide,
			Caption: fmt.Sprintf("%s; %s of %s published; the busiest at %.4f, %.4f.", plural(bookings, "booking"), report.Count(published), plural(found, "gate"), lat, lon),
		}
	}
	return append(blocks, figures)
}

func gateBlocks(all []Properties, spec job.Gates) []report.Block {
	if len(all) == 0 {
		return nil
	}
	var table report.Table
	columns := []struct {
		report.Column
		shown bool
		cell  func(Properties) string
	}{
		{report.Column{Name: "Place"}, spec.Place != "", func(g Properties) string { return g.Place }},
		{report.Column{Name: "Service"}, spec.Service != "", func(g Properties) string { return g.Service }},
		{report.Column{Name: "Name"}, spec.Note != "" || spec.Names != "", func(g Properties) string { return g.Name }},
		{report.Column{Name: "Bookings", Numeric: true}, true, func(g Properties) string { return report.Count(g.Bookings) }},
		{report.Column{Name: "Radius (m)", Numeric: true}, true, func(g Properties) string { return report.Decimal(g.Radius, 0) }},
		{report.Column{Name: "Status"}, true, func(g Properties) string { return cmp.Or(g.Reason, "published") }},
		{report.Column{Name: "Runners-up"}, spec.Note != "", func(g Properties) string { return strings.Join(g.RunnersUp, ", ") }},
		{report.Column{Name: "Id"}, true, func(g Properties) string { return g.ID }},
	}
	table.Rows = make([][]string, min(len(all), mostTableRows))
	for _, column := range columns {
		if column.shown {
			table.Columns = append(table.Columns, column.Column)
			for i := range table.Rows {
				table.Rows[i] = append(table.Rows[i], column.cell(all[i]))
			}
		}
	}
	if len(all) > mostTableRows {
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
