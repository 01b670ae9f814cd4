package e2e

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/examples"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/steps/train"
)

// answerNight scores a night's tickets, and writes them with the topics of the reviews and spot checks.
func (u *user) answerNight(name string, desk generate.Desk) (answers int) {
	var tickets, answered strings.Builder
	must.Succeed(u.t, generate.WriteTickets(&tickets, desk.Tickets()))
	u.write("day.csv", tickets.String())
	u.run("predict", "m", "day.csv", "--out", "scored-"+name)
	table := [][]string{{"text", "topic", "decision", "spot_check", "model"}}
	for _, row := range u.readCSV("scored-" + name) {
		topic := ""
		if row["decision"] == "review" || row["spot_check"] == "true" {
			topic, answers = row["topic"], answers+1
		}
		table = append(table, []string{row["text"], topic, row["decision"], row["spot_check"], row["model"]})
	}
	must.Succeed(u.t, csv.NewWriter(&answered).WriteAll(table))
	u.write(name, answered.String())
	return answers
}

func TestFeedbackTakesACodebookToAPromise(t *testing.T) {
	u, topics := newUser(t), map[string]bool{}
	codebook := "code,description\n"
	for _, ticket := range (generate.Desk{Rows: 500, Seed: 9}).Tickets() {
		if !topics[ticket.Topic] {
			topics[ticket.Topic], codebook = true, codebook+fmt.Sprintf("%s,%s\n", ticket.Topic, strings.ReplaceAll(ticket.Topic, "_", " "))
		}
	}
	u.write("codebook.csv", codebook)
	command := []string{"train", "--codebook", "codebook.csv", "--label", "topic", "--model", "linear", "--name", "m"}
	u.run(command...)

	first := u.answerNight("1.csv", generate.Desk{Rows: 700, Seed: 1, Vague: 0.1})
	got := runJSON[train.Result](u, append(command, "--feedback", "1.csv")...)
	if *got.Feedback != (snapshots.FeedbackCounts{Rows: 700, Answers: 700, Sampled: 700}) || got.Promise < 0.96 || !got.Promoted {
		t.Fatalf("after a night of reviews alone: %+v of %+v", got.Feedback, got)
	}

	second := u.answerNight("2.csv", generate.Desk{Rows: 1000, Seed: 2, Vague: 0.1})
	u.refused("it is feedback", append(command, "2.csv", "--text", "text", "--feedback", "1.csv")...)
	got = runJSON[train.Result](u, append(command, "--feedback", "1.csv", "2.csv")...)
	counts := got.Feedback
	if counts.Answers != first+second || counts.Sampled <= first || counts.Sampled > first+50 || got.Comparison == nil {
		t.Errorf("after a second night, with %d answers: %+v of %+v", second, counts, got)
	}
}

func TestTheNightlyExampleTakesOnlyPeoplesAnswersFromClickHouse(t *testing.T) {
	server := clickhousetest.HTTP(t)
	server.Use(t)
	loadWarehouse(t, server)
	server.Exec(t, "ALTER TABLE tickets UPDATE labelled_by = 'model' WHERE id <= 100 SETTINGS mutations_sync = 1")
	u := newUser(t)
	u.write("nightly.yaml", string(must.Get(examples.Files.ReadFile("nightly.yaml"))))
	night := func() *snapshots.FeedbackCounts {
		return runJSON[train.Result](u, "run", "nightly.yaml", "--set", "model=linear").Feedback
	}
	if got := night(); got.Rows != 400 || got.Answers != 300 {
		t.Errorf("%+v", got)
	}
	server.Exec(t, "TRUNCATE TABLE prediction_log")
	if got := night(); got.Rows != 0 {
		t.Errorf("with an empty log: %+v", got)
	}
}
