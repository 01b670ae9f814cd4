package nn

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// LSTM reads each text forwards and, with two directions, backwards too (Hochreiter and Schmidhuber 1997).
// tokens is (U, E). The result is (T, directions*hidden): the states at each token, in the order of Batch.Texts.
func (n *Network) LSTM(name string, tokens *Node, hidden, directions int) *Node {
	return n.lstm(name, tokens, hidden, directions, false)
}

// FinalLSTM is LSTM with a result of (B, directions*hidden): the state in which each direction ends each text.
func (n *Network) FinalLSTM(name string, tokens *Node, hidden, directions int) *Node {
	return n.lstm(name, tokens, hidden, directions, true)
}

func (n *Network) lstm(name string, tokens *Node, hidden, directions int, finalOnly bool) *Node {
	openForgetGates := func(m Matrix, _ *rand.Rand) {
		for d := range directions {
			kernels.Affine(m.Data[(4*d+1)*hidden:][:hidden], 0, 1)
		}
	}
	inputs := n.dense(&dense{table: &tokenTable{group: 4 * hidden}}, name+"/input", tokens, directions*4*hidden, openForgetGates)
	r := &recurrent{hidden: hidden, finalOnly: finalOnly, directions: make([]direction, directions), zeros: make([]float32, hidden)}
	for d := range r.directions {
		r.directions[d].packed = n.weights.shared(name + "/recurrent/" + strconv.Itoa(d))
	}
	return n.apply(r, directions*hidden, inputs, n.param(name+"/recurrent", directions*hidden, 4*hidden, orthogonal(hidden)))
}

// recurrent ranks the texts by falling length, so that those still being read at a step are always the first few.
// Its matrices have a row for each step and rank; inference reuses those of the first step.
type recurrent struct {
	hidden     int
	finalOnly  bool
	directions []direction
	zeros      []float32
	spans      []span // by rank
	steps      []int  // the first row of each step, and then the number of rows
}

type span struct{ text, from, to int }

type direction struct {
	weights         kernels.Packed  // in training
	packed          *packedWeights  // in inference
	factor          *kernels.Packed // whichever of those this pass uses
	gates           Matrix          // activations, and after the backward pass their gradients
	before          Matrix          // the state that each step starts from
	memory          Matrix
	dState, dMemory Matrix // by rank
}

func (r *recurrent) rank(texts *Ragged) {
	r.spans = resized(r.spans, texts.Len())
	for i := range r.spans {
		from, to := texts.Span(i)
		r.spans[i] = span{i, from, to}
	}
	slices.SortStableFunc(r.spans, func(a, b span) int { return (b.to - b.from) - (a.to - a.from) })
	r.steps = append(r.steps[:0], 0)
	for t, active := 0, len(r.spans); t < r.length(0); t++ {
		for r.length(active-1) <= t {
			active--
		}
		r.steps = append(r.steps, r.steps[t]+active)
	}
}

func (r *recurrent) length(rank int) int { return r.spans[rank].to - r.spans[rank].from }

// active is the number of texts that have a token at step t.
func (r *recurrent) active(t int) int { return r.steps[t+1] - r.steps[t] }

// position is the place in the batch of the token that direction d reads at step t.
func (r *recurrent) position(d, t, rank int) int {
	if d == 0 {
		return r.spans[rank].from + t
	}
	return r.spans[rank].to - 1 - t
}

// token is the distinct token that direction d reads at step t.
func (r *recurrent) token(p *pass, d, t, rank int) int {
	return int(p.Texts.Values[r.position(d, t, rank)])
}

// output is the row of the result that gets the state of step t, if there is one.
func (r *recurrent) output(d, t, rank int) (row int, found bool) {
	if r.finalOnly {
		return r.spans[rank].text, t+1 == r.length(rank)
	}
	return r.position(d, t, rank), true
}

// parts is the number of tasks for each direction.
func (r *recurrent) parts(p *pass) int { return p.pool.partsEach(len(r.directions)) }

// groups cuts each direction into ranges of ranks with about as many tokens each.
func (r *recurrent) groups(p *pass, run func(w *worker, d, from, to int)) {
	parts, tokens := r.parts(p), len(p.Texts.Values)
	bound := func(part int) (rank int) {
		for seen := 0; seen*parts < part*tokens; rank++ {
			seen += r.length(rank)
		}
		return rank
	}
	p.pool.do(parts*len(r.directions), func(w *worker, task int) {
		if from, to := bound(task%parts), bound(task%parts+1); from < to {
			run(w, task/parts, from, to)
		}
	})
}

func (r *recurrent) forward(p *pass, in []Matrix, out *Matrix) {
	h, rows := r.hidden, p.Texts.Len()
	r.rank(&p.Texts)
	if r.finalOnly {
		out.Resize(rows, len(r.directions)*h)
	} else {
		out.Resize(len(p.Texts.Values), len(r.directions)*h)
	}
	if p.training {
		rows = len(p.Texts.Values)
	}
	p.pool.do(len(r.directions), func(_ *worker, d int) {
		dir := &r.directions[d]
		dir.gates.Resize(rows, 4*h)
		dir.before.Resize(rows, h)
		dir.memory.Resize(rows, h)
		if weights := in[1].RowRange(d*h, (d+1)*h).N(); p.training {
			dir.weights.Pack(weights, p.coarse())
			dir.factor = &dir.weights
		} else {
			dir.factor = dir.packed.get(weights, p.coarse())
		}
	})
	r.groups(p, func(w *worker, d, from, to int) {
		share := in[0].Cols / len(r.directions)
		r.read(p, w, d, from, to, in[0].ColRange(d*share, (d+1)*share), out.ColRange(d*h, (d+1)*h))
	})
}

// prefetchRanks is how many ranks ahead of its use a row is fetched from memory.
const prefetchRanks = 2

// first is the first row of a step in a direction's matrices.
func (r *recurrent) first(p *pass, t int) int {
	if p.training {
		return r.steps[t]
	}
	return 0
}

// read takes a range of ranks through all their steps. In inference, inputs is a token table.
func (r *recurrent) read(p *pass, w *worker, d, from, to int, inputs, states Matrix) {
	dir := &r.directions[d]
	w.scratch.Resize(1, 4*r.hidden)
	for t := range r.length(from) {
		to = min(to, r.active(t))
		first := r.first(p, t)
		gates := dir.gates.RowRange(first+from, first+to)
		if t == 0 {
			clear(gates.Data)
		} else {
			w.Mul(gates, dir.before.RowRange(first+from, first+to).N(), dir.factor, false)
		}
		r.step(p, w, d, t, from, to, &inputs, &states)
	}
}

// step finishes step t of a range of ranks, whose recurrent terms are in the gates.
func (r *recurrent) step(p *pass, w *worker, d, t, from, to int, inputs, states *Matrix) {
	dir, first, next := &r.directions[d], r.first(p, t), r.first(p, t+1)
	for rank := from; rank < to; rank++ {
		input := inputs.Row(r.token(p, d, t, rank))
		ahead := input
		if later := rank + prefetchRanks; later < to {
			ahead = inputs.Row(r.token(p, d, t, later))
		} else if later += from - to; later < to && t+1 < r.length(later) {
			ahead = inputs.Row(r.token(p, d, t+1, later))
		}
		if !p.training {
			kernels.Unpair(w.scratch.Data, input)
			input = w.scratch.Data
		}
		before := r.zeros
		if t > 0 {
			before = dir.memory.Row(r.first(p, t-1) + rank)
		}
		row, isOutput := r.output(d, t, rank)
		goesOn := t+1 < r.length(rank)
		var state []float32
		if goesOn {
			state = dir.before.Row(next + rank)
		} else {
			state = states.Row(row)
		}
		kernels.Cell(dir.gates.Row(first+rank), input, before, dir.memory.Row(first+rank), state, ahead)
		if goesOn && isOutput {
			copy(states.Row(row), state)
		}
	}
}
