// Package spikes notices when counts leave their usual level: a burst of one tag, a fall in all rows, or a change in the mix of all.
//
// Detection follows Noufaily et al., "An improved algorithm for outbreak detection in multiple surveillance systems"
// (2013): a count is set against the same period of earlier cycles, with past outbreaks left out, and flagged beyond
// a negative binomial quantile. We depart from it in taking hours and weeks for weeks and years, in fitting no trend,
// in estimating the dispersion from a quantile, and in testing a ratio, which allows for the error of the usual level.
package spikes

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mathext"
)

const (
	// Weeks is how many earlier weeks set the usual level. One is enough to start.
	Weeks = 4
	// Gap is the longest lull within one spike, in hours.
	Gap = 4

	hoursInMonth = 730
)

// windows are the runs of hours that are tested: the short one finds a burst early, the long one a rise in a quiet tag.
var windows = [...]int{1, 2, 4}

// Config says how sure a spike must be.
type Config struct {
	FalseAlarms float64 `json:"false_alarms"` // the most that chance should cause in a month, over all tags
	MinRatio    float64 `json:"min_ratio"`    // to the usual level
	MinRows     int     `json:"min_rows"`
}

// Default returns the settings that Sluice ships.
func Default() Config { return Config{FalseAlarms: 1, MinRatio: 1.75, MinRows: 10} }

// Spike is a run of hours in which a tag was far above its usual level.
type Spike struct {
	First, Last int // hours, both included
	Noticed     int // the first hour whose count gave it away
	Rows        int
	Usual       float64
}

// Calendar numbers hours from a start, and knows which of them share an hour of the day and a weekday.
type Calendar struct {
	start   time.Time
	weekAgo []int // may be negative
}

// NewCalendar returns a calendar in the zone of start, so that a change of the clocks does not shift the rhythm.
func NewCalendar(start time.Time, hours int) Calendar {
	c := Calendar{start: start, weekAgo: make([]int, hours)}
	for hour := range c.weekAgo {
		c.weekAgo[hour] = int(math.Round(c.Time(hour).AddDate(0, 0, -7).Sub(start).Hours()))
	}
	return c
}

// Hours returns the calendar's length.
func (c Calendar) Hours() int { return len(c.weekAgo) }

// Time returns when an hour begins.
func (c Calendar) Time(hour int) time.Time { return c.start.Add(time.Duration(hour) * time.Hour) }

// Earlier returns the same hour in up to Weeks earlier weeks, the latest first, as far as a window that ends there fits.
// Hour 0 is left out, as the data may begin in the middle of it.
func (c Calendar) Earlier(hour, window int) []int {
	earlier := make([]int, 0, Weeks)
	for hour = c.weekAgo[hour]; hour >= window && len(earlier) < Weeks; hour = c.weekAgo[hour] {
		earlier = append(earlier, hour)
	}
	return earlier
}

// Series is one tag's count in each hour of a calendar.
type Series struct {
	calendar    Calendar
	cumulative  []int
	dispersions map[[2]int]float64 // by day and window
	all         *Series            // of which this one is a part; may be nil
}

// NewSeries takes one count for each hour. The last hour may be unfinished: that can only delay a spike.
func (c Calendar) NewSeries(counts []int) *Series {
	s := &Series{calendar: c, cumulative: make([]int, len(counts)+1), dispersions: map[[2]int]float64{}}
	for hour, count := range counts {
		s.cumulative[hour+1] = s.cumulative[hour] + count
	}
	return s
}

// Part returns the series of one of the tags that s adds up. An outage shows in the sum even where a tag is too quiet to show it.
func (s *Series) Part(counts []int) *Series {
	part := s.calendar.NewSeries(counts)
	part.all = s
	return part
}

// Rows returns the count in the window of hours that ends with hour.
func (s *Series) Rows(hour, window int) int {
	return s.cumulative[hour+1] - s.cumulative[max(hour+1-window, 0)]
}

// Usual returns the level that is expected in an hour; known is false in the first week.
func (s *Series) Usual(hour int) (level float64, known bool) {
	sum, weeks := s.baseline(hour, 1)
	return sum / max(weeks, 1), weeks > 0
}

// Spikes returns the spikes from an hour on, judging each hour by earlier ones alone. tags is how many series share the false alarms.
func (s *Series) Spikes(from, tags int, config Config) []Spike {
	chance := config.FalseAlarms / float64(hoursInMonth*tags*len(windows))
	var found []Spike
	for hour := from; hour < s.calendar.Hours(); hour++ {
		at := slices.IndexFunc(windows[:], func(window int) bool { return s.isHigh(hour, window, chance, config) })
		if at < 0 {
			continue
		}
		first, last := s.trim(hour+1-windows[at], hour, config.MinRatio)
		if n := len(found); n > 0 && first-found[n-1].Last <= Gap+1 {
			found[n-1].Last = max(found[n-1].Last, last)
		} else {
			found = append(found, Spike{First: first, Last: last, Noticed: hour})
		}
	}
	for i := range found {
		spike := &found[i]
		spike.Rows = s.Rows(spike.Last, spike.Last-spike.First+1)
		for hour := spike.First; hour <= spike.Last; hour++ {
			usual, _ := s.Usual(hour)
			spike.Usual += usual
		}
	}
	return found
}

// trim takes the ordinary hours off both ends of a window.
func (s *Series) trim(first, last int, ratio float64) (int, int) {
	ordinary := func(hour int) bool {
		usual, _ := s.Usual(hour)
		return float64(s.Rows(hour, 1)) <= ratio*usual
	}
	for first < last && ordinary(first) {
		first++
	}
	for first < last && ordinary(last) {
		last--
	}
	return first, last
}

func (s *Series) isHigh(hour, window int, chance float64, config Config) bool {
	rows := float64(s.Rows(hour, window))
	if rows < float64(config.MinRows) {
		return false
	}
	sum, weeks := s.baseline(hour, window)
	if weeks == 0 {
		return false
	}
	if rows < config.MinRatio*sum/weeks {
		return false
	}
	return s.excessPValue(rows, sum, weeks, hour, window) < chance
}

// excessPValue returns the probability of so many rows in one window, given the sum over some other windows of the same rate.
func (s *Series) excessPValue(rows, sum, others float64, hour, window int) float64 {
	// With gamma rates, the window's share of all the rows is nearly beta. Half a row corrects for counting.
	mean := (rows + sum) / (others + 1)
	shape := mean / (1 + s.dispersion(hour, window)*mean)
	return mathext.RegIncBeta(shape*others, shape, min((sum+0.5)/(rows+sum), 1))
}

// baseline adds up the same window in earlier weeks, but for those far from the median: spikes, holidays and outages.
// Of two weeks that disagree it keeps the higher, which raises no false alarm. If the only week had an outage,
// one of the busier of the last days stands in for it.
func (s *Series) baseline(hour, window int) (sum, weeks float64) {
	earlier := s.calendar.Earlier(hour, window)
	if len(earlier) == 0 {
		return 0, 0
	}
	if len(earlier) <= 2 { // too few to outvote an outage
		sound := slices.DeleteFunc(slices.Clone(earlier), func(then int) bool { return s.hadOutage(then, hour, window) })
		if len(sound) > 0 {
			earlier = sound
		} else if len(earlier) == 1 {
			return max(s.nearbyLevel(hour, window, 0.75), float64(s.Rows(earlier[0], window))), 1
		}
	}
	counts := s.countsAt(earlier, window)
	median := float64(counts[len(counts)/2])
	for _, count := range counts {
		const farthest = 3 // standard deviations
		if needed := excess(float64(count), median, farthest*farthest); needed <= 0 || needed <= s.dispersion(hour, window) {
			sum, weeks = sum+float64(count), weeks+1
		}
	}
	return sum, weeks
}
