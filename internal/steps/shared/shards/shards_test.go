package shards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/fitting"
)

// seen lists the numbers of the rows that were worked on, so that a sum shows their order too.
type seen struct{ Rows string }

func (s seen) Plus(other seen) seen { return seen{s.Rows + other.Rows} }

// lengths is a job that adds the length of each text.
type lengths struct {
	layout   Layout
	prepares bool
	worked   atomic.Int64 // rows
	failAt   string
}

var errPlanted = errors.New("a planted fault")

func (l *lengths) newWorker() Worker[seen] {
	return func(batch *datasets.Batch) (datasets.Values, seen, error) {
		ids := batch.Strings(0)
		if ids[0] == l.failAt {
			return datasets.Values{}, seen{}, errPlanted
		}
		l.worked.Add(int64(len(ids)))
		sizes := steps.Pluck(batch.Strings(1), func(text string) int { return len(text) })
		return datasets.Integer("length", sizes), seen{strings.Join(ids, ",") + ","}, nil
	}
}

func (l *lengths) job() Job[struct{}, seen, seen] {
	return Job[struct{}, seen, seen]{
		Layout: func(struct{}) Layout { return l.layout },
		Open: func(ctx context.Context, _ steps.Env, _ struct{}, _ Model) (*Task[seen], error) {
			table, err := datasets.Open(ctx, l.layout.Out.Input)
			task := &Task[seen]{Table: table, Text: []datasets.Column{1}, NewWorker: l.newWorker, Output: Beside(datasets.KeepAll)}
			if l.prepares {
				task.Prepare = func(batch *datasets.Batch) (datasets.Values, error) { return datasets.KeepAll(batch), nil }
			}
			return task, err
		},
		OpenPrepared: func(context.Context, steps.Env, struct{}, Model) (func() Worker[seen], error) {
			return l.newWorker, nil
		},
		Result: func(_ struct{}, _ string, counts seen, _ []string) seen { return counts },
	}
}

// newLengths writes a table whose texts have the given lengths, and returns the output and the result that it should give.
func newLengths(t *testing.T, sizes []int) (l *lengths, env steps.Env, output string, result seen) {
	folder, table, output := t.TempDir(), "id,text\n", "id,text,length\n"
	for row, size := range sizes {
		line := fmt.Sprintf("%d,%s", row, strings.Repeat("x", size))
		table, output, result.Rows = table+line+"\n", fmt.Sprintf("%s%s,%d\n", output, line, size), fmt.Sprintf("%s%d,", result.Rows, row)
	}
	out := datasets.Destination{Path: filepath.Join(folder, "out.csv"), Input: datasets.Source{Path: filepath.Join(folder, "in.csv")}}
	must.Succeed(t, os.WriteFile(out.Input.Path, []byte(table), 0o600))
	env = steps.Env{Store: store.InFolder(filepath.Join(folder, "store")), Host: fitting.Cores(1)}
	return &lengths{layout: Layout{Out: out}}, env, output, result
}

func (l *lengths) output() string { return string(must.Get(os.ReadFile(l.layout.Out.Path))) }

func TestShardsOfAnySizeGiveTheOutputOfOnePass(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		l, env, output, want := newLengths(t, rapid.SliceOfN(rapid.IntRange(0, 9), 1, 20).Draw(r, "sizes"))
		size := func(name string, most int) Size {
			return Size{rapid.IntRange(1, most).Draw(r, name+" rows"), rapid.IntRange(1, 5*most).Draw(r, name+" bytes")}
		}
		l.layout.Shard, l.layout.Batch, l.prepares = size("shard", 20), size("batch", 6), rapid.Bool().Draw(r, "prepares")
		env.Host = fitting.Cores(rapid.IntRange(1, 3).Draw(r, "threads"))
		job, each := l.job(), rapid.IntRange(1, 4).Draw(r, "shards a step")

		cut := must.Get(job.Cut(t.Context(), env, struct{}{}))
		if cut.Result == nil {
			require.Greater(r, cut.Count, 1)
			done := Transformed[struct{}, seen]{Shards: cut.Shards}
			for first := 0; first < cut.Count; first += each {
				in := Range[struct{}]{Shards: cut.Shards, Number: first, More: min(each, cut.Count-first) - 1}
				done.Counts = done.Counts.Plus(must.Get(job.Transform(t.Context(), env, in)))
			}
			cut.Result = new(must.Get(job.Join(t.Context(), env, done)))
		}
		require.Equal(r, want, *cut.Result)
		require.Equal(r, output, l.output())
	})
}

func tenShards(t *testing.T) (l *lengths, env steps.Env, all Range[struct{}], want seen) {
	l, env, _, want = newLengths(t, make([]int, 40))
	l.layout.Shard, l.layout.Batch = Size{4, 100}, Size{2, 100}
	cut := must.Get(l.job().Cut(t.Context(), env, struct{}{}))
	require.Equal(t, 10, cut.Count)
	return l, env, Range[struct{}]{Shards: cut.Shards, More: 9}, want
}

func TestAStepCarriesOnAfterItsLastStoredShard(t *testing.T) {
	l, env, all, want := tenShards(t)
	l.failAt = "26"
	_, err := l.job().Transform(t.Context(), env, all)
	require.ErrorIs(t, err, errPlanted)

	l.failAt = ""
	l.worked.Store(0)
	require.Equal(t, want, must.Get(l.job().Transform(t.Context(), env, all)))
	require.EqualValues(t, 40-24, l.worked.Load())
}

func TestAFileThatChangesBetweenStepsIsRefused(t *testing.T) {
	l, env, all, _ := tenShards(t)
	counts := must.Get(l.job().Transform(t.Context(), env, all))
	table := string(must.Get(os.ReadFile(l.layout.Out.Input.Path)))
	for _, edited := range []string{strings.Replace(table, "7,", "7,y", 1), table + "40,\n", strings.TrimSuffix(table, "38,\n39,\n")} {
		must.Succeed(t, os.WriteFile(l.layout.Out.Input.Path, []byte(edited), 0o600))
		_, err := l.job().Transform(t.Context(), env, all)
		require.ErrorContains(t, err, "changed while the job ran")
		_, err = l.job().Join(t.Context(), env, Transformed[struct{}, seen]{Shards: all.Shards, Counts: counts})
		require.ErrorContains(t, err, "changed while the job ran")
		require.NoFileExists(t, l.layout.Out.Path)
	}
}

func TestAStepThatAnEarlierReleaseScheduledKeepsItsSettings(t *testing.T) {
	type settings struct{ Top int }
	var in Range[settings]
	must.Succeed(t, json.Unmarshal([]byte(`{"shards":{"count":9,"model_id":"topics@1","model":"ref"},"number":7,"top":3}`), &in))
	require.Equal(t, Range[settings]{Job: settings{3}, Shards: Shards{Count: 9, Model: Model{"topics@1", "ref"}}, Number: 7}, in)
}
