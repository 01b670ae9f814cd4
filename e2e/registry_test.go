package e2e

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
)

// gated is what train --json says about promotion.
type gated struct {
	Model, Outcome, Previous string
	Promoted                 bool
	Reasons, Deleted         []string
	Anyway                   string `json:"promote_anyway"`
	Comparison               struct {
		Rows    int
		Quality struct{ New, Current float64 }
	}
}

func (g gated) keptFor(words string) bool {
	givesReason := strings.Contains(strings.Join(g.Reasons, " "), words)
	return !g.Promoted && g.Outcome == "kept" && g.Anyway == "sluice models promote "+g.Model && givesReason
}

// current returns the current version of the model "topics", or "" if there is none.
func (u *user) current() string {
	u.t.Helper()
	type version struct {
		Model   string
		Aliases []string
	}
	for _, v := range runJSON[struct{ Models []version }](u, "models", "list", "topics").Models {
		if slices.Contains(v.Aliases, "current") {
			return v.Model
		}
	}
	return ""
}

// replaceTickets changes tickets.csv in one step, since a run may be reading it.
func (u *user) replaceTickets(tickets []generate.Ticket) {
	u.t.Helper()
	var table strings.Builder
	err := generate.WriteTickets(&table, tickets)
	if u.write("tickets.new", table.String()); err != nil || os.Rename(u.path("tickets.new"), u.path("tickets.csv")) != nil {
		u.t.Fatal("the tickets could not be replaced")
	}
}

func shuffled(tickets []generate.Ticket) []generate.Ticket {
	tickets = slices.Clone(tickets)
	swapTopics := func(i, j int) { tickets[i].Topic, tickets[j].Topic = tickets[j].Topic, tickets[i].Topic }
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(tickets), swapTopics)
	return tickets
}

func TestTheGateKeepsTheCurrentModelAndSaysWhy(t *testing.T) {
	u, tickets := newUser(t), generate.Desk{Rows: 2000, Seed: 1}.Tickets()
	train := func(more ...string) gated {
		return runJSON[gated](u, trainTopics(append([]string{"--model", "linear"}, more...)...)...)
	}
	u.replaceTickets(tickets)
	train()
	if result := train("--set", "gate=true"); !result.Promoted || result.Previous != "topics@1" || result.Comparison.Rows < 100 {
		t.Errorf("an equal model: %+v", result)
	}
	for words, flags := range map[string][]string{
		"this run had no gate": nil,
		"Too few rows":         {"--set", "gate.rows=5000"},
		"other input columns":  {"--set", "gate=true", "--option", "channel"},
		"Its promise is":       {"--set", "gate.at_least.promise=0.9999"},
		"has dropped 1":        {"--set", "gate=true", "--set", "label_map={" + tickets[0].Topic + ": ''}"},
	} {
		if result := train(flags...); !result.keptFor(words) {
			t.Errorf("want %q; got %+v", words, result)
		}
	}
	if u.current() != "topics@2" {
		t.Fatalf("%s is current", u.current())
	}

	u.run("models", "promote", "topics@1")
	if result := train("--set", "gate=true"); !result.keptFor("topics@1 is pinned") {
		t.Errorf("after a rollback: %+v", result)
	}
	u.run("models", "release", "topics")
	u.run("models", "promote", "topics@3", "staging")
	result := train("--set", "gate=true", "--set", "keep=1")
	if !result.Promoted || result.Model != "topics@9" || len(result.Deleted) != 7 || slices.Contains(result.Deleted, "topics@3") {
		t.Errorf("after a release, keeping one: %+v", result)
	}
	u.refused("gate.margin", trainTopics("--set", "gate.margin=5")...)
	u.refused("macro_f1", trainTopics("--set", "gate.at_least.f1=0.5")...)
}

func TestExportDeleteAndClean(t *testing.T) {
	u := withTickets(t, 400)
	train := trainTopics("--model", "linear")
	u.run(train...)
	u.run(trainTopics("--model", "linear", "--precision", "0.8")...)
	u.run("models", "export", "topics@1", "--out", "topics.bin")
	stored := u.run("predict", "topics@1", "new.csv", "--scores", "--out", "-")
	exported := u.run("predict", "topics.bin", "new.csv", "--scores", "--out", "-", "--home", t.TempDir())
	if exported != strings.ReplaceAll(stored, "topics@1", "topics.bin") {
		t.Error("the exported file predicts otherwise")
	}

	u.refused("alias current", "models", "delete", "topics@2")
	u.run("models", "promote", "topics@1", "--pin=false")
	u.run("models", "delete", "topics@2")
	u.refused("no version topics@2", "models", "show", "topics@2")

	open := u.start(trainTopics("--model", "cnn", "--epochs", "100000", "--from", "topics@1", "--threads", "1")...)
	open.await("Split into")
	open.kill()
	u.refused("an open run uses it", "models", "delete", "topics", "--all")
	type cleaned struct {
		Bytes  int
		Spared int `json:"spared_bytes"`
	}
	if during := runJSON[cleaned](u, "clean", "--older-than", "0s"); during.Bytes == 0 || during.Spared == 0 {
		t.Errorf("with an open run: %+v", during)
	}
	u.run("runs", "cancel", runID.FindStringSubmatch(open.stderr.String())[1])
	if after := runJSON[cleaned](u, "clean", "--older-than", "0s"); after.Bytes == 0 || after.Spared != 0 {
		t.Errorf("with none: %+v", after)
	}
	if u.run("predict", "topics", "new.csv", "--scores", "--out", "-") != stored || runJSON[gated](u, train...).Model != "topics@3" {
		t.Error("the clean-up harmed a version, or a number was used again")
	}
}
