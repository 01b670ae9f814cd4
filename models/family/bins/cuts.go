package bins

import (
	"math"
	"slices"
)

// point is a number with one of its row's labels. A row with no tag has the label after the last class.
type point struct {
	number float64
	label  int32
}

// quantileCuts returns the cuts that part sorted points into bins of about equal size.
func quantileCuts(points []point) (cuts []float64) {
	const bins = 8
	for bin := 1; bin < bins && len(points) > 0; bin++ {
		cuts = append(cuts, points[bin*len(points)/bins].number)
	}
	return slices.Compact(cuts)
}

// mostDepth allows 32 bins.
const mostDepth = 5

// labelCuts returns the numbers at which the labels of sorted points change by more than chance explains, in rising order.
func labelCuts(points []point, labels, depth int) []float64 {
	if depth == mostDepth {
		return nil
	}
	at := bestSplit(points, labels)
	if at == 0 {
		return nil
	}
	below, above := points[at-1].number, points[at].number
	cut := max(below/2+above/2, math.Nextafter(below, above))
	return slices.Concat(labelCuts(points[:at], labels, depth+1), []float64{cut}, labelCuts(points[at:], labels, depth+1))
}

// bestSplit returns the position before which a cut makes the labels likeliest, or 0 if no cut is significant.
func bestSplit(points []point, labels int) (at int) {
	below, above := labelCounts{counts: make([]int, labels)}, labelCounts{counts: make([]int, labels)}
	for _, p := range points {
		above.add(p.label, 1)
	}
	whole, most := above.logLikelihood(), above.gainByChance()
	for i, p := range points {
		if gain := below.logLikelihood() + above.logLikelihood() - whole; gain > most && p.number > points[i-1].number {
			at, most = i, gain
		}
		below.add(p.label, 1)
		above.add(p.label, -1)
	}
	return at
}

// labelCounts keeps the likelihood of some labels as they come and go.
type labelCounts struct {
	counts []int
	total  int
	sum    float64 // of count * log(count)
}

func (c *labelCounts) add(label int32, change int) {
	c.sum += timesLog(c.counts[label]+change) - timesLog(c.counts[label])
	c.counts[label], c.total = c.counts[label]+change, c.total+change
}

func (c *labelCounts) logLikelihood() float64 { return c.sum - timesLog(c.total) }

// gainByChance bounds what the best of all cuts gains on labels that do not depend on the number. Twice one cut's gain
// is chi-squared, and the logarithm pays for trying them all.
func (c *labelCounts) gainByChance() float64 {
	const deviations = 3
	freedom := -1.0
	for _, count := range c.counts {
		freedom += float64(min(count, 1))
	}
	freedom = max(freedom, 1)
	return (freedom+deviations*math.Sqrt(2*freedom))/2 + math.Log(float64(c.total+1))
}

func timesLog(count int) float64 { return float64(count) * math.Log(float64(max(count, 1))) }
