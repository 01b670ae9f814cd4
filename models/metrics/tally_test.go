package metrics

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func TestFiguresWorkedByHand(t *testing.T) {
	tally := NewTally([]string{"a", "b", "never true"})
	tally.Add(Row{Truth: []int32{0}, Predicted: []int32{0}, Confidence: 0.99, Auto: true})
	tally.Add(Row{Truth: []int32{0}, Predicted: []int32{1}, Confidence: 0.95, Auto: true, Text: "secret words"})
	tally.Add(Row{Truth: []int32{1}, Predicted: []int32{1}, Confidence: 0.6, Suggestions: []int32{1, 0}})
	tally.Add(Row{Truth: []int32{tally.Index("new")}, Predicted: []int32{2}, Confidence: 0.3, Suggestions: []int32{2, 0}})

	got := tally.Result()
	want := Summary{
		Rows: 4, Accuracy: 0.5, MacroF1: 4.0 / 9, MicroF1: 0.5, Coverage: 0.5, AutoPrecision: 0.5, SuggestionHitRate: 0.5, AutoRows: 2,
	}
	// Of one in two, the lower end solves 1 - (1-p)^2 = 0.025; of two in four, 1 - (1-p)^4 - 4p(1-p)^3 = 0.025.
	ofFour, ofTwo := Interval{0.067585986488543, 0.932414013511457}, Interval{1 - math.Sqrt(0.975), math.Sqrt(0.975)}
	want.Intervals = Intervals{Accuracy: ofFour, Coverage: ofFour, AutoPrecision: ofTwo, SuggestionHitRate: ofTwo}
	if diff := cmp.Diff(want, got.Summary, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Error(diff)
	}
	confusions := []Confusion{{"a", "b", 1, []string{"secret words"}}, {"new", "never true", 1, nil}}
	if diff := cmp.Diff(confusions, got.Confusions); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]CurvePoint{{0.25, 1}, {0.5, 0.5}, {0.75, 2.0 / 3}, {1, 0.5}}, got.Curve); diff != "" {
		t.Error(diff)
	}
	if a := got.Classes[0]; a.SentAstray != 1 || a.Recall != 0.5 || a.AutoPrecision != 1 {
		t.Errorf("class a: %+v", a)
	}
	if encoded, err := json.Marshal(got); err != nil || strings.Contains(string(encoded), "secret") {
		t.Errorf("JSON must hold no row's text: %s, %v", encoded, err)
	}
}

func TestATagSetIsRightOnlyAsAWhole(t *testing.T) {
	tally := NewTally([]string{"a", "b"})
	tally.Add(Row{Truth: []int32{0, 1}, Predicted: []int32{1, 0}})
	tally.Add(Row{Truth: []int32{0, Unknown}, Predicted: []int32{0}})
	tally.Add(Row{})
	got := tally.Summary()
	if got.Accuracy != 2.0/3 || got.MicroF1 != 6.0/7 || got.MacroF1 != 2.0/3 {
		t.Errorf("%+v", got)
	}
}

func TestEveryResultIsFiniteAndAddsUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := func(least int32) *rapid.Generator[[]int32] {
			return rapid.SliceOfNDistinct(rapid.Int32Range(least, 2), 0, 3, rapid.ID)
		}
		tally := NewTally([]string{"a", "b", "c"})
		rows := rapid.IntRange(0, 20).Draw(t, "rows")
		for range rows {
			tally.Add(Row{
				Truth: labels(Unknown).Draw(t, "truth"), Predicted: labels(0).Draw(t, "predicted"),
				Confidence: rapid.SampledFrom([]float64{0, 0.5, 0.97, 1, math.NaN()}).Draw(t, "confidence"),
			})
		}
		result := tally.Result()
		if _, err := json.Marshal(result); err != nil {
			t.Fatal(err)
		}
		if rows > 0 && result.Curve[len(result.Curve)-1] != (CurvePoint{1, result.Summary.Accuracy}) {
			t.Fatalf("the curve must end at the accuracy: %+v", result)
		}
	})
}

func TestABlankRowIsAMistakeButNoConfusion(t *testing.T) {
	tally := NewTally([]string{"a", "b"})
	tally.Add(Row{Truth: []int32{0}, Predicted: []int32{1}, Blank: true})
	tally.Add(Row{Truth: []int32{1}, Predicted: []int32{0}})
	if result := tally.Result(); result.Summary.Rows != 2 || len(result.Confusions) != 1 || result.Confusions[0].Truth != "b" {
		t.Errorf("got %+v", result)
	}
}
