package mixed

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// findCovariances computes the covariances of the random effects: the diagonal blocks of the inverse of the system, cut off after the
// dense unknowns that have been swept.
func (s *system) findCovariances(swept int) {
	var work []float64
	for i := range s.clusters {
		c := &s.clusters[i]
		work = resize(work, c.size*c.width()+len(c.neighbours))
		s.clusterCovariances(c, swept, work)
	}
	for g, covariances := range s.covariances {
		if s.home[g] != nil {
			continue
		}
		width := s.parts[g].width()
		for level, place := range s.place[g] {
			corner := s.matrix()[(int(place)-s.sparse)*(s.dense+1):]
			for i := range width {
				for j := range width {
					covariances[(level*width+i)*width+j] = -corner[min(i, j)*s.dense+max(i, j)]
				}
			}
		}
	}
}

// clusterCovariances computes one cluster's block of the inverse as R⁻¹R⁻ᵀ + V·C·Vᵀ, where V = R⁻¹W and C is the dense inverse.
func (s *system) clusterCovariances(c *cluster, swept int, work []float64) {
	panel, width := s.panel(c), c.width()
	count, _ := slices.BinarySearch(c.neighbours, int32(swept))
	neighbours, half := c.neighbours[:count], work[c.size*width:][:count]
	solved := func(r int) []float64 { return work[r*width:][:width] } // a row of [R⁻¹ V]
	for r := c.size - 1; r >= 0; r-- {
		row := solved(r)
		clear(row[:c.size])
		row[r] = 1
		copy(row[c.size:], panel[r*width+c.size:])
		for j := r + 1; j < c.size; j++ {
			floats.AddScaled(row, -panel[r*width+j], solved(j))
		}
		floats.Scale(1/panel[r*width+r], row)
	}
	for _, m := range c.members {
		k, first := s.parts[m.part].width(), int(s.place[m.part][m.level])-c.first
		spread := s.covariances[m.part][int(m.level)*k*k:][:k*k]
		clear(spread)
		for i := range k {
			// Only C's upper triangle is stored, so sum each product with it both ways round.
			v := solved(first + i)[c.size:]
			for a, at := range neighbours {
				row := s.matrix()[int(at)*s.dense:]
				half[a] = row[at]*v[a]/2 + dotGathered(v[a+1:], row, neighbours[a+1:])
			}
			for j := range k {
				other := solved(first + j)
				share := floats.Dot(solved(first + i)[:c.size], other[:c.size])/2 - floats.Dot(half, other[c.size:][:count])
				spread[i*k+j] += share
				spread[j*k+i] += share
			}
		}
	}
}
