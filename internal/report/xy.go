package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// XY is a chart of lines, bands and points. Every value must be finite.
type XY struct {
	X, Y   Axis
	Series []Series
}

// Series is one line or cloud of an XY chart.
type Series struct {
	Name      string // for the legend; may be empty
	X, Y      []float64
	Low, High []float64 // optional: a band around Y
	Style     Style
	Color     color.Color // nil takes the next of the palette, or Grey if Dashed
}

// Style is how a series is drawn.
type Style int

// The styles.
const (
	Line       Style = iota
	Dashed           // for a reference, such as a target
	LinePoints       // a line with a mark at each value
	Points           // a scatter; its marks shrink as they multiply
)

func (s Style) shape() string {
	return [...]string{Line: "line", Dashed: "dashed", LinePoints: "line", Points: "dot"}[s]
}

var dashes = []vg.Length{4, 3}

func (c XY) layout() (Custom, error) {
	chart := Custom{Plot: NewPlot(c.X.Label, c.Y.Label)}
	chart.Plot.Add(grid(true, true))
	colored := 0
	for _, series := range c.Series {
		if series.Color == nil && series.Style == Dashed {
			series.Color = Grey
		} else if series.Color == nil {
			series.Color = Color(colored)
			colored++
		}
		if len(series.X) == 0 {
			continue
		}
		if err := series.addTo(chart.Plot); err != nil {
			return Custom{}, err
		}
		if series.Name != "" {
			chart.Legend = append(chart.Legend, Key{series.Name, series.Color, series.Style})
		}
	}
	c.X.apply(&chart.Plot.X)
	c.Y.apply(&chart.Plot.Y)
	return chart, nil
}

func (s Series) addTo(p *plot.Plot) error {
	if len(s.Low) > 0 {
		upper := pairs(s.X, s.High)
		slices.Reverse(upper)
		band, err := plotter.NewPolygon(append(pairs(s.X, s.Low), upper...))
		if err != nil {
			return err
		}
		shade := color.NRGBAModel.Convert(s.Color).(color.NRGBA)
		shade.A = 0x30
		band.Color, band.Width = shade, 0
		p.Add(band)
	}
	line, marks, err := plotter.NewLinePoints(pairs(s.X, s.Y))
	if err != nil {
		return err
	}
	line.Color, line.Width = s.Color, 1.6
	if s.Style == Dashed {
		line.Width, line.Dashes = 1, dashes
	}
	if s.Style != Points {
		p.Add(line)
	}
	if s.Style == Points || s.Style == LinePoints || len(s.X) == 1 {
		marks.GlyphStyle = dot(s.Color, len(s.X))
		p.Add(marks)
	}
	return nil
}

func dot(c color.Color, among int) draw.GlyphStyle {
	radius := vg.Length(3)
	if among > 500 {
		radius = 1
	} else if among > 40 {
		radius = 1.8
	}
	return draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}
}

func pairs(x, y []float64) plotter.XYs {
	points := make(plotter.XYs, len(x))
	for i := range points {
		points[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return points
}

func grid(vertical, horizontal bool) *plotter.Grid {
	var lines plotter.Grid
	style := draw.LineStyle{Color: faint, Width: 0.6}
	if vertical {
		lines.Vertical = style
	}
	if horizontal {
		lines.Horizontal = style
	}
	return &lines
}
