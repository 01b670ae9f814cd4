package e2e

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/sluiceml/sluice/internal/must"
)

func (u *user) openHistory() *sql.DB {
	db := must.Get(sql.Open("sqlite", u.serverFile("history.db")))
	u.t.Cleanup(func() { must.Succeed(u.t, db.Close()) })
	db.SetMaxIdleConns(0)
	return db
}

func TestAHistoryInAnOlderSchemaIsMigrated(t *testing.T) {
	u := withOldHome(t, "home-released")
	before := u.run("runs", "list")
	must.Get(u.openHistory().Exec(`DROP TABLE current_chasm_executions; DROP TABLE tasks_v2; DROP TABLE task_queues_v2;
		DROP TABLE chasm_node_maps; DROP INDEX by_state_transition_count;
		ALTER TABLE executions_visibility DROP COLUMN state_transition_count`))
	for range 2 { // The second time is as after a kill between the migration and its record.
		u.write("home/temporal/schema.json", `{"execution": "0.8", "visibility": "0.1", "server": "1.27.0"}`)
		require.Equal(t, before, u.run("runs", "list"))
	}
	u.write("job.yaml", "{kind: predict, model: topics, data: tickets.csv, out: scored.csv}")
	u.run("run", "job.yaml")
	require.Contains(t, u.run("runs", "show", strings.Fields(strings.Split(before, "\n")[1])[0]), "Calibrate the thresholds")

	u.write("home/temporal/schema.json", `{"execution": "0.999", "visibility": "0.1", "server": "9.0.0"}`)
	u.refused("upgrade Sluice", "runs", "list")
}

func TestCleanDeletesTheHistoryOfOldRuns(t *testing.T) {
	u := withTickets(t, 200)
	u.write("job.yaml", u.run(trainTopics("--model", "linear", "--print-job")...))
	up := u.up()
	u.run("schedule", "create", "job.yaml", "--every", "24h", "--paused")
	u.run("schedule", "trigger", "train-topics", "--wait")
	open := u.start(trainTopics("--model", "bilstm", "--epochs", "1000")...)
	open.await("Split into")
	open.kill()
	up.kill()
	pages := func() (count int) {
		must.Succeed(t, u.openHistory().QueryRow("PRAGMA page_count").Scan(&count))
		return count
	}
	trimmed := func(flags ...string) int {
		return runJSON[struct{ Runs int }](u, append([]string{"clean"}, flags...)...).Runs
	}
	require.Zero(t, trimmed())
	require.Zero(t, trimmed("--older-than", "0s", "--history", "1h"))
	require.Equal(t, 1, trimmed("--history", "0s", "--dry-run"))
	before := pages()
	require.Equal(t, 1, trimmed("--older-than", "0s"))
	require.Less(t, pages(), before)

	left := runJSON[struct{ Runs []struct{ Status string } }](u, "runs", "list").Runs
	require.Equal(t, []struct{ Status string }{{"running"}}, left)
	require.Equal(t, "unchanged", runJSON[gated](u, "schedule", "trigger", "train-topics", "--wait").Outcome)
}
