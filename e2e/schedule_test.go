package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
)

// newWebhook returns a URL with a secret in it, and all that has been posted there.
func newWebhook(t *testing.T) (string, *sharedBuffer) {
	posted := &sharedBuffer{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			_, _ = posted.Write(append(body, '\n')) // A buffer cannot fail.
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/planted-webhook-token", posted
}

// slowly spaces out a check that costs a command.
func slowly(happened func() bool) func() bool {
	return func() bool {
		time.Sleep(500 * time.Millisecond)
		return happened()
	}
}

func TestAScheduleSurvivesARestartPromotesABetterModelAndRefusesShuffledLabels(t *testing.T) {
	u, tickets := newUser(t), generate.Desk{Rows: 2500, Seed: 1}.Tickets()
	address, posted := newWebhook(t)
	u.write("job.yaml", u.run(trainTopics("--model", "linear", "--print-job")...))
	u.replaceTickets(tickets[:150])
	up := u.up()
	u.run("schedule", "create", "job.yaml", "--every", "3s", "--webhook", address)
	up.until("trained on schedule", slowly(func() bool { return u.current() == "topics@1" }))

	up.kill()
	u.replaceTickets(tickets)
	up = u.up()
	up.until("promoted the better model", slowly(func() bool { return u.current() == "topics@2" }))
	u.run("schedule", "pause", "train-topics")
	u.run("schedule", "trigger", "train-topics", "--wait") // It may find the last run still open.
	again := runJSON[gated](u, "schedule", "trigger", "train-topics", "--wait")
	if again.Outcome != "unchanged" || again.Model != "topics@2" || posted.String() != "" {
		t.Errorf("on the same data: %+v; posted: %s", again, posted)
	}

	u.replaceTickets(shuffled(tickets))
	u.run("schedule", "resume", "train-topics")
	up.until("told of the kept model", func() bool { return strings.Contains(posted.String(), `"event":"kept"`) })
	event := posted.String()
	if u.current() != "topics@2" || !strings.Contains(event, "scrambled") || !strings.Contains(event, "sluice models promote topics@3") {
		t.Errorf("%s is current after: %s", u.current(), event)
	}
	if err := os.Remove(u.path("tickets.csv")); err != nil {
		t.Fatal(err)
	}
	up.until("told of the failure", func() bool { return strings.Contains(posted.String(), `"event":"failed"`) })

	u.refused("already", "schedule", "create", "job.yaml", "--every", "1h", "--no-check")
	u.run("schedule", "delete", "train-topics")
	u.refused("no schedule", "schedule", "pause", "train-topics")
	up.kill()
	u.requireNoTrace("planted-webhook-token")
}

func TestAScheduledRunTimesOut(t *testing.T) {
	u := withTickets(t, 200)
	address, posted := newWebhook(t)
	u.env = []string{"SLUICE_WEBHOOK=" + address}
	u.write("job.yaml", u.run(append(endless(), "--print-job")...))
	u.refused("not valid", "schedule", "create", "job.yaml", "--cron", "61 * * * *")
	u.refused("not a time zone", "schedule", "create", "job.yaml", "--cron", "@daily", "--time-zone", "Mars/Olympus")
	created := runJSON[struct{ Next time.Time }](u, "schedule", "create", "job.yaml",
		"--cron", "0 2 1 1 *", "--time-zone", "Asia/Jakarta", "--timeout", "2s")
	if listed := u.run("schedule", "list"); created.Next.UTC().Hour() != 19 || !strings.Contains(listed, "0 2 1 1 * Asia/Jakarta") {
		t.Errorf("the next run is at %v; listed:\n%s", created.Next, listed)
	}
	p := u.start("schedule", "trigger", "train-topics", "--wait", "--threads", "1")
	status := p.wait()
	notified := strings.Contains(posted.String(), `"event":"timed_out"`)
	if status != 1 || !strings.Contains(p.stderr.String(), "timed out after 2s") || !notified {
		t.Errorf("it ended with:\n%s\nposted: %s", p.stderr.String(), posted)
	}
}

func TestWindowsCatchUpAFailedRunAndScoreEachRowOnce(t *testing.T) {
	server, u := clickhousetest.HTTP(t), withTickets(t, 300)
	u.run(trainTopics("--model", "linear")...)
	u.write("job.yaml", `
kind: predict
model: topics
data: clickhouse:SELECT id, text FROM inbox WHERE created >= {window_start:DateTime} AND created < {window_end:DateTime}
id: id
out: clickhouse:scored`)
	server.Exec(t, "CREATE TABLE inbox (id UInt64, created DateTime, text String) ENGINE = MergeTree ORDER BY id",
		"INSERT INTO inbox VALUES (1, '2020-01-01 00:00:00', 'too old'), (2, '2022-01-01 00:00:00', 'where is my parcel')")
	u.run("check", "job.yaml") // It has no window yet.
	u.run("schedule", "create", "job.yaml", "--id", "scoring", "--every", "24h", "--paused", "--since", "2021-01-01")
	up := u.up()
	trigger := []string{"schedule", "trigger", "scoring", "--wait"}
	for i, arriving := range []string{"", "(3, now(), 'a refund please')", ""} {
		if arriving != "" {
			server.Exec(t, "INSERT INTO inbox VALUES "+arriving, "RENAME TABLE inbox TO away")
			time.Sleep(time.Second) // A window ends at a whole second.
			u.refused("inbox", trigger...)
			server.Exec(t, "RENAME TABLE away TO inbox")
		}
		if scored := runJSON[struct{ Rows int }](u, trigger...); scored.Rows != []int{1, 1, 0}[i] {
			t.Errorf("run %d scored %d rows", i+1, scored.Rows)
		}
	}
	up.kill()
	if ids := server.Rows(t, "SELECT toString(groupArray(id)) FROM (SELECT id FROM scored ORDER BY id)")[0][0]; ids != "[2,3]" {
		t.Errorf("the output has the ids %s", ids)
	}
}
