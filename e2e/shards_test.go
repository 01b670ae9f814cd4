package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
)

// writeParts writes the folder "inbox". Each of its files is a batch, and so a shard if shard_rows is 1.
func (u *user) writeParts(extension string, parts int, content func(part int) string) {
	must.Succeed(u.t, os.Mkdir(u.path("inbox"), 0o700))
	for part := range parts {
		u.write(fmt.Sprintf("inbox/%03d.%s", part, extension), content(part))
	}
}

// storedShards returns the names of the shards' files that match a pattern.
func (u *user) storedShards(pattern string) []string {
	return must.Get(filepath.Glob(filepath.Join(u.home, "store", "artifacts", "shards", "v"+pattern)))
}

// requireSameInShards runs a command as it is and as a workflow of the smallest shards, and compares the results and the file out.
func (u *user) requireSameInShards(out string, args ...string) {
	u.t.Helper()
	args = append(args[:len(args):len(args)], "--out", out)
	result, table := u.run(append(args, "--json")...), u.read(out)
	must.Succeed(u.t, os.Remove(u.path(out)))
	u.write("sharded.yaml", u.run(append(args, "--print-job")...))
	p := u.start("run", "sharded.yaml", "--set", "shard_rows=1", "--json")
	require.JSONEq(u.t, result, p.succeed())
	require.Contains(u.t, u.run("runs", "show", runID.FindStringSubmatch(p.stderr.String())[1]), "Discard the shards")
	require.True(u.t, table == u.read(out), "the outputs of %v differ", args)
	require.Empty(u.t, u.storedShards("*"))
}

func TestAnonymizingInShardsChangesNothing(t *testing.T) {
	u := newUser(t)
	u.writeParts("jsonl", 20, func(part int) string {
		return fmt.Sprintf(`{"n":%d,"who":"Rain Sparrow","note":"mail anna%[1]d@example.com",`+
			`"turns":[{"at":1,"body":"Sparrow here"}]}`+"\n"+
			`{"n":1.50,"who":null,"note":null,"turns":[]}`+"\n", part)
	})
	for _, out := range []string{"out.jsonl", "out.parquet"} {
		u.requireSameInShards(out, "anonymize", "inbox", "--text", "note", "--text", "turns", "--personal", "who", "--spans")
	}
}

func TestTaggingInShardsChangesNothing(t *testing.T) {
	u := newUser(t)
	u.write("vectors.txt", "apples 1 0 0\npears 1 0.1 0\nhammers 0 1 0\nwrenches 0.1 1 0\nbuy 0 0 1\n")
	u.write("support.txt", "buy [apples](fruit)\nbuy [hammers](tool)\n")
	u.run("entities", "teach", "support.txt", "--vectors", "vectors.txt", "--name", "shop")
	u.run("models", "export", "shop", "shop.sluice")
	u.writeParts("csv", 3, func(part int) string {
		return fmt.Sprintf("id,text\n%d1,buy wrenches\n%[1]d2,buy pears\n%[1]d3,\n", part)
	})
	u.requireSameInShards("out.parquet", "entities", "tag", "shop", "inbox")
	u.requireSameInShards("out.csv", "predict", "shop.sluice", "inbox", "--id", "id")
	require.Contains(t, u.read("out.csv"), "fruit")
}

func TestRulesInShardsChangeNothing(t *testing.T) {
	u := newTagger(t)
	u.writeTickets("many.csv", generate.Desk{Rows: 9000, Seed: 3, Vague: 0.1})
	u.requireSameInShards("out.csv", "predict", "tags", "many.csv", "--rules", "rules.yaml", "--scores")
	require.Contains(t, u.read("out.csv"), ",model,priority,queue,no_reply,score_")

	server := clickhousetest.HTTP(t)
	loadTickets(t, server, generate.Desk{Rows: 9000, Seed: 3, Vague: 0.1})
	u.write("labels.yaml", `rules: [{when: probability("urgent") > 0.2, priority: urgent}, {when: has("money") and auto, queue: finance}]`)
	u.requireSameInShards("out.csv", "predict", "tags", "clickhouse:SELECT * FROM tickets ORDER BY id",
		"--id", "id", "--rules", "labels.yaml")
	require.Contains(t, u.read("out.csv"), ",finance,")
}

func TestAnInterruptedAnonymizingKeepsItsShardsAndNoRawText(t *testing.T) {
	const parts = 48
	u := newUser(t)
	u.writeParts("csv", parts, func(part int) string {
		return "member,text\n" + strings.Repeat(fmt.Sprintf("planted-member,refund %d to planted.person@example.com\n", part), 4000)
	})
	direct := u.run("anonymize", "inbox", "--text", "text", "--out", "-")
	u.write("job.yaml", "{kind: anonymize, data: inbox, text: text, out: out.csv, shard_rows: 1}")
	finished := regexp.MustCompile(`Anonymize shards \d+ to \d+ of \d+ \(`)
	p := u.start("run", "job.yaml", "--threads", "1")
	p.until("finished some steps", func() bool { return len(finished.FindAllString(p.stderr.String(), -1)) >= 3 })
	p.kill()
	before := finished.FindAllString(p.stderr.String(), -1)
	require.NotEmpty(t, u.storedShards("*.results"))
	u.requireNoTrace("planted.person", "planted-member")
	u.run("clean", "--older-than", "0s")

	p = u.start("run", "job.yaml")
	p.succeed()
	// The kill may have come before the server heard of the last one.
	for _, step := range append(before[:len(before)-1], "cut it into shards") {
		require.NotContains(t, p.stderr.String(), step)
	}
	require.True(t, direct == u.read("out.csv"), "the output differs from that of one pass")
	require.Empty(t, u.storedShards("*"))
}
