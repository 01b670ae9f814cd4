package report

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a chart of named horizontal bars, listed from the top. It grows with their number.
type Bars struct {
	Axis Axis
	Bars []Bar
}

// Bar is one bar.
type Bar struct {
	Name  string
	Value float64
	Text  string // written at its end; may be empty
	Muted bool   // grey, for comparison
}

// Intervals is a chart of named estimates with their ranges, listed from the top. It grows with their number.
type Intervals struct {
	Axis      Axis
	Intervals []Interval
	Reference float64 // where a dashed line marks "no effect"
}

// Interval is one estimate.
type Interval struct {
	Name             string
	Value, Low, High float64
	Muted            bool
}

const rowHeight vg.Length = 20

func (c Bars) layout() (Custom, error) {
	p := NewPlot(c.Axis.Label, "")
	p.Add(grid(true, false))
	names := make([]string, len(c.Bars))
	for i, bar := range c.Bars {
		names[i] = bar.Name
		drawn, err := plotter.NewBarChart(plotter.Values{bar.Value}, rowHeight*0.65)
		if err != nil {
			return Custom{}, err
		}
		drawn.Horizontal, drawn.XMin, drawn.Color, drawn.LineStyle.Width = true, -float64(i), emphasis(bar.Muted), 0
		style := TextStyle()
		style.YAlign = draw.YCenter
		p.Add(drawn, &plotter.Labels{
			XYs: plotter.XYs{{X: max(bar.Value, 0), Y: drawn.XMin}}, Labels: []string{bar.Text},
			TextStyle: []draw.TextStyle{style}, Offset: vg.Point{X: 4, Y: 1},
		})
	}
	return listed(p, c.Axis, names), nil
}

func (c Intervals) layout() (Custom, error) {
	p := NewPlot(c.Axis.Label, "")
	p.Add(grid(true, false))
	names := make([]string, len(c.Intervals))
	series := []Series{{
		X: []float64{c.Reference, c.Reference}, Y: []float64{0.5, 0.5 - float64(len(names))}, Style: Dashed, Color: Grey,
	}}
	for i, interval := range c.Intervals {
		names[i] = interval.Name
		y, shade := -float64(i), emphasis(interval.Muted)
		series = append(series,
			Series{X: []float64{interval.Low, interval.High}, Y: []float64{y, y}, Color: shade},
			Series{X: []float64{interval.Value}, Y: []float64{y}, Color: shade, Style: Points})
	}
	for _, s := range series {
		if err := s.addTo(p); err != nil {
			return Custom{}, err
		}
	}
	return listed(p, c.Axis, names), nil
}

// listed names the rows of a plot in which row i lies at height -i.
func listed(p *plot.Plot, axis Axis, names []string) Custom {
	marks := make(plot.ConstantTicks, len(names))
	for i, name := range names {
		marks[i] = plot.Tick{Value: -float64(i), Label: shorten(name)}
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width = marks, 0, 0
	p.Y.Min, p.Y.Max = 0.5-float64(len(names)), 0.5
	axis.apply(&p.X)
	return Custom{Plot: p, Height: 55 + rowHeight*vg.Length(len(names))}
}

func emphasis(muted bool) color.Color {
	if muted {
		return Grey
	}
	return Color(0)
}
