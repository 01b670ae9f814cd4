package metrics

import "gonum.org/v1/gonum/mathext"

// Interval holds a true share with 95% confidence.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Intervals are those of the shares in a Summary.
type Intervals struct {
	Accuracy          Interval `json:"accuracy"`
	Coverage          Interval `json:"coverage"`
	AutoPrecision     Interval `json:"auto_precision"`
	SuggestionHitRate Interval `json:"suggestion_hit_rate"`
}

// IntervalOf returns Clopper and Pearson's interval for a share of so many independent trials.
func IntervalOf(share, trials float64) Interval {
	const tail = 0.025
	interval, yes, no := Interval{High: 1}, share*trials, (1-share)*trials
	if yes > 0 {
		interval.Low = mathext.InvRegIncBeta(yes, no+1, tail)
	}
	if no > 0 {
		interval.High = mathext.InvRegIncBeta(yes+1, no, 1-tail)
	}
	return interval
}

// OfUnits returns the summary with the intervals that it has if only so many of its rows are independent.
func (s Summary) OfUnits(units int) Summary {
	trials := float64(units)
	s.Intervals = Intervals{
		Accuracy:          IntervalOf(s.Accuracy, trials),
		Coverage:          IntervalOf(s.Coverage, trials),
		AutoPrecision:     IntervalOf(s.AutoPrecision, trials*s.Coverage),
		SuggestionHitRate: IntervalOf(s.SuggestionHitRate, trials*(1-s.Coverage)),
	}
	return s
}
