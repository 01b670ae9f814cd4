package priority

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
)

var (
	tags    = calibrate.Task{Classes: []string{"fraud", "refund", "thanks"}, MultiLabel: true}
	cascade = calibrate.Task{
		Classes: []string{"late", "lost", "invoice"}, Stages: []string{"team", "topic"},
		Paths: [][]string{{"delivery", "late"}, {"delivery", "lost"}, {"billing", "invoice"}},
	}
	yes = true
)

func mustCompile(t *testing.T, task calibrate.Task, rules ...Rule) *Rules {
	t.Helper()
	compiled, err := Compile(Settings{Default: Default{Queue: "general"}, Rules: rules}, task)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestConditions(t *testing.T) {
	row := Row{
		Labels: []int32{1}, Probabilities: []float32{0.25, 0.5, 0.25}, Confidence: 0.5,
		Cells: Cells{Texts: []string{" Gold "}, Numbers: []float64{120, math.NaN()}},
	}
	for _, c := range []struct {
		task calibrate.Task
		when string
		want bool
	}{
		{tags, `has("fraud", "refund")`, true},
		{tags, `has("fraud")`, false},
		{tags, `only("refund") and not only("thanks")`, true},
		{tags, `probability("fraud", "refund") == 0.5`, true},
		{tags, `confidence >= 0.5 and not auto`, true},
		{tags, `lower(column("plan")) in ["gold"] and column("plan") matches "^G"`, true},
		{tags, `number("amount") > 100 and not (number("age") < 1 or number("age") >= 1)`, true},
		{cascade, `has("delivery") and has("lost") and not has("billing")`, true},
		{cascade, `probability("delivery", "late") == 0.75`, true},
	} {
		outcome, err := mustCompile(t, c.task, Rule{When: c.when, Priority: "high"}).NewJudge().Apply(row)
		if err != nil || (outcome.Priority == "high") != c.want {
			t.Errorf("%s: got %+v, %v; want it to be %v", c.when, outcome, err, c.want)
		}
	}
}

func TestEachOutcomeComesFromTheFirstRuleThatSetsIt(t *testing.T) {
	judge := mustCompile(t, tags,
		Rule{When: `has("fraud")`, Priority: "urgent"},
		Rule{When: `has("refund")`, Priority: "high", Queue: "finance"},
		Rule{When: `has("thanks")`, Priority: "low", NoReply: &yes},
	).NewJudge()
	for want, labels := range map[Outcome][]int32{
		{Priority: "normal", Queue: "general"}:             {-1},
		{Priority: "urgent", Queue: "finance"}:             {1, 0},
		{Priority: "low", Queue: "general", NoReply: true}: {2},
		{Priority: "urgent", Queue: "general"}:             {0, 2},
	} {
		if got, err := judge.Deserved(labels, Cells{}); err != nil || got != want {
			t.Errorf("labels %v: got %+v, %v; want %+v", labels, got, err, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for when, words := range map[string]string{
		`has("refnd")`:          `did you mean "refund"`,
		`false and has("nope")`: `no label "nope"`,
		`has(refund)`:           "labels in quotes",
		`has(column("x"))`:      "labels in quotes",
		`column("a", "b")`:      "one column's name",
		`plan == "gold"`:        "unknown name plan",
		`Has(7)`:                "unknown name Has",
		`confidence`:            "true or false",
		`column("amount") > 3`:  "mismatched types",
		`now().Hour() > 3`:      "unknown name now",
		`auto and`:              "at character",
		``:                      `no "when"`,
	} {
		_, err := Compile(Settings{Rules: []Rule{{Name: "mine", When: when, Queue: "q"}}}, tags)
		if !usererr.Is(err) || !strings.Contains(err.Error(), words) || !strings.HasPrefix(err.Error(), "rule 1 (mine)") {
			t.Errorf("%s: got %v; want %q", when, err, words)
		}
	}
}

func TestAFailingConditionQuotesNoCell(t *testing.T) {
	judge := mustCompile(t, tags, Rule{When: `"a" matches column("x")`, Queue: "q"}).NewJudge()
	if _, err := judge.Deserved(nil, Cells{Texts: []string{"(private"}}); !usererr.Is(err) || strings.Contains(err.Error(), "private") {
		t.Errorf("got %v", err)
	}
}

func TestTallyAddsUp(t *testing.T) {
	rules := mustCompile(t, tags, Rule{When: "auto", Queue: "q"})
	outcomes := rapid.Custom(func(t *rapid.T) Outcome {
		return Outcome{
			Priority: rapid.SampledFrom(rules.settings.Priorities).Draw(t, "priority"),
			NoReply:  rapid.Bool().Draw(t, "no reply"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		tally, caught, ignored := rules.NewTally(), 0, 0
		for _, pair := range rapid.SliceOf(rapid.SliceOfN(outcomes, 2, 2)).Draw(t, "rows") {
			tally.Add(pair[0], pair[1])
			if pair[0].Priority == "urgent" && pair[1].Priority == "urgent" {
				caught++
			}
			if pair[0].NoReply && !pair[1].NoReply {
				ignored++
			}
		}
		last := tally.Priorities[3]
		if tally.Priorities[0].Caught != caught || tally.WronglyNoReply != ignored || last.Caught != last.Deserved {
			t.Fatalf("got %+v; want %d caught and %d wrongly ignored", tally, caught, ignored)
		}
	})
}
