package report

import (
	"cmp"
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// Axis describes one axis of a chart.
type Axis struct {
	Label    string
	Min, Max float64 // if they are equal, the data sets the range
	Percent  bool    // values are shares of 1
	Whole    bool    // ticks fall on whole numbers
	Step     float64 // between ticks, where round numbers will not do, such as 24 hours; at most 7 are drawn
	// Names label the values 0, 1, 2 and so on, such as months. Some are left out when they would crowd.
	Names []string
}

// apply must follow the plot's data, which would widen the range.
func (a Axis) apply(axis *plot.Axis) {
	axis.Tick.Marker = ticks{a}
	if a.Min < a.Max {
		axis.Min, axis.Max = a.Min, a.Max
	}
}

// ticks falls on multiples of 1, 2 or 5 times a power of ten, and has no minor ticks.
type ticks struct{ Axis }

func (t ticks) Ticks(low, high float64) []plot.Tick {
	const most = 6
	power := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	step := power
	for _, multiple := range []float64{2, 5, 10} {
		if (high-low)/step > most {
			step = multiple * power
		}
	}
	if t.Whole || len(t.Names) > 0 {
		step = max(step, 1)
	}
	step = cmp.Or(t.Step, step)
	var marks []plot.Tick
	first := math.Ceil(low/step - 1e-9)
	for i := range most + 1 {
		if value := (first + float64(i)) * step; value <= high+step*1e-9 {
			marks = append(marks, plot.Tick{Value: value, Label: t.format(value, step)})
		}
	}
	return marks
}

// format writes a value with as many decimals as tell multiples of step apart.
func (a Axis) format(value, step float64) string {
	if len(a.Names) > 0 {
		if i := int(math.Round(value)); i >= 0 && i < len(a.Names) {
			return shorten(a.Names[i])
		}
		return ""
	}
	suffix := ""
	if a.Percent {
		value, step, suffix = 100*value, 100*step, "%"
	}
	decimals := int(math.Ceil(-math.Log10(step) - 1e-9))
	switch {
	case decimals > 8 || math.Abs(value) > 1e12:
		return strconv.FormatFloat(value, 'g', 4, 64) + suffix
	case decimals > 0:
		return Decimal(value, decimals) + suffix
	default:
		return Count(int64(math.Round(value))) + suffix
	}
}
