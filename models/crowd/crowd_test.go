package crowd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func oneTask(labels ...string) *Crowd {
	var answers []Answer
	for i, label := range labels {
		answers = append(answers, Answer{"t", fmt.Sprint(i), label})
	}
	return New(answers)
}

func TestVotingRule(t *testing.T) {
	for votes, want := range map[string]bool{
		"a": false, "a a": true, "a a a a": true, "b a a a": true, "b a c a": true, "a a b": true,
		"a a b b": false, "a b c d": false, "a b": false, "a a b c d": false,
	} {
		if got := oneTask(strings.Fields(votes)...).Vote(Rule{})[0]; got.Reliable != want || got.Label != "a" {
			t.Errorf("%s: got %+v, want reliable %v", votes, got, want)
		}
	}
	if oneTask("a", "a", "b", "c").Vote(Rule{Strict: true})[0].Reliable {
		t.Error("the strict rule took 2-1-1")
	}
	if oneTask(NoneOfTheAbove, NoneOfTheAbove, "a").Vote(Rule{})[0].Reliable {
		t.Error("none of the above is not a label")
	}
}

func TestASingleAnswerIsNotReliable(t *testing.T) {
	answers := []Answer{{"alone", "x", "a"}, {"alone", "x", "a"}}
	for task := range 200 {
		for _, worker := range []string{"x", "y", "z"} {
			answers = append(answers, Answer{fmt.Sprint("t", task), worker, []string{"a", "b"}[task%2]})
		}
	}
	c := New(answers)
	for method, verdicts := range map[string][]Verdict{"vote": c.Vote(DefaultQuality().Rule()), "Dawid-Skene": c.DawidSkene(0.5)} {
		if alone := verdicts[0]; alone.Reliable || alone.Label != "a" || alone.Confidence < 0.5 || !verdicts[1].Reliable {
			t.Errorf("%s: %+v", method, verdicts[:2])
		}
	}
	if c.SingleAnswers() != 1 || !c.Vote(DefaultQuality().Solo().Rule())[0].Reliable {
		t.Error("the single answer must be counted, and trusted from someone who labels alone")
	}
}

func TestAWorkerHasOneVote(t *testing.T) {
	got := New([]Answer{{"t", "x", "a"}, {"t", "x", "a"}, {"t", "x", "a"}, {"t", "y", "b"}}).Vote(Rule{})[0]
	if got.Reliable || got.Confidence != 0.5 {
		t.Errorf("repeats outvoted a second worker: %+v", got)
	}
	got = New([]Answer{{"t", "x", "a"}, {"t", "x", "b"}, {"t", "y", "b"}}).Vote(Rule{})[0]
	if got.Label != "b" || got.Confidence != 0.75 {
		t.Errorf("two answers should share a vote: %+v", got)
	}
}

func TestAlphaMatchesAWorkedExample(t *testing.T) {
	// Coincidences: aa 2, bb 2+1, ab 1+1, ba 1+1. So n = 9, with 4 a and 5 b, and alpha = 1 - 8*4/(2*4*5).
	var answers []Answer
	for task, votes := range []string{"aa", "bb", "ab", "abb", "a"} {
		for worker, label := range votes {
			answers = append(answers, Answer{fmt.Sprint(task), fmt.Sprint(worker), string(label)})
		}
	}
	if alpha, defined := New(answers).Alpha(); !defined || math.Abs(alpha-0.2) > 1e-12 {
		t.Errorf("alpha = %v, %v; want 0.2", alpha, defined)
	}
	if _, defined := oneTask("a", "a").Alpha(); defined {
		t.Error("alpha is not defined when only one label was used")
	}
}

func TestResultsIgnoreOrderAndStayInRange(t *testing.T) {
	answer := rapid.Custom(func(t *rapid.T) Answer {
		pick := func(n int) string { return fmt.Sprint(rapid.IntRange(0, n).Draw(t, "")) }
		return Answer{pick(6), pick(4), pick(14)}
	})
	rapid.Check(t, func(t *rapid.T) {
		answers := rapid.SliceOfN(answer, 0, 60).Draw(t, "answers")
		a, b := New(rapid.Permutation(answers).Draw(t, "order")), New(answers)
		verdicts := slices.Concat(a.Vote(Rule{}), a.DawidSkene(DefaultCut))
		if !slices.Equal(verdicts, slices.Concat(b.Vote(Rule{}), b.DawidSkene(DefaultCut))) {
			t.Fatal("the order of the answers changed a verdict")
		}
		for _, v := range verdicts {
			if !(v.Confidence >= 0 && v.Confidence <= 1+rounding) {
				t.Fatalf("%+v", v)
			}
		}
	})
}

// shape describes a simulated crowd. Tasks vary in difficulty, and half of the errors on a task go to one decoy.
type shape struct {
	tasks, labels, workers, perTask int
	random, worst, best             float64 // the share who answer at random; the range of the others' accuracy
}

func (s shape) simulate() (*Crowd, map[string]string) {
	random := rand.New(rand.NewPCG(1, 2))
	truth := map[string]string{}
	var answers []Answer
	for task := range s.tasks {
		label, ease := random.IntN(s.labels), math.Exp(0.7*random.NormFloat64())
		decoy := (label + 1 + random.IntN(min(3, s.labels-1))) % s.labels
		truth[fmt.Sprint(task)] = fmt.Sprint(label)
		for _, worker := range random.Perm(s.workers)[:s.perTask] {
			rank, said := float64(worker)/float64(s.workers), decoy
			chance := odds(s.worst+(s.best-s.worst)*rank) * ease
			switch {
			case rank < s.random:
				said = random.IntN(s.labels)
			case random.Float64() < chance/(1+chance):
				said = label
			case random.IntN(2) == 0:
				said = (label + 1 + random.IntN(s.labels-1)) % s.labels
			}
			answers = append(answers, Answer{fmt.Sprint(task), fmt.Sprint(worker), fmt.Sprint(said)})
		}
	}
	return New(answers), truth
}

func TestDawidSkeneBeatsTheVoteAndIsHonest(t *testing.T) {
	for _, s := range []shape{
		{1000, 2, 100, 7, 0.4, 0.6, 0.95},
		{1000, 5, 60, 6, 0.3, 0.4, 0.9},
		{1000, 3, 300, 3, 0.2, 0.6, 0.95},
		{1000, 40, 15, 4, 0.2, 0.6, 0.92},
		{2000, 500, 20, 4, 0.2, 0.6, 0.92},
	} {
		c, truth := s.simulate()
		vote, model := CheckGold(c.Vote(Rule{}), truth), CheckGold(c.DawidSkene(DefaultCut), truth)
		t.Logf("%+v: vote %+v, model %+v", s, vote, model)
		if !c.ShowsSkill() || model.Right <= vote.Right || model.Reliable < s.tasks/10 || model.FallsShort() {
			t.Errorf("%+v: vote %+v, model %+v", s, vote, model)
		}
	}
}

func TestACrowdThatErrsTogetherIsTrustedLess(t *testing.T) {
	// Workers are right four times in five, but the gap between easy and hard tasks differs.
	sharedError := func(gap float64) float64 {
		random := rand.New(rand.NewPCG(1, 2))
		var answers []Answer
		for task := range 400 {
			truth, accuracy := random.IntN(4), 0.8+gap*(float64(task%2)-0.5)
			for worker := range 9 {
				said := truth
				if random.Float64() > accuracy {
					said = (truth + 1 + random.IntN(3)) % 4
				}
				answers = append(answers, Answer{fmt.Sprint(task), fmt.Sprint(worker), fmt.Sprint(said)})
			}
		}
		m := newConfusion(New(answers))
		m.maximize()
		m.expect()
		m.maximize()
		return m.sharedError()
	}
	if apart, together := sharedError(0), sharedError(0.4); together < 2*apart {
		t.Errorf("the correlation is %.2f with hard tasks, and %.2f without", together, apart)
	}
}

func TestGoldFindsTheCutThatMeetsTheTarget(t *testing.T) {
	var verdicts []Verdict
	gold := map[string]string{}
	for i := range 100 { // the 38 most confident are right
		verdicts = append(verdicts, Verdict{fmt.Sprint(i), fmt.Sprint(i < 38), float64(1000-i) / 1000, true})
		gold[fmt.Sprint(i)] = "true"
	}
	if !CheckGold(verdicts, gold).FallsShort() {
		t.Error("38 of 100 passed for 95%")
	}
	if cut, found := CutForTarget(verdicts, gold); !found || cut != verdicts[39].Confidence {
		t.Errorf("cut = %v, %v; want the 40th confidence", cut, found)
	}
	if _, found := CutForTarget(verdicts[30:], gold); found {
		t.Error("found a cut on fewer than twenty tasks")
	}
}

func TestDistinct(t *testing.T) {
	var d Distinct
	for _, step := range []struct {
		text string
		kept bool
	}{
		{"Stainless steel kitchen sink, double bowl, 80 cm", true},
		{"stainless steel kitchen sink double bowl 120 CM!", false},
		{"Stainless steel kitchen sinks, double bowl, 80 cm", false},
		{"Stainless steel kitchen knife", true},
		{"不锈钢厨房水槽", true}, {"不锈钢厨房水槽。", false}, {"", true}, {" ?", false},
	} {
		if d.Add(step.text) != step.kept {
			t.Errorf("%q: want kept = %v", step.text, step.kept)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		var d Distinct
		if text := rapid.String().Draw(t, "text"); !d.Add(text) || d.Add(text+" ") {
			t.Fatal("a text is new once")
		}
	})
}
