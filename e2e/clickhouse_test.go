package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
)

func loadTickets(t *testing.T, server *clickhousetest.Server, desk generate.Desk) {
	var rows [][]any
	for i, ticket := range desk.Tickets() {
		rows = append(rows, []any{uint64(i + 1), ticket.Text, ticket.Topic})
	}
	server.Exec(t, "CREATE TABLE tickets (id UInt64, text String, topic String) ENGINE = MergeTree ORDER BY id")
	server.Insert(t, "tickets (id, text, topic)", rows)
}

const scoreTickets = `
kind: predict
model: topics
data: clickhouse:tickets
id: id
out: clickhouse:scored
shard_rows: 1`

// startWithoutClickHouse starts a command whose server goes away in mid-transfer, and returns once its step has failed
// by that so many times.
func (u *user) startWithoutClickHouse(
	server *clickhousetest.Server, bytes int64, direction clickhousetest.Direction, attempts int, args ...string,
) (p *process, comeBack func()) {
	comeBack = server.CutAfter(u.t, bytes, direction)
	log := filepath.Join(u.home, "sluice.log")
	failures := func() int {
		content, _ := os.ReadFile(log) // There is none at first.
		return strings.Count(string(content), "Activity error")
	}
	before := failures()
	p = u.start(args...)
	p.until("lost its connection", func() bool { return failures() >= before+attempts })
	return p, comeBack
}

// cutThenMend kills a command whose connection has broken, and runs it again through a sound one.
func (u *user) cutThenMend(server *clickhousetest.Server, bytes int64, direction clickhousetest.Direction, args ...string) string {
	p, _ := u.startWithoutClickHouse(server, bytes, direction, 1, args...)
	p.kill()
	server.Use(u.t)
	return u.run(args...)
}

func TestARunWaitsForClickHouseToComeBack(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		u := withTickets(t, 400)
		u.run(trainTopics("--model", "linear")...)
		loadTickets(t, server, generate.Desk{Rows: 6000, Seed: 2})
		u.write("score.yaml", strings.Replace(scoreTickets, "shard_rows: 1", "", 1))
		u.run("predict", "topics", "clickhouse:tickets", "--id", "id", "--out", "clickhouse:direct")
		u.run("schedule", "create", "score.yaml", "--id", "score", "--every", "24h", "--paused") // A command's check would fail at once.
		rows := func(table string) string {
			return fmt.Sprint(server.Rows(t, "SELECT id, predicted, confidence, decision FROM "+table+" ORDER BY id"))
		}
		for direction, bytes := range []int64{clickhousetest.ToServer: 30_000, clickhousetest.ToClient: 40_000} {
			server.Exec(t, "DROP TABLE IF EXISTS scored")
			p, comeBack := u.startWithoutClickHouse(server, bytes, clickhousetest.Direction(direction), 2,
				"schedule", "trigger", "score", "--wait")
			comeBack()
			if p.succeed(); rows("scored") != rows("direct") {
				t.Errorf("after an outage in direction %d, the table differs from that of an unbroken run", direction)
			}
		}
	})
}

func TestTrainFromATableAndWriteBackThroughCutConnections(t *testing.T) {
	const rows = 9000
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		u := newUser(t)
		loadTickets(t, server, generate.Desk{Rows: rows, Seed: 1})
		u.write("train.yaml", "{kind: train, name: topics, data: 'clickhouse:tickets', text: text, label: topic, model: linear}")
		u.run("schedule", "create", "train.yaml", "--every", "24h", "--paused") // Its runs have no check, which the cut would stop first.
		output := u.cutThenMend(server, 200_000, clickhousetest.ToClient, "schedule", "trigger", "train-topics", "--wait", "--json")
		result := decodeJSON[trained](t, output)
		if got := result.Rows.Fit + result.Rows.Tuning + result.Rows.Calibration; got != rows {
			t.Errorf("the snapshot has %d rows", got)
		}

		u.write("score.yaml", scoreTickets)
		u.run("predict", "topics", "clickhouse:tickets", "--id", "id", "--out", "clickhouse:scored")
		u.cutThenMend(server, 30_000, clickhousetest.ToServer, "run", "score.yaml")
		got := server.Rows(t, `SELECT count(), uniqExact(id), any(model), countIf(predicted = topic) > 0.95 * count()
			FROM scored ANY LEFT JOIN (SELECT id, topic FROM tickets) AS truth USING id`)[0]
		if want := fmt.Sprintf("%d %[1]d topics@1 1", rows); strings.Join(got, " ") != want {
			t.Errorf("rows, ids, model and whether it is accurate: got %v, want %s", got, want)
		}
		const textColumns = "SELECT count() FROM system.columns WHERE database = currentDatabase() AND table = 'scored' AND name = 'text'"
		without := server.Rows(t, textColumns)[0][0]
		u.run("run", "score.yaml", "--set", "with=text")
		if with := server.Rows(t, textColumns)[0][0]; without != "0" || with != "1" {
			t.Errorf("text columns: %s unasked, %s asked", without, with)
		}
		u.requireNoTrace(clickhousetest.Password)
	})
}

func TestShardedScoringMatchesDirectScoringAndStoresNoRawText(t *testing.T) {
	const parts = 70 // more shards than one history takes
	u := withTickets(t, 400)
	u.run(trainTopics("--model", "linear", "--option", "channel")...)
	u.writeParts("csv", parts, func(part int) string {
		return fmt.Sprintf("model,channel,text\na,email,refund %d to planted.person@example.com\nb,chat,\n", part)
	})
	direct := u.run("predict", "topics", "inbox", "--scores", "--out", "-")
	u.write("score.yaml", "{kind: predict, model: topics, data: inbox, out: scored.csv, scores: true, shard_rows: 1}")
	p := u.start("run", "score.yaml", "--threads", "1")
	p.await("Score shard")
	p.kill()
	u.requireNoTrace("planted.person")
	u.run("clean", "--older-than", "0s")

	p = u.start("run", "score.yaml")
	p.succeed()
	left := u.storedShards("*")
	if u.read("scored.csv") != direct || strings.Contains(p.stderr.String(), "cut it into shards") || len(left) > 0 {
		t.Errorf("the output differs, or the run began again, or it left %d files:\n%s", len(left), p.stderr.String())
	}
}
