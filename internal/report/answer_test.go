package report

import (
	"strings"
	"testing"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

func resultOf(rows, auto, wrong int) metrics.Result {
	tally := metrics.NewTally([]string{"refund", "urgent"})
	for i := range rows {
		row := metrics.Row{Truth: []int32{0}, Predicted: []int32{0}, Auto: i < auto}
		if i < wrong {
			row.Truth[0] = 1
		}
		tally.Add(row)
	}
	return tally.Result()
}

func TestAnAnswerGivesItsRowsAndItsInterval(t *testing.T) {
	for want, got := range map[string]string{
		"80.0% (76.5% to 83.2%) of 600 held-out rows need no person": Answer(calibrate.Promise{}, 0.96, resultOf(600, 480, 5).Summary, nil),
		"right for 71.5% to 100.0% of only 11 held-out rows":         Answer(calibrate.Promise{}, 0, resultOf(11, 0, 0).Summary, nil),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestATestTableThatMissesThePromiseComesFirst(t *testing.T) {
	recall := calibrate.Promise{Recall: []calibrate.RecallPromise{{Label: "Urgent", LowerBound: 0.9}}}
	for _, c := range []struct {
		promise calibrate.Promise
		wrong   int
		opening string
		broken  bool
	}{
		{calibrate.Promise{}, 10, "80.0%", false},
		{calibrate.Promise{}, 18, "The promise is missed", false},
		{calibrate.Promise{}, 60, "The promise is broken", true},
		{recall, 10, "The promise is broken", true},
	} {
		test := resultOf(500, 400, c.wrong)
		_, broken := Missed("the test table", c.promise, 0.96, test)
		if got := Answer(c.promise, 0.96, resultOf(600, 480, 5).Summary, &test); !strings.HasPrefix(got, c.opening) || broken != c.broken {
			t.Errorf("with %d wrong: broken is %t; %s", c.wrong, broken, got)
		}
	}
}
