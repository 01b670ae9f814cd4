package calibrate

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

var (
	flawless = world{task: flatTask, separation: 12, sharpness: 0.1}
	at96     = Targets{Precision: 0.96}
)

func TestRowsNeeded(t *testing.T) {
	for target, want := range map[float64]int{0.96: 74, 0.98: 149, 0.99: 299} {
		tuning := flawless.rows(seeded(0), 10)
		rows := flawless.rows(seeded(1), want)
		if _, promise := certified(t, flatTask, Targets{Precision: target}, tuning, rows); promise.LowerBound < target {
			t.Errorf("%d right rows must certify %v: %+v", want, target, promise)
		}
		_, promise := certified(t, flatTask, Targets{Precision: target}, tuning, rows[:want/2])
		if promise.AutoRows != 0 || promise.RowsNeeded != want || len(promise.Shortfalls) != 2 || promise.WithinReach.Coverage < 0.9 {
			t.Errorf("too few rows for %v: %+v", target, promise)
		}
	}
}

func TestDuplicatesCertifyNoMoreThanOneRow(t *testing.T) {
	_, promise := certified(t, flatTask, at96, nil, slices.Repeat(flawless.rows(seeded(1), 20), 50))
	if promise.AutoRows != 0 || promise.Units != 20 {
		t.Errorf("%+v", promise)
	}
}

func TestAHopelessModelIsNotToldToGetMoreRows(t *testing.T) {
	noise := world{task: flatTask, separation: 3, sharpness: 1, mislabels: 0.5}
	_, promise := certified(t, flatTask, at96, noise.rows(seeded(0), 500), noise.rows(seeded(1), 500))
	if promise.AutoRows != 0 || promise.RowsNeeded != 0 || !strings.Contains(promise.Shortfalls[0], "lower precision") {
		t.Errorf("%+v", promise)
	}
}

func TestAnUncertifiableRecallSendsNothingElsewhere(t *testing.T) {
	targets := Targets{Precision: 0.9, Recall: map[string]float64{"urgent": 0.99}}
	policy, promise := certified(t, flatTask, targets, ordinary.rows(seeded(0), 800), ordinary.rows(seeded(1), 800))
	classes := outcome(policy, ordinary.rows(seeded(2), 2000)).Classes()
	if promise.Recall[0].RowsNeeded != 299 || classes[0].SentAstray != 0 || classes[0].Auto == 0 {
		t.Errorf("%+v\n%+v", promise.Recall, classes)
	}
}

func TestAClassKeepsItsOwnTarget(t *testing.T) {
	targets := Targets{Precision: 0.85, ClassPrecision: map[string]float64{"refund": 0.97}}
	policy, promise := certified(t, flatTask, targets, ordinary.rows(seeded(0), 1000), ordinary.rows(seeded(1), 5000))
	classes := outcome(policy, ordinary.rows(seeded(2), 10_000)).Classes()
	if promise.Classes[1].Standing != Certified || classes[1].AutoPrecision < 0.97 || classes[2].AutoPrecision > 0.95 {
		t.Errorf("%+v\n%+v", promise.Classes, classes)
	}
}

func TestAClassThatIsWrongWhenSureGoesToReview(t *testing.T) {
	many := flawless
	many.task.Classes = strings.Split("abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMN", "")
	rows := many.rows(seeded(0), 4000)
	for i := range rows {
		if rows[i].Truth[0] == 3 && i%2 == 0 {
			rows[i].Truth[0] = 4
		}
	}
	_, promise := certified(t, many.task, at96, rows[:2000], rows[2000:])
	if promise.Classes[3].Standing != Review || promise.Classes[4].Standing != Pooled {
		t.Errorf("%+v", promise.Classes[3:5])
	}
}

func TestANamedClassAlwaysGoesToReview(t *testing.T) {
	targets := Targets{Precision: 0.96, AlwaysReview: flatTask.Classes[:1]}
	_, named := certified(t, flatTask, targets, flawless.rows(seeded(0), 300), flawless.rows(seeded(1), 300))
	plain, _ := certified(t, flatTask, at96, flawless.rows(seeded(0), 300), flawless.rows(seeded(1), 300))
	_, again, err := plain.Recalibrate(targets, flawless.rows(seeded(2), 300), Table{})
	for _, promise := range []Promise{named, must.Get(again, err)} {
		if promise.Classes[0].Standing != Review || promise.Classes[1].Standing == Review || plain.ReviewOnly[0] {
			t.Errorf("%+v", promise.Classes)
		}
	}
}

func TestStrangeTextGoesToReviewThoughTuningHadNoError(t *testing.T) {
	policy, _ := certified(t, flatTask, at96, flawless.rows(seeded(0), 300), flawless.rows(seeded(1), 300))
	var decision Decision
	for signal, want := range map[float32]bool{0: true, -5: false} {
		policy.Decide(Evidence{Probabilities: []float32{0.9997, 0.0001, 0.0001, 0.0001}, Signals: []float32{signal}}, 0, &decision)
		if decision.Auto != want || decision.OutOfScope == want || decision.Confidence < 0.1 {
			t.Errorf("signal %v: %+v", signal, decision)
		}
	}
}

func TestOnlyASignalWithWeightMakesATextStrange(t *testing.T) {
	rows := flawless.rows(seeded(0), 6000)
	for i := range rows {
		rows[i].Signals = append(rows[i].Signals, rows[len(rows)-1-i].Signals[0])
	}
	policy := must.Get(Tune(flatTask, at96, []float64{0, 1}, nil))
	policy, _, err := policy.Recalibrate(at96, rows, Table{})
	if err != nil {
		t.Fatal(err)
	}
	var decision Decision
	for signals, want := range map[[2]float32]bool{{-9, 0}: false, {9, -4}: true} {
		if policy.Decide(Evidence{Probabilities: []float32{1, 0, 0, 0}, Signals: signals[:]}, 0, &decision); decision.OutOfScope != want {
			t.Errorf("signals %v: %+v", signals, decision)
		}
	}
}

func TestConfidenceIsHonestAndLearnsFromATellingSignal(t *testing.T) {
	rows := ordinary.rows(seeded(0), 9000)
	for _, row := range rows {
		row.Signals[0] += 2 * float32(indicator(argmax(row.Probabilities) == row.Truth[0]))
	}
	policy, _ := certified(t, flatTask, at96, rows[:2000], nil)
	if !policy.Confidence.Learned() {
		t.Error("the signal was not used")
	}
	gap := 0.0
	for _, bin := range outcome(policy, rows[2000:]).Reliability() {
		gap += math.Abs(bin.Confidence-bin.Accuracy) * float64(bin.Rows) / 7000
	}
	if gap > 0.04 {
		t.Errorf("confidence is off by %.3f on average", gap)
	}
}

func TestARowSureOnlyOfItsTeamIsRoutedThatFar(t *testing.T) {
	policy, promise := certified(t, cascadeTask, at96, ordinary.rows(seeded(0), 1000), ordinary.rows(seeded(1), 2000))
	if stage := promise.Stages[0]; stage.Stage != "team" || stage.LowerBound < 0.96 {
		t.Errorf("%+v", stage)
	}
	var decision Decision
	for want, probabilities := range map[string][]float32{
		"money/refund to team":   {0.0001, 0.5, 0.4998, 0.0001},
		"money/invoice to topic": {0, 0, 1, 0},
		"urgent to team":         {1, 0, 0, 0},
		"account/login to ":      {0.3, 0.3, 0, 0.4},
	} {
		policy.Decide(Evidence{Probabilities: probabilities, Signals: []float32{1}}, 0, &decision)
		if got := strings.Join(decision.Path, "/") + " to " + policy.DecidedTo(&decision); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRecallForAnUpperStageIgnoresMistakesWithinIt(t *testing.T) {
	targets := Targets{Precision: 0.85, Recall: map[string]float64{"money": 0.98}}
	policy, _ := certified(t, cascadeTask, targets, ordinary.rows(seeded(0), 1000), ordinary.rows(seeded(1), 3000))
	var left, within outcomes
	var decision Decision
	for _, row := range ordinary.rows(seeded(2), 10_000) {
		if policy.Decide(row.Evidence, 0, &decision); cascadeTask.Paths[row.Truth[0]][0] == "money" {
			left.add(decision.Depth > 0 && decision.Path[0] != "money")
			within.add(decision.Auto && decision.Labels[0] != row.Truth[0])
		}
	}
	if left.failure() > 0.02 || within.failure() < 0.03 {
		t.Errorf("left the team %.3f, wrong topic %.3f", left.failure(), within.failure())
	}
}

func TestTagCutsFindTagsWhoseProbabilitiesRunLow(t *testing.T) {
	rows := world{task: taggedTask, separation: 4, sharpness: 0.2}.rows(seeded(0), 3000)
	for _, row := range rows {
		row.Probabilities[0] /= 4
	}
	policy, _ := certified(t, taggedTask, at96, rows[:1000], nil)
	if f1 := outcome(policy, rows[1000:]).Classes()[0].F1; f1 < 0.9 {
		t.Errorf("F1 %.3f with cuts %v", f1, policy.TagCuts)
	}
}

func TestARareTagsCutStaysLowIfItsOnePositiveRowWasEasy(t *testing.T) {
	rows := make([]Judged, 800)
	for i := range rows {
		rows[i].Probabilities, rows[i].Truth = []float32{0.99, 0.0001}, []int32{0}
	}
	rows[0].Probabilities[1], rows[0].Truth = 0.9, []int32{0, 1}
	if cuts := TagCuts(Task{Classes: []string{"common", "rare"}, MultiLabel: true}, rows); cuts[1] > 0.1 || cuts[0] < 0.5 {
		t.Errorf("the cuts are %v", cuts)
	}
}

func TestRecalibratingLeavesTheOldPolicyAlone(t *testing.T) {
	old, _ := certified(t, flatTask, Targets{Precision: 0.9}, ordinary.rows(seeded(0), 500), ordinary.rows(seeded(1), 500))
	before := throughJSON(t, old)
	for rows, allCertify := range map[int]bool{2000: true, 6000: false} {
		next, promise, err := old.Recalibrate(Targets{Precision: 0.97}, ordinary.rows(seeded(rows), rows), Table{})
		if err != nil {
			t.Fatal(err)
		}
		got := outcome(next, ordinary.rows(seeded(2), 10_000)).Summary()
		if got.AutoPrecision < 0.97 || got.Coverage < 0.4 || (promise.Rows == rows) != allCertify {
			t.Errorf("%d rows, of which %d certify: %+v", rows, promise.Rows, got)
		}
	}
	if diff := cmp.Diff(before, old); diff != "" {
		t.Error(diff)
	}
}

func TestBadTargetsAreTheUsersToMend(t *testing.T) {
	for want, targets := range map[string]Targets{
		"below 1":            {Precision: 96},
		"recall of urgent":   {Precision: 0.9, Recall: map[string]float64{"urgent": math.NaN()}},
		`nearest is "money"`: {Precision: 0.9, ClassPrecision: map[string]float64{"mony": 0.9}},
	} {
		if err := targets.Check(cascadeTask); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type failer interface{ Fatal(...any) }

func throughJSON[T any](t failer, value *T) *T {
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var decoded T
	if err := json.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	return &decoded
}

func TestAStoredPolicyDecidesAsItsPromiseSays(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := world{
			task:       rapid.SampledFrom([]Task{flatTask, taggedTask, cascadeTask}).Draw(r, "task"),
			separation: rapid.Float64Range(0, 5).Draw(r, "separation"), sharpness: rapid.Float64Range(0, 2).Draw(r, "sharpness"),
		}
		targets := Targets{Precision: rapid.Float64Range(0.5, 0.99).Draw(r, "precision")}
		if rapid.Bool().Draw(r, "own targets") {
			targets.Recall, targets.ClassPrecision = map[string]float64{"urgent": 0.8}, map[string]float64{"login": targets.Precision}
		}
		random := seeded(rapid.Int().Draw(r, "seed"))
		tuning, rows := w.rows(random, rapid.IntRange(0, 60).Draw(r, "tuning")), w.rows(random, rapid.IntRange(0, 300).Draw(r, "rows"))
		policy, promise := certified(t, w.task, targets, tuning, rows)
		got := outcome(throughJSON(r, policy), rows).Summary()
		if auto := int(math.Round(got.Coverage * float64(len(rows)))); auto != throughJSON(r, &promise).AutoRows {
			r.Fatalf("%d rows are automatic: %+v", auto, promise)
		}
		if promise.AutoRows > 0 && (promise.LowerBound < targets.Precision-1e-9 || got.AutoPrecision < promise.LowerBound) {
			r.Fatalf("%+v\n%+v", got, promise)
		}
	})
}

func TestDecideRanksSuggestionsWithoutAllocating(t *testing.T) {
	for _, task := range []Task{taggedTask, cascadeTask} {
		policy, _ := certified(t, task, at96, nil, nil)
		evidence := Evidence{Probabilities: []float32{0.1, 0.25, 0.05, 0.6}}
		var decision Decision
		allocations := testing.AllocsPerRun(10, func() { policy.Decide(evidence, 3, &decision) })
		if allocations > 0 || !slices.Equal(decision.Suggestions, []int32{3, 1, 0}) {
			t.Errorf("%v allocations, %+v", allocations, decision)
		}
	}
}

func TestAStartThatFailsFallsBackOnAStricterCut(t *testing.T) {
	rows := make([]candidate, 1000)
	for i := range rows { // all claim to be sure, but past the first 600 every other one is wrong
		rows[i] = candidate{score: float64(2000 - i), confidence: 0.99, unit: uint64(i), wrong: i >= 600 && i%2 == 0}
	}
	if accepted := 2001 - loosestCut(rows, trials{}, test{0.96, exactRisk}, 0, 0); accepted < 400 || accepted > 600 {
		t.Errorf("%v rows are accepted", accepted)
	}
}

func TestTargetsNameLabelsInAnyCase(t *testing.T) {
	task := Task{Classes: []string{"Refund", "Late"}, Paths: [][]string{{"Billing", "Refund"}, {"Delivery", "Late"}}}
	for _, name := range []string{"refund", "BILLING"} {
		if classes := task.ClassesUnder(name); len(classes) != 1 || classes[0] != 0 {
			t.Errorf("%s names the classes %v", name, classes)
		}
	}
}
