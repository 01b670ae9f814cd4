package spikes

import "math"

// Level returns what an hour would have had with no spike. In the first week, which has no earlier one, it is the lower
// median of the same hour on the days around. That is known if there is another day.
func (s *Series) Level(hour int) (level float64, known bool) {
	if level, known = s.Usual(hour); known {
		return level, true
	}
	var others []int
	for other := hour % hoursInDay; other < min(s.calendar.Hours(), 8*hoursInDay); other += hoursInDay {
		if other != hour && other > 0 {
			others = append(others, other)
		}
	}
	if len(others) == 0 {
		return 0, false
	}
	return float64(s.countsAt(others, 1)[(len(others)-1)/2]), true
}

// Surplus returns by hour the rows above Level: in the given spikes, and in any burst of the first week, where none is judged.
func (s *Series) Surplus(found []Spike, config Config) map[int]float64 {
	const sigmas = 4
	surplus := map[int]float64{}
	for hour := 0; hour < s.calendar.Hours() && s.calendar.weekAgo[hour] < 1; hour++ {
		if rows := float64(s.Rows(hour, 1)); rows >= float64(config.MinRows) {
			if level, known := s.Level(hour); known && rows > config.MinRatio*level+sigmas*math.Sqrt(level) {
				surplus[hour] = rows - level
			}
		}
	}
	for _, spike := range found {
		for hour := spike.First; hour <= spike.Last; hour++ {
			level, _ := s.Level(hour)
			surplus[hour] = max(float64(s.Rows(hour, 1))-level, 0)
		}
	}
	return surplus
}
