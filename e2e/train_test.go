package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/steps/predict"
)

// trained is the contract of train --json.
type trained struct {
	Model    string
	Promoted bool
	Report   string
	Answer   string
	Broken   bool `json:"promise_broken"`
	Folds    int
	Rows     struct{ Fit, Tuning, Calibration int }
	Metrics  quality
	Test     *quality
	Promise  float64
	RestsOn  string                                 `json:"rests_on"`
	Needed   int                                    `json:"table_rows_needed"`
	Reach    *struct{ Precision, Coverage float64 } `json:"within_reach"`

	Baselines []struct{ Accuracy float64 }
	Members   []struct{ Name, Family, Start string }
	Trials    int
	Notes     []string
}

type quality struct {
	Accuracy      float64
	MacroF1       float64 `json:"macro_f1"`
	Coverage      float64
	AutoPrecision float64 `json:"auto_precision"`
}

type evaluated struct {
	Metrics quality
	Classes []struct{ Label string }
}

func (u *user) writeTickets(name string, desk generate.Desk) {
	u.t.Helper()
	u.writeTable(name, desk.Tickets())
}

func (u *user) writeTable(name string, tickets []generate.Ticket) {
	u.t.Helper()
	var table strings.Builder
	if err := generate.WriteTickets(&table, tickets); err != nil {
		u.t.Fatal(err)
	}
	u.write(name, table.String())
}

// withTickets returns a user who has tickets.csv to train on and new.csv to score.
func withTickets(t *testing.T, rows int) *user {
	u := newUser(t)
	u.writeTickets("tickets.csv", generate.Desk{Rows: rows, Seed: 1})
	u.writeTickets("new.csv", generate.Desk{Rows: 400, Seed: 2})
	return u
}

func trainTopics(more ...string) []string {
	return append([]string{"train", "tickets.csv", "--text", "text", "--label", "topic", "--name", "topics"}, more...)
}

func checkTrainingReport(t *testing.T, result trained) {
	t.Helper()
	page, err := os.ReadFile(result.Report)
	if err != nil || !strings.Contains(string(page), result.Model) || !strings.Contains(result.RestsOn, "created") {
		t.Errorf("the report: %v; it rests on: %s", err, result.RestsOn)
	}
}

func TestTrainPredictEvaluate(t *testing.T) {
	u := withTickets(t, 1500)
	result := runJSON[trained](u, trainTopics("--model", "cnn", "--epochs", "3", "--test", "new.csv")...)
	if rows := result.Rows; result.Model != "topics@1" || !result.Promoted || rows.Fit+rows.Tuning+rows.Calibration != 1500 ||
		result.Promise < 0.96 || result.Metrics.Coverage < 0.8 || len(result.Baselines) != 2 || result.Members[0].Family != "cnn" {
		t.Errorf("%+v", result)
	}
	checkTrainingReport(t, result)

	u.run("predict", "topics", "new.csv", "--out", "scored.csv")
	right := 0.0
	scored := u.readCSV("scored.csv")
	for i, row := range u.readCSV("new.csv") {
		out := scored[i]
		if out["text"] != row["text"] || out["model"] != "topics@1" || !strings.HasPrefix(out["suggestions"], out["predicted"]+"|") {
			t.Fatalf("row %d: %v", i, out)
		}
		if out["predicted"] == row["topic"] {
			right++
		}
	}
	evaluation := runJSON[evaluated](u, "evaluate", "topics", "new.csv")
	if got := evaluation.Metrics; got.Accuracy != right/400 || got != *result.Test || got.Accuracy < 0.97 || len(evaluation.Classes) != 8 {
		t.Errorf("evaluate gives %+v, --test %+v and predict %v", got, result.Test, right/400)
	}

	// The same job from a file, as a workflow, gives the same rows.
	u.write("job.yaml", u.run("predict", "topics", "new.csv", "--out", "again.csv", "--print-job"))
	u.run("check", "job.yaml")
	u.run("run", "job.yaml")
	if u.read("again.csv") != u.read("scored.csv") {
		t.Error("the workflow's output differs from the command's")
	}
	if runs := u.run("runs", "list"); strings.Count(runs, "completed") != 2 {
		t.Error(runs)
	}
}

func TestBadInputIsRefusedBeforeAnyRun(t *testing.T) {
	u := withTickets(t, 50)
	u.write("empty.csv", "text,topic\n")
	u.write("one.csv", "text,topic\na,x\nb,X \n")
	u.write("typo.yaml", "kind: train\nefort: quick\n")
	train := func(data, text string, more ...string) []string {
		return append([]string{"train", data, "--text", text, "--label", "topic", "--name", "m"}, more...)
	}
	u.refused("missing.csv", train("missing.csv", "text")...)
	u.refused(`"body"`, train("tickets.csv", "body")...)
	u.refused("empty.csv", train("empty.csv", "text")...)
	u.refused("only one class", train("one.csv", "text")...)
	u.refused("both a label and an input", train("tickets.csv", "topic")...)
	u.refused("quick, standard, thorough", train("tickets.csv", "text", "--effort", "max")...)
	u.refused("precision", train("tickets.csv", "text", "--precision", "96")...)
	u.refused(`did you mean "effort"`, "run", "typo.yaml")
	u.refused("no model", "predict", "m", "new.csv", "--out", "out.csv")
	u.refused(`did you mean "predict"`, "predcit", "m", "--out", "x")
	if _, err := os.Stat(u.home); err == nil {
		t.Error("a refused command made a home folder")
	}
	u.refused("urgnt", train("tickets.csv", "text", "--recall", "urgnt=0.99")...)
}

func TestTheSweepVotesAndSurvivesADivergedTrial(t *testing.T) {
	u := withTickets(t, 600)
	small := []string{"--epochs", "2", "--set", "search.embedding=16", "--set", "search.hidden=16", "--set", "search.filters=16"}
	result := runJSON[trained](u, trainTopics(small...)...)
	if result.Trials != 8 || len(result.Members) != 5 || result.Metrics.Accuracy < 0.95 {
		t.Errorf("%+v", result)
	}
	u.writeTickets("many.csv", generate.Desk{Rows: 5200, Seed: 1})
	args := slices.Concat([]string{"train", "many.csv"}, trainTopics(small...)[2:], []string{"--epochs", "1", "--group", "id"})
	if many := runJSON[trained](u, args...); many.Trials < 10 || many.Folds != 0 || len(many.Members) != 5 {
		t.Errorf("%+v", many)
	}
	wild := []string{
		"--effort", "quick", "--set", "optimizer=sgd", "--set", "search.learning_rate=1e9", "--set", "search.families=[linear, cnn]",
	}
	result = runJSON[trained](u, trainTopics(append(small, wild...)...)...)
	page, _ := os.ReadFile(result.Report)
	if len(result.Members) != 1 || result.Members[0].Family != "linear" || !strings.Contains(string(page), "diverged") {
		t.Errorf("%+v", result)
	}
}

func TestAnOptionColumnSettlesAmbiguousText(t *testing.T) {
	u := newUser(t)
	u.writeTickets("tickets.csv", generate.Desk{Rows: 1500, Seed: 1, Vague: 0.5})
	u.writeTickets("new.csv", generate.Desk{Rows: 600, Seed: 2, Vague: 0.5})
	u.write("odd.csv", "text,channel\nI was charged twice,\nI was charged twice,carrier pigeon\n")
	for _, model := range []string{"linear", "cnn", "bilstm"} {
		train := trainTopics("--model", model, "--epochs", "4", "--test", "new.csv")
		without, with := runJSON[trained](u, train...), runJSON[trained](u, append(train, "--option", "channel")...)
		if with.Test.Accuracy < without.Test.Accuracy+0.08 {
			t.Errorf("%s: accuracy is %.3f with the option, and %.3f without", model, with.Test.Accuracy, without.Test.Accuracy)
		}
		if out := u.run("predict", "topics", "odd.csv", "--top", "0", "--out", "-"); strings.Count(out, "double_charge") != 2 {
			t.Errorf("%s, on an empty and an unseen option:\n%s", model, out)
		}
	}
	got := runJSON[predict.Result](u, "predict", "topics", "odd.csv", "--out", "scored.csv")
	if got.Auto != 0 || got.UnseenOptions != 2 || len(got.Notes) != 1 {
		t.Errorf("unseen options go to review, and are counted: %+v", got)
	}
}

func TestUnreadableTextIsDecidedByOptionsOrByPeople(t *testing.T) {
	u := withTickets(t, 1500)
	table := u.read("tickets.csv")
	for i := range 1500 {
		cells := [2]string{"kiosk,,billing,invoice", "portal,???,account,password"}[i%2]
		table += "B" + strconv.Itoa(i) + ",2026-02-01 10:00:00,c1," + cells + ",billing\n"
	}
	u.write("tickets.csv", table)
	u.write("odd.csv", "text,channel\n,kiosk\nsdfkjh qwrtzp xcvbnm,portal\n...,kiosk\n")
	u.run(trainTopics("--model", "linear")...)
	if out := u.run("predict", "topics", "odd.csv", "--out", "-"); strings.Count(out, ",review,") != 3 {
		t.Errorf("with no option column:\n%s", out)
	}
	u.run(trainTopics("--model", "linear", "--option", "channel")...)
	u.run("predict", "topics", "odd.csv", "--out", "scored.csv")
	for i, row := range u.readCSV("scored.csv") {
		if row["decision"] != "auto" || row["predicted"] != [2]string{"invoice", "password"}[i%2] {
			t.Errorf("with an option column: %v", row)
		}
	}
}

func TestTagsAndCascades(t *testing.T) {
	u := withTickets(t, 1500)
	u.run("train", "tickets.csv", "--text", "text", "--labels", "tags", "--model", "linear", "--name", "tags")
	if got := runJSON[evaluated](u, "evaluate", "tags", "new.csv").Metrics; got.MacroF1 < 0.97 || got.AutoPrecision < 0.96 {
		t.Errorf("tags: %+v", got)
	}
	u.run("train", "tickets.csv", "--text", "text", "--label", "team", "--label", "topic", "--model", "linear", "--name", "cascade")
	u.run("predict", "cascade", "new.csv", "--out", "scored.csv")
	teams := map[string]string{}
	for _, row := range u.readCSV("tickets.csv") {
		teams[row["topic"]] = row["team"]
	}
	for _, row := range u.readCSV("scored.csv") {
		if teams[row["predicted"]] != row["predicted_team"] || (row["decision"] == "auto") != (row["decided_to"] == "topic") {
			t.Fatalf("cascade: %v", row)
		}
	}
}

func TestFewRowsPromiseNothingUntilCalibrated(t *testing.T) {
	u := withTickets(t, 80)
	command := exec.Command(binary, "train", "-", "--text", "text", "--label", "topic", "--model", "linear", "--name", "topics")
	command.Stdin = strings.NewReader(u.read("tickets.csv"))
	said := u.launch(command).succeed()
	if !strings.Contains(said, "of rows would be automatic") || !strings.Contains(said, "a table of about") {
		t.Error(said)
	}
	if got := runJSON[evaluated](u, "evaluate", "topics", "new.csv").Metrics; got.Coverage != 0 {
		t.Errorf("80 rows made %v of the rows automatic", got.Coverage)
	}
	result := runJSON[trained](u, "calibrate", "topics", "new.csv", "--precision", "0.97")
	if result.Model != "topics@2" || result.Promise < 0.97 || result.Metrics.Coverage < 0.5 {
		t.Errorf("%+v", result)
	}
	// Its own rows are judged as they were in training, so they bear a lower target and not this one.
	result = runJSON[trained](u, "calibrate", "topics", "tickets.csv")
	if result.Promise != 0 || result.Needed <= 80 || result.Reach == nil {
		t.Fatalf("on its own training table: %+v", result)
	}
	lower := runJSON[trained](u, "calibrate", "topics", "tickets.csv", "--precision", fmt.Sprint(result.Reach.Precision))
	crossFitted := strings.Contains(lower.RestsOn, "cross-fitting")
	if lower.Promise < result.Reach.Precision || lower.Metrics.Coverage != result.Reach.Coverage || !crossFitted {
		t.Errorf("%+v was within reach: %+v", *result.Reach, lower)
	}
}

func TestAFewHundredRowsMakeAPromiseOfEveryKind(t *testing.T) {
	u := withTickets(t, 700)
	for name, flags := range map[string][]string{
		"groups":  {"--label", "topic", "--group", "customer"},
		"time":    {"--label", "topic", "--time", "created"},
		"tags":    {"--labels", "tags"},
		"cascade": {"--label", "team", "--label", "topic"},
		"recall":  {"--label", "team", "--recall", "billing=0.95"},
	} {
		args := []string{"train", "tickets.csv", "--text", "text", "--model", "linear", "--test", "new.csv", "--name", name}
		result := runJSON[trained](u, append(args, flags...)...)
		missesPromise := result.Test.AutoPrecision < result.Promise || result.Broken
		if result.Folds == 0 || result.Promise < 0.96 || result.Test.Coverage < 0.8 || missesPromise {
			t.Errorf("%s: %+v, %+v", name, result, *result.Test)
		}
	}
	u.write("ungrouped.csv", "text,topic\nI was charged twice,double_charge\n")
	u.refused(`"customer"`, "calibrate", "groups", "ungrouped.csv")
}

func TestStartingFromVectorsACorpusOrAnEarlierModel(t *testing.T) {
	u := withTickets(t, 600)
	u.run("embed", "tickets.csv", "--text", "text", "--out", "vectors.txt", "--set", "dim=24")
	u.run(trainTopics("--model", "cnn", "--epochs", "4")...)
	for start, flag := range map[string][]string{
		"vectors": {"--vectors", "vectors.txt"}, "word2vec": {"--corpus", "new.csv"}, "from": {"--from", "topics"},
	} {
		args := []string{"train", "tickets.csv", "--text", "text", "--label", "team", "--model", "cnn", "--epochs", "4", "--name", "teams"}
		args = append(args, flag...)
		if result := runJSON[trained](u, args...); result.Members[0].Start != start || result.Metrics.Accuracy < 0.9 {
			t.Errorf("%s: %+v", start, result)
		}
	}
}
