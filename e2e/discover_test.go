package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/discover"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
)

// writeInbox writes tickets with the columns id, text and truth.
func (u *user) writeInbox(name string, tickets []generate.Ticket, more ...string) {
	lines := []string{"id,text,truth"}
	for _, t := range tickets {
		lines = append(lines, fmt.Sprintf("%s,%q,%s", t.ID, t.Text, t.Topic))
	}
	u.write(name, strings.Join(append(lines, more...), "\n")+"\n")
}

// purity returns the share of the rows that have a topic, and the truth that is commonest in it.
func purity(rows []map[string]string) float64 {
	counts, best, right := map[[2]string]int{}, map[string]int{}, 0
	for _, row := range rows {
		if pair := [2]string{row["topic"], row["truth"]}; pair[0] != "" {
			if counts[pair]++; counts[pair] > best[pair[0]] {
				best[pair[0]], right = counts[pair], right+1
			}
		}
	}
	return float64(right) / float64(len(rows))
}

func discoverIn(data string, flags ...string) []string {
	return append([]string{"discover", data, "--text", "text", "--out", "out.csv"}, flags...)
}

func TestFromUnlabelledTextToAModel(t *testing.T) {
	u, tickets := newUser(t), generate.Desk{Rows: 1200, Seed: 1}.Tickets()
	u.writeInbox("in box.csv", tickets, "blank,,", "private,refund for planted.person@example.com,refund_status")
	result := runJSON[discover.Result](u, discoverIn("in box.csv", "--codebook-out", "codebook.csv")...)
	require.Nil(t, result.Encoder)
	require.Contains(t, strings.Join(result.Notes, " "), "without a pretrained encoder")
	rows := u.readCSV("out.csv")
	require.True(t, strings.HasPrefix(u.read("out.csv"), "id,text,truth,topic,topic_name\n"))
	require.Greater(t, purity(rows), 0.9)
	require.Less(t, result.Topics, 25)
	require.Empty(t, rows[len(tickets)]["topic"])
	u.requireNoTrace("planted.person")

	sizes, page := map[string]int64{}, string(must.Get(os.ReadFile(result.Report)))
	for _, row := range rows {
		sizes[row["topic"]]++
	}
	require.Equal(t, result.NoTopic, sizes[""])
	for i, entry := range u.readCSV("codebook.csv") {
		require.Equal(t, result.Found[i].ID, entry["code"])
		require.Equal(t, result.Found[i].Rows, sizes[entry["code"]])
		require.Contains(t, page, entry["code"])
	}

	// The command that the result names runs as it is printed.
	printed := u.run(discoverIn("in box.csv", "--codebook-out", "codebook.csv")...)
	next := strings.TrimSpace(printed[strings.Index(printed, "sluice train"):])
	u.typeIn(next)
	u.run("predict", "routing", "out.csv", "--out", "scored.csv")
	agreed := slices.DeleteFunc(u.readCSV("scored.csv"), func(row map[string]string) bool { return row["predicted"] != row["topic"] })
	require.Greater(t, len(agreed), len(rows)*7/10)
}

func TestTopicsKeepTheirIDs(t *testing.T) {
	topicsOf := func(u *user, tickets []generate.Ticket) map[string]string {
		u.writeInbox("in.csv", tickets)
		u.run(discoverIn("in.csv", "--encoder", "none")...)
		byText := map[string]string{}
		for _, row := range u.readCSV("out.csv") {
			byText[row["text"]] = row["topic"]
		}
		return byText
	}
	u, tickets := newUser(t), generate.Desk{Rows: 1500, Seed: 1}.Tickets()
	first := topicsOf(u, tickets)
	slices.Reverse(tickets)
	require.Equal(t, first, topicsOf(newUser(t), tickets))

	later, kept := topicsOf(u, append(tickets[:1000], generate.Desk{Rows: 1000, Seed: 2}.Tickets()...)), 0
	for _, ticket := range tickets[:1000] {
		if later[ticket.Text] == first[ticket.Text] {
			kept++
		}
	}
	require.Greater(t, kept, 800)
}

func TestRowsOutsideTheSampleGetTheSameTopicsInShards(t *testing.T) {
	u := newUser(t)
	u.writeInbox("in.csv", generate.Desk{Rows: 9000, Seed: 1}.Tickets(), "odd,ὀὐὠ,")
	encodertest.Write(t, u.path("tiny"), encodertest.BERT)
	for _, encoder := range []string{"tiny", "none"} {
		args := discoverIn("in.csv", "--encoder", encoder, "--topics", "20", "--set", "sample=800")
		require.Equal(t, 20, runJSON[discover.Result](u, args...).Topics)
		whole := u.read("out.csv")
		u.run(append(args, "--set", "shard_rows=100")...)
		require.True(t, whole == u.read("out.csv"), "the output differs in shards, with the encoder %s", encoder)
	}
	rows := u.readCSV("out.csv")
	require.Greater(t, purity(rows), 0.9)
	require.Empty(t, rows[9000]["topic"])
}

func TestDiscoverShowsWhatIsNewToAModel(t *testing.T) {
	u := newUser(t)
	isNew := func(ticket generate.Ticket) bool { return ticket.Topic == "damaged_item" }
	u.writeInbox("old.csv", slices.DeleteFunc(generate.Desk{Rows: 3000, Seed: 1}.Tickets(), isNew))
	u.run("train", "old.csv", "--text", "text", "--label", "truth", "--model", "linear", "--name", "routing")
	u.writeInbox("new.csv", generate.Desk{Rows: 800, Seed: 2}.Tickets())
	result := runJSON[discover.Result](u, "discover", "new.csv", "--model", "routing", "--out", "out.csv", "--set", "shard_rows=100")
	require.Equal(t, "routing@1", result.Model)
	require.Greater(t, result.Automatic, int64(600))
	require.True(t, result.Found[0].Verdict.New)
	counts := map[[2]bool]int{}
	for _, row := range u.readCSV("out.csv") {
		counts[[2]bool{row["truth"] == "damaged_item", row["new_topic"] == "true"}]++
	}
	require.Greater(t, counts[[2]bool{true, true}], 4*(counts[[2]bool{true, false}]+counts[[2]bool{false, true}]), counts)

	u.write("calm.csv", "text\nI forgot my password and the reset link never came.\n")
	require.Contains(t, u.run(discoverIn("calm.csv", "--model", "routing", "--codebook-out", "codebook.csv")...), "0 topics")
}

func TestDiscoverOnTinyAndBadInput(t *testing.T) {
	u := newUser(t)
	u.write("one.csv", "text,empty\n<script>alert(1)</script> =1+1 <i>,\n")
	result := runJSON[discover.Result](u, discoverIn("one.csv", "--topics", "3", "--set", "strip=false")...)
	require.Equal(t, 1, result.Topics)
	require.Contains(t, strings.Join(result.Notes, " "), "too few distinct texts")
	require.NotContains(t, string(must.Get(os.ReadFile(result.Report))), "<script>alert")

	must.Succeed(t, os.Remove(u.path("out.csv")))
	u.refused("has a word", "discover", "one.csv", "--text", "empty", "--out", "out.csv")
	u.refused(`no column "body"`, discoverIn("one.csv", "--text", "body")...)
	u.refused("--text", "discover", "one.csv", "--out", "out.csv")
	u.refused("--topics", discoverIn("one.csv", "--topics", "5000")...)
	u.refused("its own file", discoverIn("one.csv", "--codebook-out", "out.csv")...)
	u.refused("would change the input", discoverIn("one.csv", "--codebook-out", "one.csv")...)
	u.refused("nobody", discoverIn("one.csv", "--model", "nobody")...)
	u.refused("HF_HUB_OFFLINE", discoverIn("one.csv", "--encoder", "not/cached")...)
	require.NoFileExists(t, u.path("out.csv"))
}

func TestAScheduleDiscoversTopicsInClickHouse(t *testing.T) {
	server, u := clickhousetest.HTTP(t), newUser(t)
	loadTickets(t, server, generate.Desk{Rows: 300, Seed: 1})
	u.write("job.yaml", "{kind: discover, data: 'clickhouse:tickets', text: text, id: id, out: 'clickhouse:topics',"+
		" topics: 8, shard_rows: 100}")
	u.run("schedule", "create", "job.yaml", "--id", "topics", "--every", "24h", "--paused")
	require.Contains(t, u.run("schedule", "trigger", "topics", "--wait"), "Found 8 topics in 300 rows")
	require.Equal(t, [][]string{{"300", "8"}}, server.Rows(t, "SELECT uniqExact(id), uniqExactIf(topic, topic != '') FROM topics"))
}
