package e2e

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/simulate"
	"github.com/sluiceml/sluice/internal/report"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/label"
	"github.com/sluiceml/sluice/internal/steps/train"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/metrics"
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
	command := startLoop("--batch", "30", "--budget", "50", "--sample", "0.7")
	loop := u.start(command...)
	loop.await("Round 1: wait for people")
	loop.kill()
	id := regexp.MustCompile(`label-desk-\w+`).FindString(loop.stderr.String())

	first := u.answerOutside(truth)
	again := runJSON[labelling.Imported](u, "label", "import", "desk", "answers.csv")
	if first.Added != 4*35 || again.Unchanged != first.Added {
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
	stoppedByBudget := strings.Contains(result.Stopped, "budget")
	if result.Asked != 50 || result.Reliable != 50 || result.Model != "desk@3" || result.Gain <= 0 || !stoppedByBudget {
		t.Errorf("%+v", result)
	}

	rows := func(round string) train.Rows {
		return runJSON[struct{ Result train.Result }](u, "runs", "show", id+".round-"+round).Result.Rows
	}
	// A random row that is a near-duplicate of one that only fits cannot be held out either.
	if held := rows("2").Calibration; held > result.Sampled+2 || held < result.Sampled*3/4 ||
		result.Rounds[2].CalibratedOn != labelling.OnSample {
		t.Errorf("only the %d random rows may calibrate: %+v", result.Sampled, rows("2"))
	}
	u.run("label", "export", "desk", "--what", "labels", "--out", "labels.csv")
	pool := u.readCSV("pool.csv")
	for _, row := range u.readCSV("labels.csv") {
		if !slices.ContainsFunc(pool, func(p map[string]string) bool { return p["id"] == row["id"] && p["topic"] == row["label"] }) {
			t.Errorf("this label does not join to its row of the pool: %v", row)
		}
	}
	u.run("label", "export", "desk", "--what", "answers", "--out", "answers.json")
	back := runJSON[labelling.Imported](u, "label", "import", "desk", "answers.json")
	if back.Added+back.Changed != 0 || back.Unchanged != 4*60 {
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

func TestADeletedProjectCanBeBegunAgainWhileItIsServed(t *testing.T) {
	t.Parallel()
	u, _ := withPool(t)
	begin := func() (link string) {
		loop := u.start(startLoop("--solo", "--batch", "5")...)
		loop.await("rows to go")
		loop.kill()
		return runJSON[struct{ Links []struct{ Path string } }](u, "label", "invite", "desk", "solo").Links[0].Path
	}
	begin()
	client := &pageClient{t: t}
	client.serve(u)
	u.run("label", "delete", "desk", "--yes")
	link := begin()
	question := client.post(link+"next", nil).Question
	client.post(link+"answer", map[string]string{"ticket": question.Ticket, "label": question.Choices[0]})
	if s := runJSON[labelling.Status](u, "label", "status", "desk"); s.Reliable != 1 {
		t.Errorf("%+v", s)
	}
}

func TestLabelStartRefusesBadInput(t *testing.T) {
	t.Parallel()
	u, _ := withPool(t)
	u.write("other.csv", "body\nhello\n")
	u.refused("--pool", "label", "start", "few.csv", "--text", "text", "--label", "topic", "--name", "desk")
	u.refused(`no column "text"`, startLoop("--pool", "other.csv")...)
	// The second long value lies past the rows that are checked before the run starts.
	for _, rows := range []int{2, 30_000} {
		u.write("long.csv", "id,text,channel\n"+strings.Repeat("1,hello,chat\n", rows)+"2,goodbye,"+strings.Repeat("x", 501)+"\n")
		u.refused(fmt.Sprintf(`row %d has a value of more than 500 bytes in the option column "channel"`, rows+2),
			startLoop("--pool", "long.csv")...)
	}
	u.refused("no labelling project", "label", "status", "desk")
	u.refused("--codebook", "label", "start", "--pool", "pool.csv", "--text", "text", "--name", "desk")
	u.refused("write 60% as 0.6", startLoop("--goal", "60")...)
	u.refused("cascade", startLoop("--label", "team")...)
	u.refused("pass_mark", startLoop("--set", "quality.pass_mark=60")...)
}

// finishLoop runs a loop to its end, with an outside worker who answers each row by its text.
func (u *user) finishLoop(worker string, answer func(text string) string, command ...string) (result label.Result) {
	u.t.Helper()
	ctx, stop := context.WithCancel(u.t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	group.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			// An error is that there is no project yet, or shows in what the loop ends with.
			_, _ = label.With(ctx, home.Folder(u.home), "desk", func(project *labelling.Project) (labelling.Imported, error) {
				tasks, _ := project.Tasks(ctx)
				return project.Import(ctx, steps.Pluck(tasks, func(task labelling.Item) labelling.Incoming {
					return labelling.Incoming{Answer: crowd.Answer{Task: task.Key, Worker: worker, Label: answer(task.Text)}}
				}), true)
			})
		}
	})
	return runJSON[label.Result](u, command...)
}

func TestASmallSeedReachesItsGoalAndKeepsItsPromise(t *testing.T) {
	t.Parallel()
	u, truth := withPool(t)
	u.writeTickets("few.csv", generate.Desk{Rows: 24, Seed: 7})
	result := u.finishLoop("solo", truth, "label", "start", "few.csv", "--pool", "pool.csv", "--text", "text", "--label", "topic",
		"--codebook", u.writeCodebook(), "--model", "linear", "--solo", "--batch", "150",
		"--precision", "0.9", "--goal", "0.5", "--name", "desk")
	last := result.Rounds[len(result.Rounds)-1]
	if !strings.Contains(result.Stopped, "goal") || last.CoverageInterval.Low < 0.5 || result.Rounds[0].Promise > 0 {
		t.Fatalf("%+v", result)
	}
	fresh := runJSON[struct{ Metrics metrics.Summary }](u, "evaluate", result.Model, "test.csv").Metrics
	if fresh.Coverage < 0.5 || fresh.AutoPrecision < 0.9 {
		t.Errorf("on fresh rows: %+v", fresh)
	}
	if printed := u.run("label", "status", "desk"); !strings.Contains(printed, report.Percent(last.Coverage)) {
		t.Error(printed)
	}
}

func TestALoopStartsFromNamesAlone(t *testing.T) {
	t.Parallel()
	for _, encoder := range []string{"none", "./tiny"} {
		u, truth := withPool(t)
		encodertest.Write(t, u.path("tiny"), encodertest.BERT)
		command := []string{"label", "start", "--codebook", u.writeCodebook(), "--pool", "pool.csv", "--text", "text",
			"--option", "channel",
			"--encoder", encoder, "--set", "search.families=[linear, pretrained]", "--labellers", "1", "--batch", "150", "--rounds", "2",
			"--precision", "0.9", "--name", "desk"}
		result := u.finishLoop("worker", truth, command...)
		if first := result.Rounds[0]; first.MeasuredOn != labelling.OnNothing || first.Promise > 0 {
			t.Errorf("with the encoder %s, the names alone gave %+v", encoder, first)
		}
		if result.Rounds[1].Rows < 140 || result.Sampled < 225 || result.Sampled > 250 || result.Rounds[2].Promise < 0.9 {
			t.Errorf("with the encoder %s: %+v", encoder, result)
		}
		names, err := label.With(t.Context(), home.Folder(u.home), "desk", func(p *labelling.Project) ([]labelling.Label, error) {
			return p.Labels, nil
		})
		if !slices.Contains(names, labelling.Label{Name: "W2"}) {
			t.Errorf("people cannot choose a code that is no word: %v, %v", names, err)
		}
		if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, "--gold") {
			t.Error(notes)
		}
	}
}

// writeCodebook writes the names of the pool's topics, and returns the file's name.
func (u *user) writeCodebook() string {
	topics := map[string]bool{}
	for _, row := range u.readCSV("pool.csv") {
		topics[row["topic"]] = true
	}
	u.write("codes.csv", "code\nW2\n"+strings.Join(slices.Sorted(maps.Keys(topics)), "\n"))
	return "codes.csv"
}

func TestRowsThatNoLabelFitsCountAgainstThePromise(t *testing.T) {
	t.Parallel()
	u, truth := withPool(t)
	// No model can tell these from the others, so none is right on nine rows in ten.
	answer := func(text string) string {
		if crc32.ChecksumIEEE([]byte(text))%4 == 0 {
			return crowd.NoneOfTheAbove
		}
		return truth(text)
	}
	result := u.finishLoop("solo", answer, startLoop("--solo", "--batch", "600", "--sample", "1", "--rounds", "1", "--precision", "0.9")...)
	if last := result.Rounds[1]; result.Review < 100 || last.CalibratedOn != labelling.OnSample || last.Promise > 0 {
		t.Errorf("%+v", result)
	}
}

func TestAFinishedLoopTrainsAgainOnRowsThatWereAskedAgain(t *testing.T) {
	t.Parallel()
	u, truth := withPool(t)
	command := startLoop("--solo", "--batch", "80", "--rounds", "1")
	topic := u.readCSV("few.csv")[0]["topic"]
	careless := u.finishLoop("careless", func(string) string { return topic }, command...)
	if printed := u.run("label", "revoke", "desk", "careless", "--discard"); !strings.Contains(printed, "being asked again: 80") {
		t.Error(printed)
	}
	careful := u.finishLoop("careful", truth, command...)
	if len(careful.Rounds) != 2 || careful.Model != "desk@3" || careful.Reliable != 80 ||
		careful.Rounds[1].Accuracy <= careless.Rounds[1].Accuracy {
		t.Errorf("%+v became %+v", careless.Rounds, careful)
	}
	if again := runJSON[label.Result](u, command...); again.Model != careful.Model || strings.Contains(again.Doing, "changed") {
		t.Errorf("%+v", again)
	}
}

func TestALoopStopsOnAPlateauOnlyWithEvidence(t *testing.T) {
	t.Parallel()
	for rows, want := range map[int]string{4: "round 3 was the last", 2000: "plateau"} {
		u, truth := withPool(t)
		u.writeTickets("few.csv", generate.Desk{Rows: 1500, Seed: 8})
		u.writeTickets("test.csv", generate.Desk{Rows: rows, Seed: 9})
		result := u.finishLoop("solo", truth, startLoop("--solo", "--batch", "5", "--rounds", "3", "--set", "plateau.gain=0.03")...)
		if !strings.Contains(result.Stopped, want) || result.Rounds[2].RecentGain == nil {
			t.Errorf("with %d test rows: %+v", rows, result)
		}
	}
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
		got, want := slices.Sorted(slices.Values(stored[link.Name])), slices.Sorted(slices.Values(acknowledged[i]))
		if !slices.Equal(got, want) {
			t.Errorf("%s: stored %v, acknowledged %v", link.Name, got, want)
		}
	}
	if s := runJSON[labelling.Status](u, "label", "status", "desk"); s.Reliable != 150 || s.Answers != 600 {
		t.Errorf("%+v", s)
	}
}
