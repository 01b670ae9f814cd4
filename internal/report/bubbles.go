package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bubbles is a map of named circles, with no axes. The earlier ones have first claim to room for their names.
type Bubbles []Bubble

// Bubble is one circle.
type Bubble struct {
	Name       string
	X, Y, Size float64 // the area follows the size
	Muted      bool
}

func (c Bubbles) layout() (Custom, error) { //nolint:unparam // It implements Chart.
	p := NewPlot("", "")
	p.HideAxes()
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, b := range c {
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = min(p.X.Min, b.X), max(p.X.Max, b.X), min(p.Y.Min, b.Y), max(p.Y.Max, b.Y)
	}
	p.Add(c)
	return Custom{Plot: p, Height: min(260+6*vg.Length(len(c)), 620)}, nil
}

// Plot implements plot.Plotter.
func (c Bubbles) Plot(canvas draw.Canvas, p *plot.Plot) {
	largest := 1.0
	for _, b := range c {
		largest = max(largest, b.Size)
	}
	widest := vg.Length(min(30, 130/math.Sqrt(float64(len(c)))))
	inner := draw.Crop(canvas, 75, -75, widest+2, -widest-2)
	x, y := p.Transforms(&inner)
	for _, b := range c {
		shade := Color(0)
		if b.Muted {
			shade = Grey
		}
		shade.A = 0x50
		radius := max(widest*vg.Length(math.Sqrt(b.Size/largest)), 2)
		canvas.DrawGlyph(draw.GlyphStyle{Color: shade, Radius: radius, Shape: draw.CircleGlyph{}}, vg.Point{X: x(b.X), Y: y(b.Y)})
	}
	style := TextStyle()
	style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
	var written []vg.Rectangle
	for _, b := range c {
		name := shorten(b.Name)
		half := vg.Point{X: style.Width(name)/2 + 4, Y: style.Font.Size * 0.6}
		for _, shift := range []vg.Length{0, half.Y, -half.Y} {
			at := vg.Point{X: x(b.X), Y: y(b.Y) + shift}
			box := vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
			overlaps := func(o vg.Rectangle) bool {
				return o.Min.X < box.Max.X && box.Min.X < o.Max.X && o.Min.Y < box.Max.Y && box.Min.Y < o.Max.Y
			}
			if !slices.ContainsFunc(written, overlaps) {
				canvas.FillText(style, at, name)
				written = append(written, box)
				break
			}
		}
	}
}
