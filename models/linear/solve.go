package linear

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/kernels"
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
	rounds     int
	random     *rand.Rand
}

// solver is one goroutine's scratch space.
type solver struct {
	problem
	weights      kernels.Matrix // (features, width)
	scores, step lanes
	duals        []lanes // per row
	all, active  []int32
}

const (
	activePasses = 2 // after each pass over all rows, over those near or inside a margin
	tolerance    = 0.02
	nearMargin   = 1.1
	sureLogit    = 8 // beyond it the logistic loss counts as flat
)

// solve moves the weights to minimize the loss plus half their squared distance from where they start.
func (s *solver) solve(ctx context.Context, p problem) error {
	s.problem = p
	s.duals = append(s.duals[:0], make([]lanes, len(p.rows))...)
	s.all = s.all[:0]
	for i := range p.rows {
		s.all = append(s.all, int32(i))
	}
	for range p.rounds {
		if err := ctx.Err(); err != nil {
			return err
		}
		change := s.pass(s.all)
		for range activePasses {
			s.pass(s.active)
		}
		if change < tolerance {
			break
		}
	}
	return nil
}

// pass updates rows in random order, keeps those that still matter as active, and returns the duals' relative change.
func (s *solver) pass(rows []int32) float32 {
	s.random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	s.active = s.active[:0]
	var moved, total float32
	for _, i := range rows {
		row, duals, scores, step := &s.rows[i], &s.duals[i], &s.scores, &s.step
		own := s.ownLanes(row)
		*scores, *step = lanes{}, lanes{}
		kernels.Gather(scores[:], s.weights, row.indices, row.values)
		near, changed := false, false
		for lane, score := range scores[:s.classes] {
			sign, cost, dual := float32(-1), s.cost, duals[lane]
			if own>>lane&1 != 0 {
				sign, cost = 1, s.ownCost[lane]
			}
			margin := sign * score
			var next float32
			switch {
			case s.loss == Logistic:
				if dual == 0 && margin > sureLogit {
					continue
				}
				next = logisticDual(dual, margin, cost, row.square)
			case dual == 0 && margin > nearMargin:
				continue
			default:
				next = max(0, dual+(2*cost*(1-margin)-dual)/(2*cost*row.square+1))
			}
			duals[lane], step[lane] = next, sign*(next-dual)
			moved, total = moved+step[lane]*step[lane], total+next*next
			near, changed = true, changed || next != dual
		}
		if changed {
			kernels.Scatter(step[:], s.weights, row.indices, row.values)
		}
		if near {
			s.active = append(s.active, i)
		}
	}
	return float32(math.Sqrt(float64(moved / (total + 1e-12))))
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
