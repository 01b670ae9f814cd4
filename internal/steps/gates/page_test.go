package gates

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/job"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/gates"
)

// placeOf makes up a place with gates scattered over so many degrees. Its last gate is unpublished, and 20 km away.
func placeOf(name string, count int, spread float64) finding {
	random, service := rand.New(rand.NewPCG(uint64(count), 1)), serviceFinding{Name: "ride", Bookings: 100}
	for i := range count {
		gate := gates.Gate{ID: fmt.Sprintf("g-%s-%d", name, i), Name: fmt.Sprint("the long north lobby ", i), Bookings: 90, Counted: 80,
			Radius: 9}
		gate.Centre, _ = gates.PinAt(1.3+spread*random.Float64(), 103.8+spread*random.Float64())
		if i == count-1 {
			gate.Centre.Lat, gate.Counted, gate.Reason = gate.Centre.Lat+2e6, 14, gates.TooFewBookings
		}
		service.Gates = append(service.Gates, gate)
	}
	return finding{Place: name, Services: []serviceFinding{service},
		Heat: gates.NewHeat(gates.Place{Services: make([]gates.Service, 1)}, []gates.Clustering{service.Clustering})}
}

func pageOf(findings ...finding) report.Page {
	spec := job.Gates{Note: "note", Service: "service"}
	spec.SetDefaults()
	return newPage(spec, Result{Rows: Rows{Used: 100}}, findings)
}

func TestEveryGateIsNumberedOnAMapAndInItsTable(t *testing.T) {
	tab := browsertest.Open(t, 1200, pageOf(placeOf("roomy", 4, 0.002), placeOf("stacked", 31, 0.000001),
		placeOf("town", 300, 0.02)).Render)
	const shown = `document.querySelectorAll('article').forEach(a => a.style.contentVisibility = 'visible');`
	browsertest.Require(tab, t, map[string]string{
		"each row has one label": `[...document.querySelectorAll('article')].every(place => {
			const labels = [...place.querySelectorAll('svg text')].map(text => text.textContent).filter(text => !/^\d+ k?m$/.test(text))
			const rows = [...place.querySelectorAll('tbody tr')].map(row => [...row.cells].map(cell => cell.textContent))
			return labels.length === rows.length &&
				rows.every(([number, name]) => labels.includes(number) || labels.includes(number + ' · ' + name)) })`,
		"labels are whole, and apart": shown + `[...document.querySelectorAll('svg')].every(map => {
			const boxes = [...map.querySelectorAll('text')].map(text => text.getBoundingClientRect()), frame = map.getBoundingClientRect()
			return boxes.every((a, i) => a.width > 0 && a.left >= frame.left && a.right <= frame.right && a.top >= frame.top &&
				a.bottom <= frame.bottom &&
				boxes.slice(0, i).every(b => a.left >= b.right || b.left >= a.right || a.top >= b.bottom || b.top >= a.bottom)) })`,
		"names are given where they fit": `document.querySelector('svg').textContent.includes('1 · the long north lobby 0')`,
		"rows have coordinates":          `/1\.30\d{3}103\.80\d{3}/.test(document.querySelector('tbody tr').textContent)`,
		"the tested count is shown":      `document.body.textContent.includes('too few bookings: 14 counted, 20 needed')`,
	})
	browsertest.AsPrinted(tab, t)
	browsertest.Require(tab, t, map[string]string{"it fits the paper": `document.documentElement.scrollWidth <= innerWidth`})
}

func TestAThousandPlacesHaveAnIndexAndASearch(t *testing.T) {
	var findings []finding
	for i := range 1000 {
		findings = append(findings, placeOf(fmt.Sprintf("Café <b>%03d", 999-i), 2, 0.001))
	}
	tab := browsertest.Open(t, 400, pageOf(findings...).Render)
	browsertest.Require(tab, t, map[string]string{
		"the index is in order": `document.querySelectorAll('.index a').length === 1000 &&
			document.querySelector('.index a').textContent === 'Café <b>000'`,
		"it fits a phone": `document.documentElement.scrollWidth <= 400`,
	})
	for typed, want := range map[string]string{"cafe <B>123": "Café <b>123", "<b>045-1": "Café <b>045"} { // a place, and an id
		browsertest.Require(tab, t, map[string]string{"there is a search": `!document.querySelector('search input').select()`})
		browsertest.Do(tab, t, chromedp.KeyEvent(typed))
		browsertest.Require(tab, t, map[string]string{"the search finds " + want: fmt.Sprintf(
			`[...document.querySelectorAll('article:not([hidden]) > h3, .index li:not([hidden])')].map(e => e.textContent).join() === %q &&
			document.querySelector('output').value === '1 of 1,000'`, strings.Join([]string{want, want}, ","))})
	}
}

func TestViewsHoldEachGateOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := placeOf("p", rapid.IntRange(1, 200).Draw(t, "gates"), rapid.Float64Range(0, 60).Draw(t, "spread"))
		markers, numbered := markersOf(f, map[string]int{}), map[int]int{}
		for _, v := range slices.DeleteFunc(viewsOf(f.Heat, markers), func(v view) bool { return v.overview }) {
			for _, m := range v.markers {
				if numbered[m.number]++; numbered[m.number] > 1 || !v.frame.Contains(m.Centre) || len(v.markers) > mostLabels {
					t.Fatalf("gate %d is on %+v", m.number, v.frame)
				}
			}
		}
		if len(numbered) != len(markers) {
			t.Fatalf("%d of %d are numbered", len(numbered), len(markers))
		}
	})
}
