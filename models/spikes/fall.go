package spikes

import (
	"math"
	"slices"
)

// firstWeekFall is the least fall that counts while only other weekdays can be compared, since a weekend is a fall too.
const firstWeekFall = 0.9

// Fall is a run of hours up to the newest, in which a count was far below its usual level.
type Fall struct {
	First, Rows int
	Usual       float64
}

// Fall looks at the runs of at most so many hours that end with the newest, and returns the one that is missing the most rows. At
// least the share least of its usual rows must be missing, and more than chance explains. The newest hour may be unfinished, so
// no rows are expected of it.
func (s *Series) Fall(hours int, least float64) (fall Fall, found bool) {
	newest := s.calendar.Hours() - 1
	for window := 2; window < min(hours, newest); window++ {
		needed, counts := least, s.countsAt(s.calendar.Earlier(newest-1, window), window)
		if len(counts) == 0 {
			if needed, counts = max(least, firstWeekFall), s.countsAt(daysBefore(newest-1, window), window); len(counts) < 2 {
				continue
			}
		}
		usual, rows := float64(counts[(len(counts)-1)/2]), float64(s.Rows(newest, window+1))
		if len(counts) == 1 { // It may have been a spike, which the days around it would show.
			usual = min(usual, 2*s.nearbyLevel(newest-1-3*hoursInDay, window, 0.5))
		}
		isLow := rows < (1-needed)*usual && s.excessPValue(usual, rows, 1, newest-1, window) < driftLevel
		if isLow && usual-rows > fall.Usual-float64(fall.Rows) {
			fall, found = Fall{newest - window, int(rows), usual}, true
		}
	}
	return fall, found
}

// hadOutage reports whether the window that ended at then was far below the same window on the days before now:
// in this series, or in any one hour of all rows.
func (s *Series) hadOutage(then, now, window int) bool {
	const ownShare, shareOfAll, sigmas = 0.3, 0.6, 2
	isLow := func(of *Series, back, window int, share float64) bool {
		count, level := float64(of.Rows(then-back, window)), of.nearbyLevel(now-back, window, 0.5)
		return count < share*level && count < level-sigmas*math.Sqrt(level)
	}
	for back := 0; s.all != nil && back < window; back++ {
		if isLow(s.all, back, 1, shareOfAll) {
			return true
		}
	}
	return isLow(s, 0, window, ownShare)
}

// countsAt returns the counts in the windows that end with some hours, in ascending order.
func (s *Series) countsAt(hours []int, window int) []int {
	counts := make([]int, len(hours))
	for i, hour := range hours {
		counts[i] = s.Rows(hour, window)
	}
	slices.Sort(counts)
	return counts
}

// daysBefore returns the same hour on the six days before, as far as a window that ends there fits.
func daysBefore(hour, window int) (earlier []int) {
	for hour -= hoursInDay; hour >= window && len(earlier) < 6; hour -= hoursInDay {
		earlier = append(earlier, hour)
	}
	return earlier
}

// nearbyLevel returns a quantile of the same window's count on the days before, without those that had no row.
func (s *Series) nearbyLevel(hour, window int, quantile float64) float64 {
	counts := slices.DeleteFunc(s.countsAt(daysBefore(hour, window), window), func(count int) bool { return count == 0 })
	if len(counts) == 0 {
		return 0
	}
	return float64(counts[int(quantile*float64(len(counts)))])
}
