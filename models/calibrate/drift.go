package calibrate

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// clearlyWorse looks for a time since which rows are wrong more often than older ones, beyond what chance explains, and
// do not bear out the promised precision by themselves. It returns the likeliest such time.
func (c *certifier) clearlyWorse(promised float64) (since int64, found bool) {
	const (
		shrink     = 0.75 // each window of the newest rows is this share of the one before
		fewestRows = 15
		// Each of about ten windows is tested, and more readily if its automatic rows fall short of the promise.
		significance, whenShort = 0.001, 0.01
	)
	rows := slices.SortedStableFunc(slices.Values(c.rows), func(a, b verdict) int { return cmp.Compare(b.time, a.time) })
	least := 1.0
	for size := shrink * float64(len(rows)); size >= fewestRows; size *= shrink {
		from := rows[int(size)-1].time
		if from == rows[len(rows)-1].time {
			continue
		}
		var all, auto [2]trials // the older rows, and the newer
		for _, row := range rows {
			side := int(indicator(row.time >= from))
			if all[side].add(row.unit, row.wrong); c.isAuto(row.assessed) {
				auto[side].add(row.unit, row.wrong)
			}
		}
		// Automatic rows have few errors to go by, so those of all rows count as evidence too.
		chance := min(chanceOfExcess(&auto), chanceOfExcess(&all))
		isWorse := chance < significance || chance < whenShort && auto[1].all.failure() > 1-promised
		if isWorse && chance < least && !auto[1].pass(c.test(promised)) {
			since, found, least = from, true, chance
		}
	}
	return since, found
}

// chanceOfExcess is the probability that the second side would have so many of the failures, if both failed at one rate.
func chanceOfExcess(sides *[2]trials) float64 {
	older, newer := &sides[0], &sides[1]
	if newer.failedUnits <= tiny {
		return 1
	}
	share := float64(len(newer.units)) / float64(len(older.units)+len(newer.units))
	return mathext.RegIncBeta(newer.failedUnits, max(older.failedUnits, 0)+1, share)
}
