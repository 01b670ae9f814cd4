package spikes

import "slices"

const (
	hoursInDay = 24
	// Of the squares of standard normal values, the share quantile lies below chiSquared.
	quantile, chiSquared = 0.8, 1.642
)

// dispersion estimates d in variance = mean + d·mean², from pairs of windows a week apart in the weeks before hour's day. It uses
// a quantile of the pairs, which past spikes do not move. Until there are two days of such pairs it takes pairs a day apart,
// which overestimates d and so raises fewer alerts.
func (s *Series) dispersion(hour, window int) float64 {
	day := hour / hoursInDay
	dispersion, known := s.dispersions[[2]int{day, window}]
	if known {
		return dispersion
	}
	end := day * hoursInDay
	partner := func(hour int) int { return s.calendar.weekAgo[hour] }
	if partner(end) < 2*hoursInDay {
		partner = func(hour int) int { return hour - hoursInDay }
	}
	var excesses []float64
	for later := max(end-Weeks*7*hoursInDay, 0); later < end; later++ {
		if earlier := partner(later); earlier >= window {
			if a, b := s.Rows(later, window), s.Rows(earlier, window); a+b > 0 {
				excesses = append(excesses, excess(float64(a), float64(b), chiSquared))
			}
		}
	}
	if len(excesses) > 0 {
		slices.Sort(excesses)
		dispersion = max(excesses[int(quantile*float64(len(excesses)))], 0)
	}
	s.dispersions[[2]int{day, window}] = dispersion
	return dispersion
}

// excess returns the dispersion under which the squared difference of two counts is so many times its variance.
func excess(a, b, times float64) float64 {
	if a == b {
		return -1
	}
	mean := (a + b) / 2
	return ((a-b)*(a-b)/times - 2*mean) / (2 * mean * mean)
}
