package calibrate

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// candidate is a row that a cut may accept.
type candidate struct {
	score      float64
	confidence float64
	unit       uint64
	wrong      bool
}

// floorFor is the loosest cut: however good the pool, a row that is this unlikely to be right goes to review.
func floorFor(target float64) float64 { return logit(target / 2) }

// loosestCut lowers a cut towards floor until a test fails, and returns the last that passed. It reorders rows.
// Accepted holds the copies of repeated texts, which are automatic at any cut.
func loosestCut(rows []candidate, accepted trials, test test, floor, excessError float64) float64 {
	rows = slices.DeleteFunc(rows, func(row candidate) bool { return row.score < floor })
	slices.SortStableFunc(rows, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	plan := planner{excessError, accepted.copies}
	sizes, _ := plan.tests(rows, test)
	cut, fallback := float64(never), test
	fallback.risk *= fallbackShare
	acceptUpTo := func(size int) *trials {
		for _, row := range rows[accepted.all.rows:size] {
			accepted.add(row.unit, row.wrong)
		}
		return &accepted
	}
	if size := plan.fallbackSize(rows, sizes, fallback); size > 0 {
		if acceptUpTo(size).pass(fallback) {
			cut = rows[size-1].score
		} else {
			test.risk -= fallback.risk
		}
	}
	for _, size := range sizes {
		if !acceptUpTo(size).pass(test) {
			break
		}
		if size == len(rows) {
			return floor
		}
		cut = rows[size-1].score
	}
	return cut
}

// fallbackShare of the risk is used on a stricter cut, which is tested first. If the usual first test then fails, not every
// row has to go to review. If the fallback passes, the next test has the whole risk again (Wiens, "A fixed sequence
// Bonferroni procedure for testing multiple endpoints", 2003).
const fallbackShare = 0.3

// planner fixes the order of the tests.
type planner struct {
	excessError float64 // as in Policy
	copies      copies  // Their errors are known beforehand, and leave fewer for the rows.
}

// fallbackSize returns how many rows that cut accepts, or 0 if they are so few that its test would likely fail.
func (p planner) fallbackSize(rows []candidate, planned []int, fallback test) int {
	if len(planned) == 0 {
		return 0
	}
	end := planned[0] / 2
	for end > 0 && rows[end-1].score == rows[end].score {
		end--
	}
	if sizes, risk := p.tests(rows[:end], fallback); risk < 0.5 {
		return sizes[0]
	}
	return 0
}

// tests returns how many of the rows, which are sorted by falling score, each test accepts, and the risk that
// the first fails. It reads confidences and never outcomes: that is what keeps the order of the tests fixed.
//
// One failure ends the order, so no test is spent where it could fail by bad luck and gain little. The order starts
// where passing is likeliest. From there it tests only the sizes that have just come to allow one more error.
// Among doubtful rows errors soon outrun what is allowed, so there it tests every size.
func (p planner) tests(rows []candidate, test test) (sizes []int, leastRisk float64) {
	const (
		safe     = 1e-12 // a start this safe is kept, so that even badly drifted rows certify something
		caution  = 1.5   // confidence may well understate the errors by this factor
		doubtful = 2     // times the rate of error that the target allows
	)
	target := test.target
	excessError := min(max(p.excessError, (1-target)/8), (1-target)/2)
	units := map[uint64]bool{}
	expectedErrors, allowed, leastRisk := 0.0, -1.0, 2.0
	for i, row := range rows {
		units[row.unit] = true
		expectedErrors += excessError + caution*(1-row.confidence)
		last := i == len(rows)-1
		if !last && rows[i+1].score == row.score {
			continue
		}
		n, before := float64(len(units)), allowed
		for p.copies.pass(test, n-allowed-1, allowed+1) {
			allowed++
		}
		if allowed < 0 {
			continue
		}
		risk := distuv.Poisson{Lambda: expectedErrors * n / float64(i+1)}.Survival(allowed)
		switch {
		case risk < leastRisk && leastRisk > safe:
			sizes, leastRisk = append(sizes[:0], i+1), risk
		case allowed > before || last || 1-row.confidence > doubtful*(1-target):
			sizes = append(sizes, i+1)
		}
	}
	return sizes, leastRisk
}
