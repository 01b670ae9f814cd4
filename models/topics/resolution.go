package topics

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	smallestTopic = 3 // texts
	maxFound      = 500
	levels        = 36 // of resolution, a third of a doubling apart
	restarts      = 8  // at the chosen level
)

func resolutionAt(level int) float64 { return math.Exp2(float64(level)/3) / 32 }

// neighbourCounts returns the number of neighbours to which a text is linked, and the larger number by which a division is judged.
// They grow with the table, or a large one's links would all stay among texts of the same wording.
func neighbourCounts(rows int) (linked, judged int) {
	root := math.Sqrt(float64(rows))
	linked = int(max(min(root, 20), root/3.5))
	return linked, max(min(5*linked/2, 50), 2*linked)
}

// divide returns count groups, or the best separated division if count is 0.
func divide(ctx context.Context, vectors kernels.Matrix, count int, host fitting.Host) (partition, error) {
	rows := vectors.Rows
	if rows < 2*smallestTopic {
		return singletons(rows).merge(vectors, max(count, 1), 0), nil
	}
	k, judged := neighbourCounts(rows)
	near, err := findNeighbours(ctx, vectors, judged, host)
	if err != nil {
		return partition{}, err
	}
	g := near.link(k)
	if count > 0 {
		return g.divideInto(ctx, vectors, count, host)
	}
	scores := make([]float64, levels)
	err = fitting.Each(ctx, host.Threads(), levels, func(_, level int) error {
		p := g.communities(resolutionAt(level), rand.New(rand.NewPCG(uint64(level), 0)))
		if p.count <= min(maxFound, rows/smallestTopic) {
			scores[level] = separation(p, vectors, near)
		}
		return nil
	})
	if err != nil {
		return partition{}, err
	}
	p, err := g.bestOfRestarts(ctx, resolutionAt(peak(scores)), host)
	if err != nil {
		return p, err
	}
	return p.merge(vectors, maxFound, smallestTopic), nil
}

// separation scores a division. The silhouette alone would make a topic of each wording of a request, so it is weighed by
// how many of a text's nearest neighbours share its group, beyond chance.
func separation(p partition, vectors kernels.Matrix, near neighbours) float64 {
	var kept float64
	for row, group := range p.of {
		for _, other := range near.of(row) {
			if p.of[other] == group {
				kept++
			}
		}
	}
	kept /= float64(len(near.rows))
	for _, size := range p.sizes() {
		kept -= math.Pow(float64(size)/float64(len(p.of)), 2)
	}
	return max(p.silhouette(vectors), 0) * math.Sqrt(max(kept, 0))
}

// peak returns the level around which the scores are highest. One level's own score is too noisy.
func peak(scores []float64) int {
	const span = 3
	smoothed := make([]float64, len(scores))
	for level := range scores {
		for step := -span; step <= span; step++ {
			smoothed[level] += float64(span+1-max(step, -step)) * scores[min(max(level+step, 0), len(scores)-1)]
		}
	}
	return descending(smoothed)[0]
}

func (g graph) bestOfRestarts(ctx context.Context, resolution float64, host fitting.Host) (partition, error) {
	found, modularities := make([]partition, restarts), make([]float64, restarts)
	err := fitting.Each(ctx, host.Threads(), restarts, func(_, i int) error {
		found[i] = g.communities(resolution, rand.New(rand.NewPCG(uint64(i), 1)))
		modularities[i] = g.modularity(found[i], resolution)
		return nil
	})
	return found[descending(modularities)[0]], err
}

// divideInto raises the resolution until there are enough groups, as there are at the latest when each row is alone.
// It then merges the surplus.
func (g graph) divideInto(ctx context.Context, vectors kernels.Matrix, count int, host fitting.Host) (partition, error) {
	for level := 0; ; level++ {
		if g.communities(resolutionAt(level), rand.New(rand.NewPCG(uint64(level), 0))).count < count && ctx.Err() == nil {
			continue
		}
		p, err := g.bestOfRestarts(ctx, resolutionAt(level), host)
		if err != nil {
			return p, err
		}
		if p.count >= count {
			return p.merge(vectors, count, 0), nil
		}
	}
}
