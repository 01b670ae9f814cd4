package gates

import (
	"iter"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/sluiceml/sluice/internal/report"
)

// A label's distance from its gate starts at nearestLabel and grows in steps. A name may be no farther than farthestName.
const nearestLabel, labelStep, farthestName vg.Length = 7, 6, 25

// label is a gate's number, and its name if there is room.
type label struct {
	text string
	box  vg.Rectangle
}

// drawLabels numbers every gate, then adds the names that fit. A line ties each label to its gate.
func (m *placeMap) drawLabels(scale vg.Rectangle) {
	fixed := []vg.Rectangle{scale}
	for _, dot := range m.dots {
		half := vg.Point{X: dot.radius + 1, Y: dot.radius + 1}
		fixed = append(fixed, vg.Rectangle{Min: dot.centre.Sub(half), Max: dot.centre.Add(half)})
	}
	labels := make([]label, len(m.markers))
	place := func(i int, text string, reach vg.Length) {
		taken := slices.Clone(fixed)
		for j, other := range labels {
			if j != i {
				taken = append(taken, other.box)
			}
		}
		if box, found := m.freeBox(i, text, reach, taken); found {
			labels[i] = label{text, box}
		}
	}
	for i, gate := range m.markers {
		place(i, strconv.Itoa(gate.number), m.canvas.Size().X)
	}
	for i, gate := range m.markers {
		if gate.Published() && gate.Name != "" {
			place(i, strconv.Itoa(gate.number)+" · "+gate.Name, farthestName)
		}
	}
	for i, gate := range m.markers {
		from, to := m.dots[i].centre, nearestIn(labels[i].box, m.dots[i].centre)
		m.canvas.StrokeLine2(draw.LineStyle{Color: gate.color, Width: 0.7}, from.X, from.Y, to.X, to.Y)
	}
	for i, gate := range m.markers {
		m.fill(white, labels[i].box.Path())
		m.canvas.SetLineStyle(draw.LineStyle{Color: gate.color, Width: 0.5})
		m.canvas.Stroke(labels[i].box.Path())
		m.canvas.FillText(labelStyle(), labels[i].box.Min.Add(vg.Point{X: 2, Y: 1}), labels[i].text)
	}
}

func labelStyle() draw.TextStyle {
	style := report.TextStyle()
	style.Font.Size = 8
	return style
}

// freeBox finds room for a text near a gate. At each distance it prefers the side that is farthest from the other gates.
func (m *placeMap) freeBox(gate int, text string, reach vg.Length, taken []vg.Rectangle) (best vg.Rectangle, found bool) {
	size := vg.Point{X: labelStyle().Width(text) + 4, Y: labelStyle().Height(text) + 1}
	for distance := nearestLabel; distance <= reach && !found; distance += labelStep {
		widest := -1.0
		for box := range boxesAround(m.dots[gate].centre, distance, size) {
			overlaps := func(other vg.Rectangle) bool {
				return box.Min.X < other.Max.X+1 && other.Min.X < box.Max.X+1 && box.Min.Y < other.Max.Y+1 && other.Min.Y < box.Max.Y+1
			}
			if !m.canvas.Contains(box.Min) || !m.canvas.Contains(box.Max) || slices.ContainsFunc(taken, overlaps) {
				continue
			}
			clearance := math.MaxFloat64
			for other, dot := range m.dots {
				if other != gate {
					clearance = min(clearance, apart(nearestIn(box, dot.centre), dot.centre))
				}
			}
			if clearance > widest {
				best, widest, found = box, clearance, true
			}
		}
	}
	return best, found
}

// boxesAround yields boxes on all sides of a point, from the top on.
func boxesAround(centre vg.Point, distance vg.Length, size vg.Point) iter.Seq[vg.Rectangle] {
	const sides = 16
	return func(yield func(vg.Rectangle) bool) {
		for side := range sides {
			east, north := math.Sincos(2 * math.Pi * float64(side) / sides)
			outwards := func(direction float64, size vg.Length) vg.Length {
				return distance*vg.Length(direction) + size*vg.Length(min(max(2*direction, -1), 1)-1)/2
			}
			corner := rounded(centre.Add(vg.Point{X: outwards(east, size.X), Y: outwards(north, size.Y)}))
			if !yield(vg.Rectangle{Min: corner, Max: rounded(corner.Add(size))}) {
				return
			}
		}
	}
}

func nearestIn(box vg.Rectangle, to vg.Point) vg.Point {
	return vg.Point{X: min(max(to.X, box.Min.X), box.Max.X), Y: min(max(to.Y, box.Min.Y), box.Max.Y)}
}

func apart(a, b vg.Point) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }
