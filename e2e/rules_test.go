package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/models/priority"
)

// newTagger returns a user with the model "tags", tickets that it has not seen in new.csv, and the example rules.
func newTagger(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.writeTickets("old.csv", generate.Desk{Rows: 3000, Seed: 1, Vague: 0.1})
	u.writeTickets("new.csv", generate.Desk{Rows: 400, Seed: 2, Vague: 0.1})
	rules, err := os.ReadFile("../examples/rules.yaml")
	if err != nil {
		t.Fatal(err)
	}
	u.write("rules.yaml", string(rules))
	u.run("train", "old.csv", "--text", "text", "--labels", "tags", "--name", "tags", "--model", "linear")
	return u
}

func TestRules(t *testing.T) {
	u := newTagger(t)
	u.run("predict", "tags", "new.csv", "--rules", "rules.yaml", "--out", "scored.csv")
	var urgent, caught, noReply int
	for _, row := range u.readCSV("scored.csv") {
		if strings.Contains(row["tags"], "urgent") {
			if urgent++; row["priority"] == "urgent" {
				caught++
			}
		}
		if row["no_reply"] == "true" {
			noReply++
		}
		if (row["decision"] == "review") != (row["queue"] == "triage") {
			t.Errorf("%s is decided as %s, and in the queue %s", row["id"], row["decision"], row["queue"])
		}
	}
	tally := runJSON[struct{ Rules priority.Tally }](u, "evaluate", "tags", "new.csv", "--rules", "rules.yaml").Rules
	first := tally.Priorities[0]
	if first.Deserved != urgent || first.Caught != caught || caught < urgent*9/10 || tally.NoReply != noReply || noReply == 0 {
		t.Errorf("evaluate gives %+v; predict caught %d of %d urgent rows, and marked %d as needing no reply",
			tally, caught, urgent, noReply)
	}

	for words, rules := range map[string]string{
		`did you mean "urgent"`:      `rules: [{when: has("urgnt"), priority: high}]`,
		`did you mean "rules.queue"`: `rules: [{when: auto, qeue: a}]`,
		`has no column "plan"`:       `rules: [{when: column("plan") == "gold", queue: a}]`,
		`column "channel"`:           `rules: [{when: number("channel") > 1, queue: a}]`,
		`must be one of: urgent`:     `rules: [{when: auto, priority: hihg}]`,
		`write "not"`:                "rules:\n  - when: ! auto\n    queue: a",
		"upgrade Sluice":             "format: 2",
		"not a rules file":           "",
	} {
		u.write("bad.yaml", rules)
		u.refused(words, "predict", "tags", "new.csv", "--rules", "bad.yaml", "--out", "bad.csv")
	}
}
