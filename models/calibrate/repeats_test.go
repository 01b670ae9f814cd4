package calibrate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
)

func answers(rows ...int) (all []Answer) {
	for class, count := range rows {
		if count > 0 {
			all = append(all, Answer{Labels: []int32{int32(class)}, Rows: count})
		}
	}
	return all
}

func certifiedWith(targets Targets, rows []Judged, table Table) (*Policy, Promise) {
	policy := must.Get(Tune(flatTask, targets, []float64{1}, ordinary.rows(seeded(0), 1000)))
	return policy, policy.Certify(rows, table)
}

func isAutoWith(policy *Policy, copies []Answer) bool {
	var decision Decision
	policy.Decide(Evidence{Probabilities: []float32{0, 1, 0, 0}, Signals: []float32{1}, Copies: copies}, 0, &decision)
	return decision.Auto
}

func TestARepeatedTextIsAutomaticOnlyIfItsLabelsSupportIt(t *testing.T) {
	policy, _ := certifiedWith(Targets{Precision: 0.96, Recall: map[string]float64{"urgent": 0.9}}, ordinary.rows(seeded(1), 2000), Table{})
	for name, c := range map[string]struct {
		copies []Answer
		auto   bool
	}{
		"new":                           {nil, true},
		"always filed alike":            {answers(0, 200), true},
		"with a few slips":              {answers(0, 198, 2), true},
		"filed inconsistently":          {answers(0, 150, 50), false},
		"filed otherwise":               {answers(0, 0, 200), false},
		"at times of a guarded label":   {answers(2, 198), false},
		"seen twice, with other labels": {answers(0, 1, 1), false},
	} {
		if isAutoWith(policy, c.copies) != c.auto {
			t.Errorf("%s: automatic is not %t", name, c.auto)
		}
	}
}

func TestStockPhrasesDoNotCertifyOtherRows(t *testing.T) {
	rows := ordinary.rows(seeded(1), 1000)
	phrases := flawless.rows(seeded(2), 3000)
	for i := range phrases {
		phrases[i].Copies = []Answer{{Labels: phrases[i].Truth, Rows: 750}}
	}
	alone, _ := certifiedWith(at96, rows, Table{})
	beside, _ := certifiedWith(at96, slices.Concat(rows, phrases), Table{Texts: []RepeatedText{{Answers: answers(3000), Frequent: true}}})
	if alone.Pools[0].Cut != beside.Pools[0].Cut {
		t.Errorf("the cut moved from %v to %v", alone.Pools[0].Cut, beside.Pools[0].Cut)
	}
}

func TestCopiesThatWouldBeWrongLowerThePromise(t *testing.T) {
	rows := flawless.rows(seeded(1), 1000)
	_, alone := certifiedWith(at96, rows, Table{})
	_, beside := certifiedWith(at96, rows, Table{Texts: []RepeatedText{{Answers: answers(970, 30), Frequent: true}}})
	if alone.LowerBound < 0.99 || beside.LowerBound > 0.985 || beside.LowerBound < 0.96 {
		t.Errorf("%v is promised alone, and %v with as many copies that are 97%% right", alone.LowerBound, beside.LowerBound)
	}
}

func TestFewCopiesAreNotTrustedWhereTheyOftenDisagree(t *testing.T) {
	for disagreeing, held := range map[int]bool{2: false, 60: true} {
		table := Table{Rows: 2000, Alike: answers(400), Texts: slices.Repeat([]RepeatedText{{Answers: answers(1, 1)}}, disagreeing)}
		policy, promise := certifiedWith(at96, ordinary.rows(seeded(1), 2000), table)
		holdsFew := !isAutoWith(policy, answers(0, 3))
		if policy.FewCopiesHeld != held || holdsFew != held || !isAutoWith(policy, answers(0, 30)) || promise.AutoRows < 1000 {
			t.Errorf("with %d pairs that disagree, few copies are held: %t; %d rows are automatic",
				disagreeing, policy.FewCopiesHeld, promise.AutoRows)
		}
	}
}

func TestRowsThatAreClearlyWorseSetTheThresholdsAlone(t *testing.T) {
	const runs, rows, change = 40, 2000, 1500
	worse := world{task: flatTask, separation: 1.9, sharpness: 1.9, mislabels: 0.01}
	future := worse.rows(seeded(-1), 10_000)
	var falseAlarms, missed, broken, coverage, ifTold float64
	for run := range runs {
		steady := ordinary.rows(seeded(run), rows)
		drifting := slices.Concat(steady[:change], worse.rows(seeded(runs+run), rows-change))
		for i := range rows {
			steady[i].Time, drifting[i].Time = int64(i+1), int64(i+1)
		}
		_, promise := certifiedWith(at96, steady, Table{})
		falseAlarms += indicator(promise.Since != 0)
		policy, promise := certifiedWith(at96, drifting, Table{})
		summary := outcome(policy, future).Summary()
		missed, broken = missed+indicator(promise.Since == 0), broken+indicator(summary.Coverage > 0 && summary.AutoPrecision < 0.96)
		told, _ := certifiedWith(at96, drifting[change:], Table{})
		ifTold += outcome(told, future).Summary().Coverage / runs
		coverage += summary.Coverage / runs
	}
	t.Logf("of %d runs: %v false alarms, %v missed, %v broken; coverage %.2f, and %.2f if told of the change",
		runs, falseAlarms, missed, broken, coverage, ifTold)
	if falseAlarms > 3 || missed > 2 || broken > 4 || coverage < ifTold-0.03 {
		t.Fail()
	}
}

func TestATargetOutOfReachNamesOneWithinIt(t *testing.T) {
	rows := ordinary.rows(seeded(1), 60)
	_, promise := certifiedWith(at96, rows, Table{Rows: 600})
	reach := promise.WithinReach
	isFair := promise.TableRowsNeeded >= 740 && promise.TableRowsNeeded <= 3000
	if reach == nil || !isFair || !strings.Contains(promise.Shortfalls[0], "this one has 600") {
		t.Fatalf("%+v", promise)
	}
	policy, _ := certifiedWith(Targets{Precision: reach.Precision}, rows, Table{Rows: 600})
	if got := outcome(policy, rows).Summary().Coverage; math.Abs(got-reach.Coverage) > 0.05 || got < 0.25 {
		t.Errorf("%+v was said to be within reach, and covers %v", reach, got)
	}
}

func TestNoTestIsPlannedThatTheWrongCopiesAloneWouldFail(t *testing.T) {
	var rows []candidate
	for i := range 400 { // All are right, and the less sure ones make a short first test look safest.
		rows = append(rows, candidate{score: float64(400 - i), confidence: 1 - float64(i)/5000, unit: uint64(i)})
	}
	for wrong := range 6 {
		var accepted trials
		accepted.addCopies(float64(wrong), true)
		if cut := loosestCut(slices.Clone(rows), accepted, test{0.96, exactRisk}, 0, 0); cut != 0 {
			t.Errorf("beside %d wrong copies, the cut is %v", wrong, cut)
		}
	}
}
