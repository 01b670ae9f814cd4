package vectors

import (
	"math"
	"slices"
)

// Neighbour is a word and its cosine with another.
type Neighbour struct {
	Word       string  `json:"word"`
	Similarity float64 `json:"similarity"`
}

// Nearest returns up to n other words by falling cosine with Words[i]; of equals, the more frequent comes first.
// A zero vector has a cosine of 0 with everything.
func (t *Table) Nearest(i, n int) []Neighbour {
	query := t.Row(i)
	nearest := []Neighbour{}
	for j, word := range t.Words {
		similarity := cosine(query, t.Row(j))
		rank := len(nearest)
		for rank > 0 && nearest[rank-1].Similarity < similarity {
			rank--
		}
		if j != i && rank < n {
			nearest = slices.Insert(nearest, rank, Neighbour{word, similarity})
			nearest = nearest[:min(len(nearest), n)]
		}
	}
	return nearest
}

func cosine(x, y []float32) float64 {
	var xy, xx, yy float64
	for i := range x {
		a, b := float64(x[i]), float64(y[i])
		xy, xx, yy = xy+a*b, xx+a*a, yy+b*b
	}
	if xy == 0 {
		return 0
	}
	return xy / math.Sqrt(xx*yy)
}
