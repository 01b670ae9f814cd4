package metrics

import (
	"math"
	"testing"
)

// twinTally has four classes of one size. A model is sure of two, and can only guess between the other two.
func twinTally(rows int) *Tally {
	tally := NewTally([]string{"bill", "invoice", "login", "parcel"})
	for i := range rows {
		truth := int32(i * 4 / rows) // Sorted, as tables often are.
		row := Row{Truth: []int32{truth}, Suggestions: []int32{truth, 0}, Probabilities: []float32{0.99, 0.01}, Auto: true}
		if guess := int32(i / 2 % 2); truth < 2 {
			row.Suggestions, row.Probabilities, row.Auto = []int32{guess, 1 - guess}, []float32{0.5, 0.48}, false
		}
		row.Predicted = row.Suggestions[:1]
		tally.Add(row)
	}
	return tally
}

func TestMergingTwinsGainsTheirRows(t *testing.T) {
	for _, rows := range []int{400, 300_000} {
		tally := twinTally(rows)
		merges := tally.Merges(0.999, func(int32, int32) bool { return true })
		if len(merges) != 1 || merges[0].From != "bill" || merges[0].Into != "invoice" || merges[0].Confused != rows/4 {
			t.Fatalf("of %d rows, the merges are %+v", rows, merges)
		}
		if gain := merges[0].CoverageGain; math.Abs(gain-0.5) > 0.01 {
			t.Errorf("of %d rows, the gain is %v", rows, gain)
		}
		if merges := tally.Merges(0.999, func(int32, int32) bool { return false }); len(merges) > 0 {
			t.Errorf("classes that cannot be merged are suggested: %+v", merges)
		}
	}
}

func TestOnlyASegmentThatIsClearlyBelowThePromiseIsMarked(t *testing.T) {
	var tally SegmentTally
	for value, counts := range map[string][2]int{"es": {67, 100}, "de": {7, 10}, "en": {90, 100}} {
		for i := range counts[1] {
			tally.Add(value, value, Row{Truth: []int32{0}, Predicted: []int32{int32(count(i >= counts[0]))}, Auto: true})
		}
	}
	tally.Add("fr", "fr", Row{Truth: []int32{0}, Predicted: []int32{1}})
	for value, segment := range tally.Result(0.8) {
		if segment.BelowPromise != (value == "es") {
			t.Errorf("%s: %+v", value, segment)
		}
	}
}
