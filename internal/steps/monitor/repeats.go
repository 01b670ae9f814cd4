package monitor

import (
	"fmt"
	"math"
	"slices"
)

// markRepeats finds repeated texts among one version's spot checks that have no text, and gives the repeats the same key.
//
// The server's log holds no text. But a text always gets the same labels and the same confidence, which Sluice writes with
// six decimals. Other texts seldom share those, unless a table has fewer decimals or the confidences crowd together.
func markRepeats(checks []spotCheck) {
	const (
		steps, coarse   = 1e6, 100
		reach, crowding = 10, 3 // more than so many other values within so many steps are a crowd
	)
	stepOf := func(c spotCheck) int { return int(math.Round(c.confidence * steps)) }
	if !slices.ContainsFunc(checks, func(c spotCheck) bool { return c.confidence >= 0 && stepOf(c)%coarse != 0 }) {
		return
	}
	keyOf := func(c spotCheck, step int) string { return fmt.Sprintf("%q %d", c.predicted, step) }
	taken := map[string]bool{}
	for _, c := range checks {
		taken[keyOf(c, stepOf(c))] = true
	}
	for i, c := range checks {
		if c.text != "" || !(c.confidence < 1) {
			continue
		}
		near := 0
		for step := stepOf(c) - reach; step <= stepOf(c)+reach; step++ {
			if taken[keyOf(c, step)] {
				near++
			}
		}
		if near-1 <= crowding {
			checks[i].text = keyOf(c, stepOf(c))
		}
	}
}
