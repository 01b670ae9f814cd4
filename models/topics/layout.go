package topics

import (
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Point is a place on a map, in no unit.
type Point struct{ X, Y float64 }

// Layout places topics on a map, so that similar ones lie close. It lowers the error in each pair's distance in turn
// (Zheng, Pawar and Goodman 2019, "Graph Drawing by Stochastic Gradient Descent"), and cares most for the close pairs.
func Layout(similarities kernels.Matrix) []Point {
	const rounds = 40
	random, points := rand.New(rand.NewPCG(1, 3)), make([]Point, similarities.Rows)
	for i := range points {
		points[i] = Point{random.Float64(), random.Float64()}
	}
	for round := range rounds {
		rate := 10 * math.Pow(1e-5, float64(round)/rounds)
		for _, i := range random.Perm(len(points)) {
			for _, j := range random.Perm(len(points)) {
				a, b, wanted := &points[i], &points[j], max(1-float64(similarities.Row(i)[j]), 0.1)
				if distance := math.Hypot(a.X-b.X, a.Y-b.Y); distance > 0 {
					step := min(rate/(wanted*wanted*wanted*wanted), 1) * (distance - wanted) / (2 * distance)
					dx, dy := step*(a.X-b.X), step*(a.Y-b.Y)
					a.X, a.Y, b.X, b.Y = a.X-dx, a.Y-dy, b.X+dx, b.Y+dy
				}
			}
		}
	}
	return points
}
