package report

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/browsertest"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

const markup = `</text></svg><b id="injected">x</b>`

// generatedTraining is the report of a made-up classifier whose labels and texts are awkward.
func generatedTraining(t *testing.T, rows int) Training {
	t.Helper()
	classes := []string{"refund", "退款申请与账单问题", markup}
	random := rand.New(rand.NewPCG(1, 2))
	judged := make([]calibrate.Judged, rows)
	for i := range judged {
		doubt, answer := float32(0.6*math.Pow(random.Float64(), 6)), random.Int32N(3)
		judged[i] = calibrate.Judged{Truth: []int32{answer}, Unit: uint64(i)}
		judged[i].Probabilities = []float32{doubt / 2, doubt / 2, doubt / 2}
		judged[i].Probabilities[answer] = 1 - doubt
		if random.Float32() < doubt {
			judged[i].Truth[0] = (answer + 1) % 3
		}
	}
	targets := calibrate.Targets{Precision: 0.96, Recall: map[string]float64{"refund": 0.95}}
	policy, err := calibrate.Tune(calibrate.Task{Classes: classes}, targets, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	promise, tally := policy.Certify(judged, calibrate.Table{}), metrics.NewTally(classes)
	var d calibrate.Decision
	for _, row := range judged {
		policy.Decide(row.Evidence, 2, &d)
		tally.Add(metrics.Row{
			Truth: row.Truth, Predicted: d.Labels, Suggestions: d.Suggestions, Confidence: d.Confidence, Auto: d.Auto,
			Text: "Hello <PERSON>, " + markup,
		})
	}
	result := tally.Result()
	result.By = metrics.Segments{markup: {markup: {Summary: result.Summary, BelowPromise: true}}}
	result.Merges = []metrics.Merge{{From: markup, Into: classes[0], Confused: 9, CoverageGain: 0.02}}
	return Training{
		Performance: Performance{
			Model: "tickets@1", Top: 2, Promise: promise, Promised: promise.LowerBound, Result: result,
			RestsOn: "The promise holds for rows like a random sample of this table.", Notes: []string{markup},
		},
		Metric: "accuracy", VoteGain: 0.012, Job: markup,
		Baselines: []Baseline{{"most common label", metrics.Summary{Rows: rows, Accuracy: 0.33}}},
		Members:   []Member{{classes[1], "cnn", 0.6, 0.91}, {"linear-1", "linear", 0.4, 0.9}},
		Trials: []Trial{
			{Name: classes[1], Score: 0.99, Losses: []float64{2, 1.1, 0.8, 0.7}}, {Name: "linear-1", Score: 0.9},
			{Name: markup, Score: 0.7, Losses: []float64{2.4, 1.6}}, {Name: "cnn-3", Outcome: "diverged"},
		},
	}
}

func TestTheTrainingReportInABrowser(t *testing.T) {
	page := generatedTraining(t, 1500).Page()
	page.Sections = append(page.Sections, Section{"Effects", []Block{Figures{{Wide: true, Chart: Intervals{
		Intervals: []Interval{{Name: "退款申请与账单问题", Value: 1, Low: 0.5, High: 2}, {Name: markup, Value: -1, Low: -3, High: 1, Muted: true}},
	}}}}})
	browsertest.Require(browsertest.Open(t, 400, page.Render), t, map[string]string{
		"the answer comes first":  `document.querySelector('header').innerText.includes('need no person, and at least 9')`,
		"users' text stays text":  `!document.querySelector('#injected') && document.body.innerText.includes('Hello <PERSON>, </text>')`,
		"every chart is drawn":    `document.querySelectorAll('figure svg').length === 5`,
		"nothing else is fetched": `performance.getEntriesByType('resource').length === 0`,
		"it fits a phone":         `document.documentElement.scrollWidth <= 400`,
		"no label is cut off": `[...document.querySelectorAll('svg text')].every(text => {
			const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect()
			return inner.left >= outer.left - 1 && inner.right <= outer.right + 1 })`,
	})
}

func TestLongLabelsCutOffNoColumnOnAScreenOrOnPaper(t *testing.T) {
	training := generatedTraining(t, 1500)
	long := strings.Repeat("billing.refunds.partial_", 8)
	training.Model, training.Result.Classes[0].Label, training.Job = long, long, long
	training.Result.Confusions[0].Truth, training.Result.Confusions[0].Predicted, training.Trials[0].Name = long, long, long
	tab := browsertest.Open(t, 1024, training.Page().Render)
	claims := map[string]string{
		"the page fits":    `document.documentElement.scrollWidth <= innerWidth`,
		"every table fits": `[...document.querySelectorAll('.table, pre')].every(box => box.scrollWidth <= box.clientWidth + 1)`,
	}
	browsertest.Require(tab, t, claims)
	browsertest.AsPrinted(tab, t)
	claims["folded parts are printed"] = `document.querySelector('details pre').checkVisibility()`
	browsertest.Require(tab, t, claims)
	if a, b := shorten(long+"one"), shorten(long+"two"); a == b {
		t.Errorf("two names are both shown as %s", a)
	}
}

func TestAStatusStaysText(t *testing.T) {
	var page bytes.Buffer
	if err := (Page{Status: Undecided, Answer: `<p class="status"></p>`}).Render(&page); err != nil {
		t.Fatal(err)
	}
	got := string(WithStatus(WithStatus(page.Bytes(), markup), "$1 <kept>"))
	if strings.Count(got, "$1 &lt;kept&gt;") != 1 || strings.Contains(got, "injected") || strings.Contains(got, Undecided) {
		t.Error(got)
	}
}

func TestWithTooFewRowsTheReportPromisesNothing(t *testing.T) {
	for rows, want := range map[int]string{0: "No row was held out", 1: "Nothing can be promised yet", 40: "held-out rows of it"} {
		var html strings.Builder
		if err := generatedTraining(t, rows).Page().Render(&html); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(html.String(), want) || strings.Contains(html.String(), "NaN") {
			t.Errorf("%d rows: want %q and no NaN", rows, want)
		}
	}
}

func TestChartsDrawAnyFiniteValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e9, 1e9), 0, 3).Draw(t, "values")
		bars, intervals := Bars{}, Intervals{}
		for _, value := range values {
			bars.Bars = append(bars.Bars, Bar{Name: "a", Value: value})
			intervals.Intervals = append(intervals.Intervals, Interval{Name: "a", Value: value, Low: value, High: value})
		}
		xy := XY{X: Axis{Names: []string{"January"}}, Series: []Series{{X: values, Y: values, Low: values, High: values}}}
		if err := (Page{Lead: []Block{Figures{{Chart: bars}, {Chart: intervals}, {Chart: xy}}}}).Render(io.Discard); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSparseBinsOfReliabilityArePooled(t *testing.T) {
	got := pooled([]metrics.Bin{
		{Rows: 4, Confidence: 0.25}, {Rows: 12, Confidence: 0.75, Accuracy: 1}, {Rows: 90, Confidence: 1, Accuracy: 1},
	})
	want := []metrics.Bin{{Rows: 16, Confidence: 0.625, Accuracy: 0.75}, {Rows: 90, Confidence: 1, Accuracy: 1}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
