package topics

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// blobs returns vectors scattered around a few centres; row i belongs to centre i%groups.
func blobs(rows, groups int, seed uint64) kernels.Matrix {
	const width = 64
	random, vectors := rand.New(rand.NewPCG(seed, 0)), kernels.NewMatrix(rows, width)
	for i := range rows {
		centre := rand.New(rand.NewPCG(uint64(i%groups), 1))
		for j := range width {
			vectors.Row(i)[j] = float32(centre.NormFloat64() + 0.8*random.NormFloat64())
		}
		normalize(vectors.Row(i))
	}
	return vectors
}

func TestFindsFewTopicsOrManyAndPlacesFreshRows(t *testing.T) {
	for _, c := range []struct{ rows, groups int }{{40, 2}, {600, 3}, {500, 10}, {2400, 80}} {
		found := must.Get(Cluster(t.Context(), blobs(c.rows, c.groups, 1), 0, fitting.Cores(2)))
		require.Equal(t, c.groups, found.Centres.Rows)
		fresh := blobs(c.rows, c.groups, 2)
		for i, topic := range found.Topic {
			require.Equal(t, found.Topic[i%c.groups], topic)
			require.Equal(t, topic, found.Place(fresh.Row(i)))
		}
		require.EqualValues(t, None, found.Place(slices.Clone(found.Mean)))
	}
}

func TestAnyVectorsGiveTheTopicsAskedForOnAnyThreads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, count := rapid.IntRange(1, 60).Draw(t, "rows"), rapid.IntRange(0, 20).Draw(t, "count")
		values := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 1, -1, 0.5}), 3*rows, 3*rows).Draw(t, "values")
		cluster := func(threads int) Clustering {
			return must.Get(Cluster(context.Background(), kernels.Dense(slices.Clone(values), rows, 3), count, fitting.Cores(threads)))
		}
		found := cluster(1)
		require.Equal(t, found, cluster(3))
		require.False(t, math.IsNaN(found.Silhouette))
		if count > 0 {
			require.Equal(t, min(count, rows), found.Centres.Rows)
		}
		for _, members := range found.Members() {
			require.NotEmpty(t, members)
		}
		for _, p := range Layout(found.Similarities()) {
			require.False(t, math.IsNaN(p.X+p.Y))
		}
	})
}

func TestNoSingleMoveRaisesTheModularity(t *testing.T) {
	g := must.Get(findNeighbours(t.Context(), blobs(90, 4, 1), 6, fitting.Cores(1))).link(6)
	for _, resolution := range []float64{0.3, 1, 4} {
		p := g.communities(resolution, rand.New(rand.NewPCG(1, 1)))
		for node := range p.of {
			for group := range p.count {
				moved := slices.Clone(p.of)
				moved[node] = int32(group)
				// A node is visited again only when a neighbour moves, so a far move can leave it a slight gain.
				require.LessOrEqual(t, g.modularity(newPartition(moved), resolution), g.modularity(p, resolution)+0.005)
			}
		}
	}
}

func TestTheMapKeepsSimilarTopicsClose(t *testing.T) {
	at := Layout(kernels.Dense([]float32{1, 0.8, -0.3, 0.8, 1, -0.3, -0.3, -0.3, 1}, 3, 3))
	require.InDelta(t, 0.2, math.Hypot(at[0].X-at[1].X, at[0].Y-at[1].Y), 0.05)
	require.InDelta(t, 1.3, math.Hypot(at[0].X-at[2].X, at[0].Y-at[2].Y), 0.05)
}

func TestNamesAreWholeDistinctivePhrases(t *testing.T) {
	var texts []string
	var members [][]int
	for _, pattern := range []string{
		"Hello, why is my top-up pending? Ref x%d, <PERSON>", "Hello, it isn’t working. Ref x%d",
		"Hello, 无法登录账户。Ref x%d", "Hello, y%d",
	} {
		var rows []int
		for range 6 {
			rows, texts = append(rows, len(texts)), append(texts, fmt.Sprintf(pattern, len(texts)))
		}
		members = append(members, rows)
	}
	var names []string
	for _, d := range Describe(texts, members) {
		names = append(names, d.Name)
		require.NotContains(t, d.Keywords, "x0")
	}
	require.Equal(t, []string{"top up pending", "isn't working", "无法登录账户", ""}, names)
}

func TestWordVectorsGroupTextsByTheirWords(t *testing.T) {
	vectors := must.Get(WordVectors(t.Context(), []string{"refund my order", "order refunded", "无法登录", "登录失败", "zebra"}))
	for i, want := range [][]float32{{1, 1, 0, 0, 0}, {1, 1, 0, 0, 0}, {0, 0, 1, 1, 0}, {0, 0, 1, 1, 0}, {0, 0, 0, 0, 0}} {
		for j := range want {
			require.InDelta(t, want[j], kernels.Dot(vectors.Row(i), vectors.Row(j)), 1e-3)
		}
	}
}

func TestIDsFollowTheirTopics(t *testing.T) {
	type words = map[string]float32
	card := Description{Name: "lost card", Keywords: words{"lost": 0.8, "card": 0.9}}
	fee := Description{Name: "fee, isn't fair", Keywords: words{"fee": 1}}
	ids, known := KeepIDs([]Description{card, fee, {}, {}}, nil)
	require.Equal(t, []string{"lost_card", "fee_isnt_fair", "unnamed", "unnamed_2"}, ids)

	renamed := Description{Name: "card, stolen", Keywords: words{"lost": 0.6, "card": 0.9, "stolen": 0.3}}
	splitOff := Description{Name: "lost card", Keywords: words{"lost": 0.5, "card": 0.9, "abroad": 0.7}}
	ids, known = KeepIDs([]Description{splitOff, renamed}, known)
	require.Equal(t, []string{"lost_card_2", "lost_card"}, ids)

	ids, _ = KeepIDs([]Description{{Name: "charges", Keywords: fee.Keywords}}, known)
	require.Equal(t, []string{"fee_isnt_fair"}, ids, "a topic that comes back has its old id")
}

func BenchmarkCluster(b *testing.B) {
	for b.Loop() {
		must.Get(Cluster(b.Context(), blobs(10_000, 80, 1), 0, fitting.Cores(1)))
	}
}
