package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
)

// cacheTinyEncoder gives the test's commands an offline cache in which the default encoder is a generated one, and returns its folder.
func cacheTinyEncoder(t *testing.T) string {
	cache, commit := t.TempDir(), strings.Repeat("1", 40)
	model := filepath.Join(cache, "models--"+strings.ReplaceAll(encoder.Default, "/", "--"))
	snapshot := filepath.Join(model, "snapshots", commit)
	encodertest.Write(t, snapshot, encodertest.BERT)
	must.Succeed(t, os.WriteFile(filepath.Join(snapshot, ".gitattributes"), nil, 0o600)) // It marks a whole download.
	must.Succeed(t, os.Mkdir(filepath.Join(model, "refs"), 0o700))
	must.Succeed(t, os.WriteFile(filepath.Join(model, "refs", "main"), []byte(commit), 0o600))
	t.Setenv("HF_HUB_CACHE", cache)
	return snapshot
}

// vectorsOf returns what the generated encoder of a kind makes of some texts.
func vectorsOf(t *testing.T, kind encodertest.Kind, texts ...string) [][]float32 {
	b, _, err := encoder.Import(encodertest.Files(kind))
	must.Succeed(t, err)
	vectors := make([]float32, len(texts)*encodertest.Width)
	must.Succeed(t, must.Get(encoder.Load(b)).NewSession().Embed(t.Context(), texts, vectors))
	return slices.Collect(slices.Chunk(vectors, encodertest.Width))
}

func (u *user) readVectors(name string) (vectors [][]float32) {
	for _, row := range u.readCSV(name) {
		var vector []float32
		must.Succeed(u.t, json.Unmarshal([]byte(row["embedding"]), &vector))
		vectors = append(vectors, vector)
	}
	return vectors
}

func TestEncode(t *testing.T) {
	cacheTinyEncoder(t)
	u := newUser(t)
	u.write("in.csv", "id,subject,body\n007,Refund,<b>mail</b> anna@example.com\n008,, \n")
	encode := func(flags ...string) []string {
		return append([]string{"encode", "in.csv", "--text", "subject", "--text", "body", "--out", "out.csv"}, flags...)
	}
	require.JSONEq(t, fmt.Sprintf(`{"encoder": %q, "out": %q, "rows": 2, "width": 32}`, encoder.Default, u.path("out.csv")),
		u.run(encode("--json")...))
	require.True(t, strings.HasPrefix(u.read("out.csv"), "id,subject,body,embedding\n007,Refund,"))
	require.Equal(t, vectorsOf(t, encodertest.BERT, "Refund\n<b>mail</b> anna@example.com", ""), u.readVectors("out.csv"))

	encodertest.Write(t, u.path("my/xlmr"), encodertest.XLMR)
	u.run(encode("--encoder", "my/xlmr", "--anonymize", "--id", "id")...)
	require.True(t, strings.HasPrefix(u.read("out.csv"), "id,embedding\n007,"))
	require.Equal(t, vectorsOf(t, encodertest.XLMR, "Refund\n<b>mail</b> <EMAIL>", ""), u.readVectors("out.csv"))

	must.Succeed(t, os.Remove(u.path("out.csv")))
	u.refused(`no column "note"`, encode("--text", "note", "--encoder", "not/cached")...)
	u.refused("HF_HUB_OFFLINE", encode("--encoder", "not/cached")...)
	u.refused("folder cannot be read", encode("--encoder", "./missing")...)
	u.refused("cannot be used as an encoder", encode("--encoder", "my")...)
	u.refused("no encoder is named", encode("--encoder", "none")...)
	u.refused("--text", "encode", "in.csv", "--out", "out.csv")
	require.NoFileExists(t, u.path("out.csv"))
}

func TestEncodingInShardsOrOnMoreThreadsChangesNothing(t *testing.T) {
	u := withTickets(t, 10)
	u.writeTickets("many.csv", generate.Desk{Rows: 4300, Seed: 1}) // more shards than one history takes
	encodertest.Write(t, u.path("tiny"), encodertest.BERT)
	encode := []string{"encode", "many.csv", "--text", "text", "--encoder", "tiny"}
	u.requireSameInShards("out.parquet", append(encode, "--anonymize")...)
	u.requireSameInShards("out.jsonl", encode...)
	for _, threads := range []string{"1", "3"} {
		u.run(append(encode, "--out", "threads.jsonl", "--threads", threads)...)
		require.True(t, u.read("out.jsonl") == u.read("threads.jsonl"), "the output differs on %s threads", threads)
	}
}

func TestAnInterruptedEncodingNeedsItsEncoderNoMoreAndKeepsNoText(t *testing.T) {
	checkpoint := cacheTinyEncoder(t)
	u := newUser(t)
	u.write("in.csv", "text\n"+strings.Repeat("a refund for planted.person@example.com\n", 80_000))
	u.write("job.yaml", "{kind: encode, data: in.csv, text: text, out: out.arrow, shard_rows: 500}")
	u.run("encode", "in.csv", "--text", "text", "--out", "direct.arrow")
	p := u.start("run", "job.yaml", "--threads", "1")
	p.await("Encode shards")
	p.kill()
	require.NoFileExists(t, u.path("out.arrow"))
	u.requireNoTrace("planted.person")
	must.Succeed(t, os.RemoveAll(checkpoint))
	u.run("clean", "--older-than", "0s")

	u.run("run", "job.yaml")
	require.True(t, u.read("direct.arrow") == u.read("out.arrow"), "the output differs from that of one pass")
}

func TestAScheduleEncodesATableForClickHouseToSearch(t *testing.T) {
	server, u := clickhousetest.HTTP(t), newUser(t)
	cacheTinyEncoder(t)
	loadTickets(t, server, generate.Desk{Rows: 300, Seed: 1})
	u.write("job.yaml", "{kind: encode, data: 'clickhouse:tickets', text: text, id: id, out: 'clickhouse:vectors',"+
		" anonymize: true, shard_rows: 100}")
	u.run("schedule", "create", "job.yaml", "--id", "vectors", "--every", "24h", "--paused")
	require.Contains(t, u.run("schedule", "trigger", "vectors", "--wait"), "encoded 300 rows")
	require.Equal(t, [][]string{{"300", "Array(Float32)", "32", "1"}}, server.Rows(t,
		"SELECT uniqExact(id), any(toTypeName(embedding)), min(length(embedding)), max(abs(L2Norm(embedding) - 1)) < 1e-5 FROM vectors"))

	page := string(must.Get(os.ReadFile("../docs/encode.md")))
	_, search, _ := strings.Cut(page, "```sql\n")
	search, _, _ = strings.Cut(search, "```")
	nearest := server.Rows(t, search)
	require.Len(t, nearest, 10)
	require.Equal(t, "42", nearest[0][0])
}
