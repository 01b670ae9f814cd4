package gates

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/gates"
)

// mostLabels is how many gates one map has room to number.
const mostLabels = 30

// marker is a gate as the report shows it.
type marker struct {
	gates.Gate
	number  int // within its place, from 1
	service string
	color   color.Color
}

// markersOf numbers a place's gates: the published ones first, then the busiest.
// Colours numbers the services, so that each has one colour in all maps.
func markersOf(f finding, colours map[string]int) (markers []marker) {
	for _, service := range f.Services {
		if _, seen := colours[service.Name]; !seen {
			colours[service.Name] = len(colours) + 1 // the first colour is too like the bins'
		}
		for _, gate := range service.Gates {
			own := report.Grey
			if gate.Published() {
				own = report.Color(colours[service.Name])
			}
			markers = append(markers, marker{Gate: gate, service: service.Name, color: own})
		}
	}
	slices.SortStableFunc(markers, func(a, b marker) int {
		return cmp.Or(cmp.Compare(min(len(a.Reason), 1), min(len(b.Reason), 1)), cmp.Compare(b.Bookings, a.Bookings))
	})
	for i := range markers {
		markers[i].number = i + 1
	}
	return markers
}

// view is one map of a place.
type view struct {
	frame   gates.Heat // only its extent counts
	markers []marker
	// overview is set if the gates are too many to number. Closer views follow it.
	overview bool
	// apart is set if the gates lie beyond the place's heat, so that no bookings are shaded around them.
	apart bool
}

// viewsOf returns maps on which each gate is numbered exactly once.
func viewsOf(heat gates.Heat, markers []marker) (views []view) {
	beyond := func(m marker) bool { return !heat.Contains(m.Centre) }
	inside := slices.DeleteFunc(slices.Clone(markers), beyond)
	views = append(views, view{frame: heat, markers: inside, overview: len(inside) > mostLabels})
	if len(inside) > mostLabels {
		views = append(views, closerViews(inside, false)...)
	}
	return append(views, closerViews(slices.DeleteFunc(slices.Clone(markers), func(m marker) bool { return !beyond(m) }), true)...)
}

// closerViews cuts gates in two across their longer side, at the widest gap near the middle, until each part can be numbered.
func closerViews(markers []marker, apart bool) []view {
	if len(markers) == 0 {
		return nil
	}
	frame := gates.Frame(steps.Pluck(markers, func(m marker) gates.Pin { return m.Centre }))
	if len(markers) <= mostLabels {
		slices.SortFunc(markers, func(a, b marker) int { return cmp.Compare(a.number, b.number) })
		return []view{{frame: frame, markers: markers, apart: apart}}
	}
	east, north := frame.BinMetres()
	along := func(m marker) float64 {
		column, row := frame.Position(m.Centre)
		if east*float64(frame.Columns) > north*float64(frame.Rows) {
			return column
		}
		return row
	}
	sorted := slices.SortedStableFunc(slices.Values(markers), func(a, b marker) int { return cmp.Compare(along(a), along(b)) })
	gapBefore := func(i int) float64 { return along(sorted[i]) - along(sorted[i-1]) }
	cut := len(sorted) / 2
	for i := len(sorted) / 4; i <= 3*len(sorted)/4; i++ {
		if gapBefore(i) > gapBefore(cut) {
			cut = i
		}
	}
	return append(closerViews(sorted[:cut], apart), closerViews(sorted[cut:], apart)...)
}
