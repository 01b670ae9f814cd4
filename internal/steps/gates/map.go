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

const shades = 6

var (
	paper = color.NRGBA{0xf7, 0xf8, 0xfa, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xe8}
)

// placeMap is a plot.Plotter that draws a view to scale: the place's bins, the view's gates and their labels.
type placeMap struct {
	view
	heat gates.Heat

	canvas       draw.Canvas
	origin, bin  vg.Point // of the view's frame
	unitPerMetre vg.Length
	dots         []dot // one for each marker
}

type dot struct {
	centre vg.Point
	radius vg.Length
}

func newMap(heat gates.Heat, v view) report.Custom {
	chart := report.Custom{Plot: report.NewPlot("", ""), Height: 300}
	for _, gate := range v.markers {
		key := report.Key{Name: cmp.Or(gate.service, "published"), Color: gate.color, Style: report.Points}
		if !gate.Published() {
			key.Name = "not published"
		}
		if !slices.Contains(chart.Legend, key) {
			chart.Legend = append(chart.Legend, key)
		}
	}
	chart.Plot.HideAxes()
	chart.Plot.Add(&placeMap{view: v, heat: heat})
	return chart
}

// Plot implements plot.Plotter.
func (m *placeMap) Plot(canvas draw.Canvas, _ *plot.Plot) {
	const edge = 12 // keeps a dot, and a label beside it, on the paper
	east, north := m.frame.BinMetres()
	extent := vg.Point{X: vg.Length(east * float64(m.frame.Columns)), Y: vg.Length(north * float64(m.frame.Rows))}
	m.canvas, m.unitPerMetre = canvas, min((canvas.Size().X-2*edge)/extent.X, (canvas.Size().Y-2*edge)/extent.Y)
	m.bin = vg.Point{X: vg.Length(east), Y: vg.Length(north)}.Scale(m.unitPerMetre)
	m.origin = canvas.Center().Sub(extent.Scale(m.unitPerMetre / 2))
	m.fill(paper, canvas.Path())
	if !m.apart {
		m.drawBins()
	}
	m.placeDots()
	for i, gate := range slices.Backward(m.markers) {
		m.drawGate(gate, m.dots[i])
	}
	if scale := m.drawScale(); !m.overview {
		m.drawLabels(scale)
	}
}

// at converts a position in the frame's bins to one on the canvas.
func (m *placeMap) at(column, row float64) vg.Point {
	return rounded(m.origin.Add(vg.Point{X: m.bin.X * vg.Length(column), Y: m.bin.Y * vg.Length(row)}))
}

// rounded keeps the page small.
func rounded(p vg.Point) vg.Point {
	return vg.Point{X: vg.Length(math.Round(float64(p.X)*10) / 10), Y: vg.Length(math.Round(float64(p.Y)*10) / 10)}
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
	west, south, size := m.frame.Origin(m.heat)
	for _, bin := range m.heat.Bins {
		shade := int(shades * math.Log(float64(bin.Voters)/least) / math.Log((most+1)/least))
		column, row := west+size*float64(bin.Column), south+size*float64(bin.Row)
		square := vg.Rectangle{Min: nearestIn(m.canvas.Rectangle, m.at(column, row)),
			Max: nearestIn(m.canvas.Rectangle, m.at(column+size, row+size))}
		if square.Size().X > 0 && square.Size().Y > 0 {
			paths[shade] = append(paths[shade], square.Path()...)
		}
	}
	for shade, path := range paths {
		if len(path) > 0 {
			m.fill(color.NRGBA{0x12, 0x3f, 0x6e, uint8(45 + 210*shade/(shades-1))}, path)
		}
	}
}

// placeDots makes a dot larger than those that would hide it, as the same gate in another service does.
func (m *placeMap) placeDots() {
	const usual, inOverview, ring, largest = 2.4, 1.2, 1.3, 8
	m.dots = make([]dot, len(m.markers))
	for i, gate := range m.markers {
		own := dot{m.at(m.frame.Position(gate.Centre)), inOverview}
		if !m.overview {
			own.radius = usual
			for _, above := range m.dots[:i] {
				if apart(above.centre, own.centre) < ring {
					own.radius = min(max(own.radius, above.radius+ring), largest)
				}
			}
		}
		m.dots[i] = own
	}
}

func (m *placeMap) drawGate(gate marker, at dot) {
	circle := func(radius vg.Length) (path vg.Path) {
		path.Move(vg.Point{X: at.centre.X + radius, Y: at.centre.Y})
		path.Arc(at.centre, radius, 0, 2*math.Pi)
		return path
	}
	if radius := vg.Length(gate.Radius) * m.unitPerMetre; gate.Published() && radius > at.radius {
		m.canvas.SetLineStyle(draw.LineStyle{Color: gate.color, Width: 0.8})
		m.canvas.Stroke(circle(radius))
	}
	m.fill(gate.color, circle(at.radius))
}

// drawScale draws a bar of a round length that is at most a quarter of the map's width, and returns the room that it takes.
func (m *placeMap) drawScale() vg.Rectangle {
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
	return vg.Rectangle{Min: start, Max: start.Add(vg.Point{X: m.canvas.Size().X / 4, Y: 3 + style.Height(text)})}
}
