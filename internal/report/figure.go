package report

import (
	"fmt"
	"html/template"
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/text/width"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is an XY, Bars, Intervals, Bubbles or Custom.
type Chart interface {
	layout() (Custom, error)
}

// Custom is any plot, best begun with NewPlot.
type Custom struct {
	Plot   *plot.Plot
	Height vg.Length // 0 gives the usual; the width is FigureWidth, or WideFigureWidth
	Legend []Key     // shown below the plot, where it hides no data
}

func (c Custom) layout() (Custom, error) { return c, nil }

// The sizes at which plots are drawn. The page scales them to fit.
const (
	FigureWidth     vg.Length = 400
	WideFigureWidth vg.Length = 840
	figureHeight    vg.Length = 250
)

// Key is one entry of a legend.
type Key struct {
	Name  string
	Color color.Color
	Style Style
}

// Grey is for what lies in the background: reference lines, noise.
var Grey = color.NRGBA{0x8a, 0x96, 0xa3, 0xff}

var (
	ink     = color.NRGBA{0x3c, 0x4a, 0x57, 0xff}
	faint   = color.NRGBA{0xe8, 0xec, 0xf0, 0xff}
	palette = [...]color.NRGBA{
		{0x17, 0x69, 0xaa, 0xff}, {0xe0, 0x7b, 0x10, 0xff}, {0x0f, 0x94, 0x73, 0xff}, {0xc2, 0x4a, 0x8a, 0xff},
		{0x6c, 0x55, 0xb8, 0xff}, {0x4f, 0xb0, 0xdd, 0xff}, {0x8c, 0x61, 0x3c, 0xff}, {0xa8, 0xa3, 0x12, 0xff},
	}
)

// Color returns the i-th colour of the reports' palette, which repeats.
func Color(i int) color.NRGBA { return palette[i%len(palette)] }

// NewPlot returns an empty plot in the reports' style.
func NewPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.TextHandler = wideAware{text.Plain{Fonts: font.DefaultCache}}
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Length = Grey, Grey, 3
		axis.Label.Padding = 5
		axis.Tick.Marker = ticks{}
		restyle(&axis.Label.TextStyle)
		restyle(&axis.Tick.Label)
	}
	restyle(&p.Title.TextStyle)
	restyle(&p.Legend.TextStyle)
	return p
}

// TextStyle returns the style of the text in plots, for labels that a Custom chart adds.
func TextStyle() text.Style {
	var style text.Style
	restyle(&style)
	return style
}

func restyle(style *text.Style) {
	style.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	style.Color = ink
	style.Handler = wideAware{text.Plain{Fonts: font.DefaultCache}}
}

// wideAware leaves room for Chinese, Japanese and Korean. The plot's font lacks them; the browser draws them an em wide.
type wideAware struct{ text.Plain }

func (h wideAware) shortfall(line string, face font.Font) vg.Length {
	var missing vg.Length
	for _, r := range line {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			measured, _, _ := h.Plain.Box(string(r), face)
			missing += face.Size - measured
		}
	}
	return missing
}

func (h wideAware) Box(line string, face font.Font) (across, height, depth vg.Length) {
	across, height, depth = h.Plain.Box(line, face)
	return across + h.shortfall(line, face), height, depth
}

func (h wideAware) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	if style.Rotation == 0 {
		at.X += vg.Length(style.XAlign) * h.shortfall(line, style.Font)
	}
	h.Plain.Draw(c, line, style, at)
}

// shorten fits a name from the user's data on one line of an axis.
func shorten(name string) string {
	const room = 140
	style := TextStyle()
	runes := []rune(strings.Join(strings.FieldsFunc(name, unicode.IsControl), " "))
	if style.Width(string(runes)) <= room {
		return string(runes)
	}
	shortened := "…"
	for kept := 1; ; kept++ { // Long names often differ only at their ends.
		longer := string(runes[:min(kept, len(runes))]) + "…" + string(runes[max(len(runes)-kept, 0):])
		if style.Width(longer) > room {
			return shortened
		}
		shortened = longer
	}
}

type drawnFigure struct {
	SVG    template.HTML
	Legend []drawnKey
}

type drawnKey struct{ Name, Color, Shape string }

func drawFigure(figure Figure) (drawnFigure, error) {
	chart, err := figure.Chart.layout()
	if err != nil {
		return drawnFigure{}, fmt.Errorf("chart %q: %w", figure.Title, err)
	}
	across, height := FigureWidth, chart.Height
	if figure.Wide {
		across = WideFigureWidth
	}
	if height == 0 {
		height = figureHeight
	}
	canvas := vgsvg.New(across, height)
	chart.Plot.Draw(draw.Crop(draw.New(canvas), 2, -6, 2, -4))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return drawnFigure{}, fmt.Errorf("chart %q: %w", figure.Title, err)
	}
	// vgsvg escapes all text. Its XML prologue has no place in HTML.
	_, element, _ := strings.Cut(document.String(), "<svg")
	drawn := drawnFigure{SVG: template.HTML("<svg" + element)}
	for _, key := range chart.Legend {
		c := color.NRGBAModel.Convert(key.Color).(color.NRGBA)
		drawn.Legend = append(drawn.Legend, drawnKey{key.Name, fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B), key.Style.shape()})
	}
	return drawn, nil
}
