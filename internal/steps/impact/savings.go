package impact

import (
	"context"

	"github.com/sluiceml/sluice/models/mixed"
)

// Saving is what was saved on some rows. Shares are of 1.
type Saving struct {
	Exposure
	Usage  float64      `json:"usage"`  // weighted by time
	Impact float64      `json:"impact"` // savings = usage × impact
	Share  mixed.Range  `json:"savings"`
	Hours  *mixed.Range `json:"hours,omitempty"` // nil if the handle time's unit is unknown
}

// Savings compares the time taken with the time had nobody used the treatments.
type Savings struct {
	Overall    float64            `json:"overall"`
	Low        float64            `json:"low"`
	High       float64            `json:"high"`
	ByMonth    map[string]float64 `json:"by_month"`
	Throughput *mixed.Range       `json:"throughput,omitempty"`
	Unit       string             `json:"unit,omitempty"` // in which the handle time was read, if that is known
	Finding[Saving]
}

func (s *analyzer) measureSavings(ctx context.Context, model *mixed.Model, time response) error {
	finding, found, err := measure(ctx, s, model, mixed.Question{Concurrency: s.job.Concurrency}, func(f mixed.Saving) Saving {
		saving := Saving{exposureOf(f), f.Usage, f.Impact(), f.Share, nil}
		if f.Time *= time.unit.hours; time.unit.name != "" {
			saving.Hours = new(f.TimeSaved())
		}
		return saving
	})
	if err != nil {
		return err
	}
	share := finding.Total.Share
	s.Savings = &Savings{share.Estimate, share.Low, share.High, map[string]float64{}, found.Throughput, time.unit.name, finding}
	for _, month := range finding.Months {
		s.Savings.ByMonth[month.Level] = month.Share.Estimate
	}
	if time.unit.name == "" {
		s.note("The unit of %s is not known. Set --unit to see the savings in hours.", time.column)
	}
	return nil
}
