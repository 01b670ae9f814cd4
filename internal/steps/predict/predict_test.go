package predict

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/shards"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/fitting"
)

const tickets = `id,amount,text
1,250,I was charged twice for one order. Write to ann@example.com
2,,???
3,40,I forgot my password
`

func writeFile(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must.Succeed(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// newJob scores a table with the example model, under a rule that reads a number.
func newJob(t *testing.T, table string) (steps.Env, job.Predict) {
	var spec job.Predict
	spec.SetDefaults()
	spec.Model = "../../../models/classifier/testdata/tickets.sluice"
	spec.Data, spec.Out = datasets.Source{Path: writeFile(t, "in.csv", table)}, filepath.Join(t.TempDir(), "out.csv")
	spec.Rules = writeFile(t, "rules.yaml", `rules: [{when: number("amount") > 100, priority: high}]`)
	return steps.Env{Store: store.InFolder(t.TempDir()), Host: fitting.Cores(2), Run: "test"}, spec
}

func written(spec job.Predict) [][]string {
	return must.Get(csv.NewReader(strings.NewReader(string(must.Get(os.ReadFile(spec.Out))))).ReadAll())
}

func TestEachOptionAddsItsColumnsInOneOrder(t *testing.T) {
	env, spec := newJob(t, tickets)
	spec.ID, spec.Scores, spec.Explain = "id", true, true
	result := must.Get(Predict(t.Context(), env, spec))
	require.Equal(t, []int64{3, 2, 1}, []int64{result.Rows, result.Auto, result.Review})
	rows := written(spec)
	require.Regexp(t, `^id predicted confidence decision suggestions spot_check model because read_as review_reason `+
		`priority queue no_reply( score_\w+){8}$`, strings.Join(rows[0], " "))
	const predicted, readAs, reason, priority = 1, 8, 9, 10
	require.Equal(t, []string{"double_charge", "high", ""}, []string{rows[1][predicted], rows[1][priority], rows[1][reason]})
	require.Contains(t, rows[1][readAs], "<EMAIL>")
	require.Contains(t, rows[2][reason], "no readable word")
}

func TestShardsGiveTheOutputOfOnePassAndHoldNoRawText(t *testing.T) {
	env, spec := newJob(t, tickets+strings.Repeat("4,300,where is my parcel\n", 10_000))
	folder := t.TempDir()
	env.Store, spec.Scores, spec.Explain = store.InFolder(folder), true, true
	want, wantRows := must.Get(Predict(t.Context(), env, spec)), written(spec)
	must.Succeed(t, os.Remove(spec.Out))

	spec.ShardRows = 1
	cut := must.Get(Job.Cut(t.Context(), env, spec))
	require.Greater(t, cut.Count, 1)
	all := shards.Range[job.Predict]{Job: spec, Shards: cut.Shards, More: cut.Count - 1}
	counts := must.Get(Job.Transform(t.Context(), env, all))
	got := must.Get(Job.Join(t.Context(), env, shards.Transformed[job.Predict, Counts]{Job: spec, Shards: cut.Shards, Counts: counts}))
	require.Equal(t, want, got)
	require.Equal(t, wantRows, written(spec))
	must.Succeed(t, filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			require.NotContains(t, string(must.Get(os.ReadFile(path))), "ann@", path)
		}
		return err
	}))
}

func TestBadInputIsNamedAndWritesNothing(t *testing.T) {
	for words, table := range map[string]string{
		`no column "text"`:   "amount,body\n1,late\n",
		`no column "amount"`: "id,text\n1,late\n",
		"is not a number":    tickets + "4,ten,late\n",
	} {
		env, spec := newJob(t, table)
		_, err := Predict(t.Context(), env, spec)
		require.ErrorContains(t, err, words)
		require.True(t, usererr.Is(err), err)
		require.NoFileExists(t, spec.Out)
	}
}
