package snapshots

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/metrics"
)

func TestEveryRowOfTheTrafficHasTheSameChanceToBeSampled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const perBand, draws = 200, 1000
		var rows []routed
		add := func(count, answered int, row routed) {
			for i := range count {
				row.answered = i < answered
				rows = append(rows, row)
			}
		}
		for band := range confidenceBands {
			add(perBand, rapid.IntRange(0, perBand).Draw(t, "reviews"), routed{route: reviewed, confidence: float32(band)})
		}
		add(20, rapid.IntRange(0, 20).Draw(t, "checks"), routed{route: spotted, confidence: confidenceBands})
		add(980, rapid.IntRange(0, 50).Draw(t, "corrections"), routed{route: unchecked, confidence: confidenceBands})
		traffics := make([]traffic, 1)
		countTraffic(traffics, rows)
		var sampled [confidenceBands + 1]float64
		for _, row := range rows {
			for draw := 0; draw < draws && row.answered; draw++ {
				sampled[int(row.confidence)] += metrics.Indicator(traffics[0].samples(row, (float64(draw)+0.5)/draws)) / draws
			}
		}
		for _, band := range sampled[:confidenceBands] {
			if ofAutomatic := sampled[confidenceBands] / 1000; math.Abs(band/perBand-ofAutomatic) > 1.0/draws {
				t.Fatalf("a review has the chance %v, and an automatic row %v", band/perBand, ofAutomatic)
			}
		}
	})
}
