package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/steps/train"
)

const poolSecret = "only.in.the.pool@example.org"

// withPool returns a user who has a few labelled tickets, a pool and a test set, and the truth about any of their rows.
func withPool(t *testing.T) (*user, func(string) string) {
	u, topics := newUser(t), map[string]string{}
	for seed, name := range []string{"few.csv", "pool.csv", "test.csv"} {
		tickets := generate.Desk{Rows: []int{60, 1200, 300}[seed], Seed: uint64(seed)}.Tickets()
		if name == "pool.csv" {
			tickets[0].Text += " " + poolSecret
		}
		for _, ticket := range tickets {
			topics[ticket.Text] = ticket.Topic
		}
		var table strings.Builder
		if err := generate.WriteTickets(&table, tickets); err != nil {
			t.Fatal(err)
		}
		u.write(name, table.String())
	}
	truth, err := simulate.Truth(topics)
	if err != nil {
		t.Fatal(err)
	}
	return u, truth
}

func startLoop(more ...string) []string {
	return append([]string{"label", "start", "few.csv", "--pool", "pool.csv", "--test", "test.csv", "--id", "id",
		"--text", "text", "--option", "channel", "--label", "topic", "--model", "linear", "--name", "desk"}, more...)
}

// answerOutside exports the open tasks, has four workers answer them, and imports the result.
func (u *user) answerOutside(truth func(string) string) labelling.Imported {
	u.t.Helper()
	u.run("label", "export", "desk", "--out", "tasks.csv")
	answers := [][]string{{"task", "worker", "label"}}
	for _, task := range u.readCSV("tasks.csv") {
		for worker := range 4 {
			answers = append(answers, []string{task["task"], fmt.Sprint("w", worker), truth(task["text"])})
		}
	}
	var table strings.Builder
	if err := csv.NewWriter(&table).WriteAll(answers); err != nil {
		u.t.Fatal(err)
	}
	u.write("answers.csv", table.String())
	return runJSON[labelling.Imported](u, "label", "import", "desk", "answers.csv")
}

func TestLabelLoopSurvivesKillsAndStopsAtItsBudget(t *testing.T) {
	t.Parallel()
	u, truth := withPool(t)
	command := startLoop("--batch", "30", "--budget", "50")
	loop := u.start(command...)
	loop.await("Round 1: wait for people")
	loop.kill()
	id := regexp.MustCompile(`label-desk-\w+`).FindString(loop.stderr.String())

	first := u.answerOutside(truth)
	if again := runJSON[labelling.Imported](u, "label", "import", "desk", "answers.csv"); first.Added != 4*35 || again.Unchanged != first.Added {
		t.Fatalf("first import %+v, second %+v", first, again)
	}
	up := u.start("up", "--port", "0", "--ui-port", "0")
	up.until("opened the second round", func() bool {
		time.Sleep(500 * time.Millisecond)
		return runJSON[labelling.Status](u, "label", "status", "desk").Round == 2
	})
	up.kill()

	loop = u.start(append(command, "--json")...)
	loop.await("Round 2: wait for people")
	u.answerOutside(truth)
	var result label.Result
	if err := json.Unmarshal([]byte(loop.succeed()), &result); err != nil {
		t.Fatal(err)
	}
	if result.Asked != 50 || result.Reliable != 50 || result.Model != "desk@3" || result.Gain <= 0 || !strings.Contains(result.Stopped, "budget") {
		t.Errorf("%+v", result)
	}

	rows := func(round string) train.Rows {
		return runJSON[struct{ Result train.Result }](u, "runs", "show", id+".round-"+round).Result.Rows
	}
	// A labelled row that is a near-duplicate of a chosen one can no longer be held out either.
	before, after := rows("0"), rows("2")
	if moved := before.Calibration - after.Calibration; after.Calibration == 0 || moved < 0 || moved > 2 || after.Fit != before.Fit+50+moved || after.Tuning != before.Tuning {
		t.Errorf("chosen rows must only fit: %+v became %+v", before, after)
	}
	u.run("label", "export", "desk", "--what", "labels", "--out", "labels.csv")
	pool := u.readCSV("pool.csv")
	for _, row := range u.readCSV("labels.csv") {
		if !slices.ContainsFunc(pool, func(p map[string]string) bool { return p["id"] == row["id"] && p["topic"] == row["label"] }) {
			t.Errorf("this label does not join to its row of the pool: %v", row)
		}
	}
	u.run("label", "export", "desk", "--what", "answers", "--out", "answers.json")
	if back := runJSON[labelling.Imported](u, "label", "import", "desk", "answers.json"); back.Added+back.Changed != 0 || back.Unchanged != 4*60 {
		t.Errorf("Label Studio round trip: %+v", back)
	}

	// A larger budget takes the loop up again, and advance ends a round that nobody answers.
	loop = u.start(startLoop("--batch", "30", "--budget", "60")...)
	loop.await("Round 3: wait for people")
	u.run("label", "advance", "desk")
	if printed := loop.succeed(); !strings.Contains(printed, "of 60 asked") {
		t.Error(printed)
	}
	u.requireNoTrace(poolSecret)
	u.writeTickets("test.csv", generate.Desk{Rows: 50, Seed: 9})
	u.refused("begun with other tables", command...)
	u.refused("--yes", "label", "delete", "desk")
	u.run("label", "delete", "desk", "--yes")
	u.refused("no labelling project", "label", "status", "desk")
}

func TestLabelStartRefusesBadInput(t *testing.T) {
	t.Parallel()
	u, _ := withPool(t)
	u.write("other.csv", "body\nhello\n")
	u.refused("--pool", "label", "start", "few.csv", "--text", "text", "--label", "topic", "--name", "desk")
	u.refused(`no column "text"`, startLoop("--pool", "other.csv")...)
	u.refused("cascade", startLoop("--label", "team")...)
	u.refused("pass_mark", startLoop("--set", "quality.pass_mark=60")...)
}

// pageClient is the labelling page's side of the API: it sends a request again until it is acknowledged.
type pageClient struct {
	t       *testing.T
	address atomic.Pointer[string]
}

func (c *pageClient) serve(u *user) *process {
	server := u.start("label", "serve", "desk", "--listen", "127.0.0.1:0")
	server.await("Ctrl-C")
	c.address.Store(new(regexp.MustCompile(`http://\S+`).FindString(server.stdout.String())))
	return server
}

func (c *pageClient) post(path string, body map[string]string) (view labelling.View) {
	text, _ := json.Marshal(body) // Strings always encode.
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		address := *c.address.Load()
		if address == "" {
			continue
		}
		response, err := http.Post(address+path, "application/json", bytes.NewReader(text))
		if err != nil {
			continue
		}
		err = json.NewDecoder(response.Body).Decode(&view)
		if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			break
		} else if err == nil {
			return view
		}
	}
	c.t.Error("a request was refused, or never answered")
	return labelling.View{}
}

func TestFiftyLabellersLoseNoAnswerToAKill(t *testing.T) {
	t.Parallel()
	u, truth := withPool(t)
	loop := u.start(startLoop("--batch", "150", "--rounds", "1")...)
	loop.await("Round 1: wait for people")
	invite := []string{"label", "invite", "desk"}
	for i := range 50 {
		invite = append(invite, fmt.Sprint("desk", i))
	}
	links := runJSON[struct{ Links []struct{ Name, Path string } }](u, invite...).Links

	client := &pageClient{t: t}
	server := client.serve(u)
	var total atomic.Int64
	var group sync.WaitGroup
	acknowledged := make([][]string, len(links))
	for i, link := range links {
		group.Go(func() {
			for view := client.post(link.Path+"next", nil); view.Question != nil; total.Add(1) {
				answer := truth(view.Question.Text)
				view = client.post(link.Path+"answer", map[string]string{"ticket": view.Question.Ticket, "label": answer})
				if acknowledged[i] = append(acknowledged[i], answer); view.Answered != len(acknowledged[i]) {
					t.Errorf("%s has had %d answers acknowledged, and the server has %d", link.Name, len(acknowledged[i]), view.Answered)
				}
			}
		})
	}
	for _, answers := range []int64{150, 450} {
		server.until("took enough answers", func() bool { return total.Load() >= answers })
		client.address.Store(new(""))
		server.kill()
		server = client.serve(u)
	}
	group.Wait()
	loop.succeed()

	u.run("label", "export", "desk", "--what", "answers", "--out", "answers.csv")
	stored := map[string][]string{}
	for _, row := range u.readCSV("answers.csv") {
		stored[row["worker"]] = append(stored[row["worker"]], row["label"])
	}
	for i, link := range links {
		if got, want := slices.Sorted(slices.Values(stored[link.Name])), slices.Sorted(slices.Values(acknowledged[i])); !slices.Equal(got, want) {
			t.Errorf("%s: stored %v, acknowledged %v", link.Name, got, want)
		}
	}
	if s := runJSON[labelling.Status](u, "label", "status", "desk"); s.Reliable != 150 || s.Answers != 600 {
		t.Errorf("%+v", s)
	}
}
