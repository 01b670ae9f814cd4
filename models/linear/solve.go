package linear

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// width is the number of classes that are fitted together.
const width = 16

// lanes holds one number for each class of a group.
type lanes [width]float32

// problem is one group of classes on one chunk.
type problem struct {
	*chunk
	loss       Loss
	firstClass int
	classes    int     // up to width
	cost       float32 // of an error on a row that lacks the class
	ownCost    lanes   // of an error on a row that has it
	passes     int
	random     *rand.Rand
}

// solver is one goroutine's scratch space.
type solver struct {
	problem
	weights      kernels.Matrix // (features, width)
	earlier      []float32      // the sum of the weights after some earlier passes
	averaged     float32        // how many those are
	scores, step lanes
	duals        []lanes // per row
	shrunk       []bool  // per row: whether it was far from every margin when last seen, and so is skipped (shrinking)
	runs         []int   // the first row of each run
	moved, total float32 // the squared norms of the current pass's steps and duals
}

const (
	runRows        = 8 // visited in their order, since memory delivers those faster than rows at random
	visitAllPeriod = 3 // one pass in so many also visits the skipped rows
	tolerance      = 0.02
	nearMargin     = 1.1
	sureLogit      = 8 // beyond it the logistic loss counts as flat
)

// solve moves the weights to minimize the loss plus half their squared distance from where they start.
func (s *solver) solve(ctx context.Context, p problem) error {
	s.problem = p
	s.duals, s.shrunk = append(s.duals[:0], make([]lanes, len(p.rows))...), append(s.shrunk[:0], make([]bool, len(p.rows))...)
	s.runs = s.runs[:0]
	for first := 0; first < len(p.rows); first += runRows {
		s.runs = append(s.runs, first)
	}
	s.earlier = s.earlier[:0]
	for pass := range p.passes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if pass > p.passes/2 {
			s.addToAverage()
		}
		visitAll := pass%visitAllPeriod == 0
		s.moved, s.total = 0, 0
		for _, first := range s.runs {
			for i := first; i < min(first+runRows, len(p.rows)); i++ {
				if visitAll || !s.shrunk[i] {
					s.shrunk[i] = !s.update(&p.rows[i], &s.duals[i])
				}
			}
		}
		if visitAll && s.moved < tolerance*tolerance*s.total {
			break
		}
		// The first pass needs no shuffle: examples come shuffled.
		s.random.Shuffle(len(s.runs), func(i, j int) { s.runs[i], s.runs[j] = s.runs[j], s.runs[i] })
	}
	if len(s.earlier) > 0 {
		kernels.Axpy(1, s.earlier, s.weights.Data)
		kernels.Affine(s.weights.Data, 1/(s.averaged+1), 0)
	}
	return nil
}

// addToAverage adds the weights to those that the result is the mean of. Short of convergence, the last few steps can leave
// one class's common features so high that it takes a twentieth of all rows.
func (s *solver) addToAverage() {
	if len(s.earlier) == 0 {
		s.earlier, s.averaged = append(s.earlier, s.weights.Data...), 1
		return
	}
	kernels.Axpy(1, s.weights.Data, s.earlier)
	s.averaged++
}

// update takes one step for a row in every class of the group, and reports whether it is near or inside any margin.
func (s *solver) update(row *encodedRow, duals *lanes) (near bool) {
	own, changed := s.ownLanes(row), false
	s.scores, s.step = lanes{}, lanes{}
	kernels.Gather(s.scores[:], s.weights, row.indices, row.values)
	for lane, score := range s.scores[:s.classes] {
		sign, cost, dual := float32(-1), s.cost*row.weight, duals[lane]
		if own>>lane&1 != 0 {
			sign, cost = 1, s.ownCost[lane]*row.weight
		}
		margin := sign * score
		var next float32
		switch {
		case s.loss == Logistic:
			if dual == 0 && margin > sureLogit {
				continue
			}
			next = logisticDual(dual, margin, cost, row.square)
		case dual == 0 && margin >= 1:
			near = near || margin < nearMargin
			continue
		default:
			next = max(0, dual+(2*cost*(1-margin)-dual)/(2*cost*row.square+1))
		}
		duals[lane], s.step[lane] = next, sign*(next-dual)
		s.moved, s.total = s.moved+(next-dual)*(next-dual), s.total+next*next
		near, changed = true, changed || next != dual
	}
	if changed {
		kernels.Scatter(s.step[:], s.weights, row.indices, row.values)
	}
	return near
}

// ownLanes returns a bit for each class of the group that the row has.
func (s *solver) ownLanes(row *encodedRow) (own uint16) {
	for _, label := range row.labels {
		if lane := int(label) - s.firstClass; lane >= 0 && lane < width {
			own |= 1 << lane
		}
	}
	return own
}

// logisticDual takes one Newton step towards dual = cost / (1 + exp(margin)), with the largest curvature on the way.
func logisticDual(dual, margin, cost, square float32) float32 {
	wrong := float32(0)
	if margin <= sureLogit {
		wrong = float32(1 / (1 + math.Exp(float64(margin))))
	}
	steepest := min(max(0.5, min(wrong, dual/cost)), max(wrong, dual/cost))
	return dual + (cost*wrong-dual)/(1+cost*square*steepest*(1-steepest))
}
