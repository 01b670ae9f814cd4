// Package topics groups texts by subject, without being told how many subjects there are.
//
// Each text is linked to its nearest neighbours by the cosine of their centred vectors. The Louvain method (Blondel et al.
// 2008) divides that graph at a series of resolutions (Reichardt and Bornholdt 2006), and the best separated division wins:
// see separation. Unlike density methods, it gives nearly every text a topic.
package topics

import (
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// None is the topic of a text that fits none.
const None = -1

// Most is the largest number of topics.
const Most = 1000

// minRelativeSimilarity is how similar a text must be to its topic's centre, as a share of the median text's similarity.
const minRelativeSimilarity = 0.25

// Space places a text's vector among the topics.
type Space struct {
	Mean    []float32      // of the vectors that were clustered
	Centres kernels.Matrix // (topics, width), of unit length
	Least   float32        // the similarity to a centre below which a text fits no topic
}

// Clustering is the topics of some texts, numbered from the largest.
type Clustering struct {
	Space
	Topic      []int32   // of each text, or None
	Similarity []float32 // of each text to its topic's centre
	// Silhouette is near 1 if the topics lie far apart, and near 0 if they run into each other (Rousseeuw 1987).
	Silhouette float64
}

// Cluster divides vectors, a row for each distinct text, into so many topics, or into as many as they show if that is 0.
// There are never more topics than rows. It centres the vectors in place. The number of threads does not change the result.
func Cluster(ctx context.Context, vectors kernels.Matrix, count int, host fitting.Host) (Clustering, error) {
	c := Clustering{Space: Space{Mean: make([]float32, vectors.Cols)}}
	for i := range vectors.Rows {
		kernels.Axpy(1/float32(vectors.Rows), vectors.Row(i), c.Mean)
	}
	for i := range vectors.Rows {
		c.centre(vectors.Row(i))
	}
	p, err := divide(ctx, vectors, min(count, vectors.Rows), host)
	if err != nil {
		return c, err
	}
	p = p.bySize()
	c.Centres, c.Silhouette = p.sums(vectors), p.silhouette(vectors)
	for topic := range p.count {
		normalize(c.Centres.Row(topic))
	}
	c.Topic, c.Similarity = p.of, make([]float32, vectors.Rows)
	best := make([]float32, p.count)
	for i, topic := range p.of {
		c.Similarity[i] = kernels.Dot(vectors.Row(i), c.Centres.Row(int(topic)))
		best[topic] = max(best[topic], c.Similarity[i])
	}
	if p.count == 1 { // The centre of everything is the origin, to which nothing is similar.
		c.Least = -2
		return c, nil
	}
	c.Least = min(minRelativeSimilarity*slices.Sorted(slices.Values(c.Similarity))[vectors.Rows/2], slices.Min(best))
	for i, similarity := range c.Similarity {
		if similarity < c.Least && similarity < best[c.Topic[i]] {
			c.Topic[i], c.Similarity[i] = c.nearest(vectors.Row(i))
		}
	}
	return c, nil
}

func (s Space) centre(vector []float32) {
	kernels.Axpy(-1, s.Mean, vector)
	normalize(vector)
}

// Place returns the topic of a text that was not clustered, or None. It changes the vector.
func (s Space) Place(vector []float32) int32 {
	s.centre(vector)
	topic, _ := s.nearest(vector)
	return topic
}

func (s Space) nearest(vector []float32) (found int32, best float32) {
	found, best = None, s.Least
	for topic := range s.Centres.Rows {
		if similarity := kernels.Dot(vector, s.Centres.Row(topic)); similarity > best {
			found, best = int32(topic), similarity
		}
	}
	return found, best
}

// Similarities returns the cosine of each pair of topics' centres.
func (s Space) Similarities() kernels.Matrix {
	pairs := kernels.NewMatrix(s.Centres.Rows, s.Centres.Rows)
	new(kernels.Multiplier).Product(pairs, s.Centres.N(), s.Centres.T(), kernels.Full, false)
	return pairs
}

// Members returns each topic's texts, the most typical first.
func (c Clustering) Members() [][]int {
	members := make([][]int, c.Centres.Rows)
	for _, i := range descending(c.Similarity) {
		if topic := c.Topic[i]; topic != None {
			members[topic] = append(members[topic], i)
		}
	}
	return members
}

// normalize scales a vector to unit length, or to zero if only rounding errors are left of it.
func normalize(vector []float32) {
	if squared := kernels.Dot(vector, vector); squared > 1e-10 {
		kernels.Affine(vector, float32(1/math.Sqrt(float64(squared))), 0)
	} else {
		clear(vector)
	}
}
