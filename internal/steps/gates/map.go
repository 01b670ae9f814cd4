package gates

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/models/gates"
)

const (
	shades     = 6
	mostLabels = 30
)

var (
	paper = color.NRGBA{0xf7, 0xf8, 0xfa, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xd8}
)

// marker is a gate on a map.
type marker struct {
	gates.Gate
	color color.Color
}

// placeMap is a plot.Plotter that draws a place to scale: its bins, its gates and their names.
type placeMap struct {
	heat    gates.Heat
	markers []marker // published ones first, then the busiest

	canvas       draw.Canvas
	origin, bin  vg.Point
	unitPerMetre vg.Length
}

// newMap lays a place out. Colours numbers the services, so that each has one colour in all maps.
func newMap(f finding, wide bool, colours map[string]int) report.Custom {
	m := &placeMap{heat: f.Heat}
	chart := report.Custom{Plot: report.NewPlot("", ""), Height: 300}
	for _, service := range f.Services {
		if _, seen := colours[service.Name]; !seen {
			colours[service.Name] = len(colours) + 1 // the first colour is too like the bins'
		}
		own := report.Color(colours[service.Name])
		chart.Legend = append(chart.Legend, report.Key{Name: cmp.Or(service.Name, "published"), Color: own, Style: report.Points})
		for _, gate := range service.Gates {
			if m.markers = append(m.markers, marker{gate, own}); !gate.Published() {
				m.markers[len(m.markers)-1].color = report.Grey
			}
		}
	}
	if _, found, published := f.totals(); published < found {
		chart.Legend = append(chart.Legend, report.Key{Name: "not published", Color: report.Grey, Style: report.Points})
	}
	slices.SortStableFunc(m.markers, func(a, b marker) int {
		return cmp.Or(cmp.Compare(min(len(a.Reason), 1), min(len(b.Reason), 1)), cmp.Compare(b.Bookings, a.Bookings))
	})
	if east, north := f.Heat.BinMetres(); wide {
		shape := north * float64(f.Heat.Rows) / (east * float64(f.Heat.Columns))
		chart.Height = min(max(report.WideFigureWidth*vg.Length(shape), 300), 600)
	}
	chart.Plot.HideAxes()
	chart.Plot.Add(m)
	return chart
}

func (f finding) busiestGate() (busiest gates.Gate) {
	for _, service := range f.Services {
		for _, gate := range service.Gates {
			if gate.Bookings > busiest.Bookings {
				busiest = gate
			}
		}
	}
	return busiest
}

// Plot implements plot.Plotter.
func (m *placeMap) Plot(canvas draw.Canvas, _ *plot.Plot) {
	east, north := m.heat.BinMetres()
	extent := vg.Point{X: vg.Length(east * float64(m.heat.Columns)), Y: vg.Length(north * float64(m.heat.Rows))}
	m.canvas, m.unitPerMetre = canvas, min(canvas.Size().X/extent.X, canvas.Size().Y/extent.Y)
	m.bin = vg.Point{X: vg.Length(east), Y: vg.Length(north)}.Scale(m.unitPerMetre)
	m.origin = canvas.Center().Sub(extent.Scale(m.unitPerMetre / 2))
	m.fill(paper, canvas.Path())
	m.drawBins()
	for _, gate := range slices.Backward(m.markers) {
		m.drawGate(gate)
	}
	m.drawLabels()
	m.drawScale()
}

// at converts a position in bins to one on the canvas. It is rounded, which keeps the page small.
func (m *placeMap) at(column, row float64) vg.Point {
	round := func(length vg.Length) vg.Length { return vg.Length(math.Round(float64(length)*10) / 10) }
	return vg.Point{X: round(m.origin.X + m.bin.X*vg.Length(column)), Y: round(m.origin.Y + m.bin.Y*vg.Length(row))}
}

func (m *placeMap) fill(c color.Color, path vg.Path) {
	m.canvas.SetColor(c)
	m.canvas.Fill(path)
}

// drawBins shades by the logarithm of the count, since gates differ a hundredfold.
func (m *placeMap) drawBins() {
	if len(m.heat.Bins) == 0 {
		return
	}
	byVoters := func(a, b gates.Bin) int { return cmp.Compare(a.Voters, b.Voters) }
	least, most := float64(slices.MinFunc(m.heat.Bins, byVoters).Voters), float64(slices.MaxFunc(m.heat.Bins, byVoters).Voters)
	var paths [shades]vg.Path
	for _, bin := range m.heat.Bins {
		shade := int(shades * math.Log(float64(bin.Voters)/least) / math.Log((most+1)/least))
		column, row := float64(bin.Column), float64(bin.Row)
		paths[shade] = append(paths[shade], vg.Rectangle{Min: m.at(column, row), Max: m.at(column+1, row+1)}.Path()...)
	}
	for shade, path := range paths {
		if len(path) > 0 {
			m.fill(color.NRGBA{0x12, 0x3f, 0x6e, uint8(45 + 210*shade/(shades-1))}, path)
		}
	}
}

func (m *placeMap) drawGate(gate marker) {
	centre := m.at(m.heat.Position(gate.Centre))
	if !m.canvas.Contains(centre) {
		return
	}
	circle := func(radius vg.Length) (path vg.Path) {
		path.Move(vg.Point{X: centre.X + radius, Y: centre.Y})
		path.Arc(centre, radius, 0, 2*math.Pi)
		return path
	}
	const crowd = 200 // gates, from which their dots must shrink
	dot := vg.Length(2.6)
	if len(m.markers) > crowd {
		dot = 1
	}
	if radius := vg.Length(gate.Radius) * m.unitPerMetre; gate.Published() && radius > dot {
		m.canvas.SetLineStyle(draw.LineStyle{Color: gate.color, Width: 1})
		m.canvas.Stroke(circle(radius))
	}
	m.fill(gate.color, circle(dot))
}

// drawLabels writes each published gate's name, or else its bookings, at the first side of it that is free.
func (m *placeMap) drawLabels() {
	style := report.TextStyle()
	var taken []vg.Rectangle
	for _, gate := range m.markers[:min(len(m.markers), mostLabels)] {
		centre, half := m.at(m.heat.Position(gate.Centre)), vg.Point{X: 3, Y: 3}
		if gate.Published() {
			taken = append(taken, vg.Rectangle{Min: centre.Sub(half), Max: centre.Add(half)})
		}
	}
	var labelled []marker
	for _, gate := range m.markers {
		twin := func(other marker) bool { // the same gate in another service
			return other.Name == gate.Name && other.color != gate.color && other.Centre.Metres(gate.Centre) < gate.Radius
		}
		if !gate.Published() || len(labelled) == mostLabels || slices.ContainsFunc(labelled, twin) {
			continue
		}
		text := cmp.Or(gate.Name, report.Count(gate.Bookings))
		size := vg.Point{X: style.Width(text) + 4, Y: style.Height(text)}
		if box, free := m.freeBox(gate, size, taken); free {
			m.fill(white, box.Path())
			m.canvas.FillText(style, box.Min.Add(vg.Point{X: 2}), text)
			taken, labelled = append(taken, box), append(labelled, gate)
		}
	}
}

func (m *placeMap) freeBox(gate marker, size vg.Point, taken []vg.Rectangle) (vg.Rectangle, bool) {
	centre, gap := m.at(m.heat.Position(gate.Centre)), min(max(vg.Length(gate.Radius)*m.unitPerMetre, 4), 12)
	for _, offset := range []vg.Point{
		{X: -size.X / 2, Y: gap}, {X: -size.X / 2, Y: -gap - size.Y}, {X: gap, Y: -size.Y / 2}, {X: -gap - size.X, Y: -size.Y / 2},
	} {
		box := vg.Rectangle{Min: centre.Add(offset), Max: centre.Add(offset).Add(size)}
		overlaps := func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if m.canvas.Contains(box.Min) && m.canvas.Contains(box.Max) && !slices.ContainsFunc(taken, overlaps) {
			return box, true
		}
	}
	return vg.Rectangle{}, false
}

// drawScale draws a bar of a round length that is at most a quarter of the map's width.
func (m *placeMap) drawScale() {
	room := float64(m.canvas.Size().X / 4 / m.unitPerMetre)
	metres := math.Pow(10, math.Floor(math.Log10(room)))
	if room >= 5*metres {
		metres *= 5
	} else if room >= 2*metres {
		metres *= 2
	}
	text := fmt.Sprintf("%.0f m", metres)
	if metres >= 1000 {
		text = fmt.Sprintf("%.0f km", metres/1000)
	}
	start, style := m.canvas.Min.Add(vg.Point{X: 10, Y: 10}), report.TextStyle()
	m.fill(style.Color, vg.Rectangle{Min: start, Max: start.Add(vg.Point{X: vg.Length(metres) * m.unitPerMetre, Y: 2})}.Path())
	m.canvas.FillText(style, start.Add(vg.Point{Y: 3}), text)
}
