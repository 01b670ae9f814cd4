package nn

import (
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/kernels"
)

// LSTM reads each text forwards and, with two directions, backwards too (Hochreiter and Schmidhuber 1997).
// tokens is (U, E). The result is (T, directions*hidden): the states at each token, in the order of Batch.Texts.
func (n *Network) LSTM(name string, tokens *Node, hidden, directions int) *Node {
	openForgetGates := func(m Matrix, _ *rand.Rand) {
		for d := range directions {
			kernels.Affine(m.Data[(4*d+1)*hidden:][:hidden], 0, 1)
		}
	}
	inputs := n.dense(&dense{projection{perToken: true}}, name+"/input", tokens, directions*4*hidden, openForgetGates)
	r := &recurrent{hidden: hidden, directions: make([]direction, directions), zeros: make([]float32, hidden)}
	return n.apply(r, directions*hidden, inputs, n.param(name+"/recurrent", directions*hidden, 4*hidden, orthogonal(hidden)))
}

// recurrent ranks the texts by falling length, so that those still being read at a step are always the first few.
// Its matrices have a row for each step and rank; inference reuses those of the first step.
type recurrent struct {
	hidden     int
	directions []direction
	zeros      []float32
	spans      []span // by rank
	steps      []int  // the first row of each step, and then the number of rows
	packed     bool   // inference has packed the weights
}

type span struct{ from, to int }

type direction struct {
	weights         kernels.Packed
	gates           Matrix // activations, and after the backward pass their gradients
	before          Matrix // the state that each step starts from
	memory          Matrix
	dState, dMemory Matrix // by rank
}

func (r *recurrent) rank(texts *Ragged) {
	r.spans = resized(r.spans, texts.Len())
	for i := range r.spans {
		r.spans[i].from, r.spans[i].to = texts.Span(i)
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

// groups cuts each direction into ranges of ranks with about as many tokens each, one for each thread.
func (r *recurrent) groups(p *pass, run func(w *worker, d, from, to int)) {
	parts, tokens := max(p.team.threads()/len(r.directions), 1), len(p.Texts.Values)
	bound := func(part int) (rank int) {
		for seen := 0; seen*parts < part*tokens; rank++ {
			seen += r.length(rank)
		}
		return rank
	}
	p.team.do(parts*len(r.directions), func(w *worker, task int) {
		if from, to := bound(task%parts), bound(task%parts+1); from < to {
			run(w, task/parts, from, to)
		}
	})
}

func (r *recurrent) forward(p *pass, in []Matrix, out *Matrix) {
	h, rows := r.hidden, p.Texts.Len()
	r.rank(&p.Texts)
	out.Resize(len(p.Texts.Values), len(r.directions)*h)
	if p.training {
		rows = out.Rows
	}
	p.team.do(len(r.directions), func(_ *worker, d int) {
		dir := &r.directions[d]
		dir.gates.Resize(rows, 4*h)
		dir.before.Resize(rows, h)
		dir.memory.Resize(rows, h)
		if p.training || !r.packed {
			dir.weights.Pack(in[1].RowRange(d*h, (d+1)*h).N(), p.precision)
		}
	})
	r.packed = !p.training
	r.groups(p, func(w *worker, d, from, to int) {
		r.read(p, w, d, from, to, in[0].ColRange(d*4*h, (d+1)*4*h), out.ColRange(d*h, (d+1)*h))
	})
}

func (r *recurrent) read(p *pass, w *worker, d, from, to int, inputs, states Matrix) {
	dir := &r.directions[d]
	first := func(t int) int {
		if p.training {
			return r.steps[t]
		}
		return 0
	}
	for t := range r.length(from) {
		to = min(to, r.active(t))
		gates := dir.gates.RowRange(first(t)+from, first(t)+to)
		if t == 0 {
			clear(gates.Data)
		} else {
			w.Mul(gates, dir.before.RowRange(first(t)+from, first(t)+to).N(), &dir.weights, false)
		}
		for rank := from; rank < to; rank++ {
			position, before := r.position(d, t, rank), r.zeros
			if t > 0 {
				before = dir.memory.Row(first(t-1) + rank)
			}
			state := states.Row(position)
			kernels.Cell(gates.Row(rank-from), inputs.Row(int(p.Texts.Values[position])), before, dir.memory.Row(first(t)+rank), state)
			if t+1 < r.length(rank) {
				copy(dir.before.Row(first(t+1)+rank), state)
			}
		}
	}
}

func (r *recurrent) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	h := r.hidden
	p.team.do(len(r.directions), func(_ *worker, d int) {
		dir := &r.directions[d]
		dir.weights.Pack(in[1].RowRange(d*h, (d+1)*h).T(), p.precision)
		for _, m := range []*Matrix{&dir.dState, &dir.dMemory} {
			m.Resize(len(r.spans), h)
			clear(m.Data)
		}
	})
	r.groups(p, func(w *worker, d, from, to int) { r.unread(w, d, from, to, dOut.ColRange(d*h, (d+1)*h)) })

	parts := min(max(p.team.threads()/len(r.directions), 1), (4*h+panelGrain-1)/panelGrain)
	p.team.do(parts*len(r.directions), func(w *worker, task int) {
		d := task / parts
		left, right := cut(4*h, panelGrain, task%parts, parts)
		dInputs, dWeights := dIn[0].ColRange(d*4*h+left, d*4*h+right), dIn[1].RowRange(d*h, (d+1)*h).ColRange(left, right)
		r.collect(p, w, d, r.directions[d].gates.ColRange(left, right), dInputs, dWeights)
	})
}

// unread goes back through the steps, and leaves the gradient of each step's gates in their place.
func (r *recurrent) unread(w *worker, d, from, last int, dStates Matrix) {
	dir := &r.directions[d]
	for t := r.length(from) - 1; t >= 0; t-- {
		to := min(last, r.active(t))
		for rank := from; rank < to; rank++ {
			row, before := r.steps[t]+rank, r.zeros
			if t > 0 {
				before = dir.memory.Row(r.steps[t-1] + rank)
			}
			kernels.Axpy(1, dStates.Row(r.position(d, t, rank)), dir.dState.Row(rank))
			kernels.CellBack(dir.gates.Row(row), before, dir.memory.Row(row), dir.dState.Row(rank), dir.dMemory.Row(rank))
		}
		if t > 0 {
			w.Mul(dir.dState.RowRange(from, to), dir.gates.RowRange(r.steps[t]+from, r.steps[t]+to).N(), &dir.weights, false)
		}
	}
}

// collect sums some columns of the gates' gradients into those of the distinct tokens and of the weights.
// It takes a few steps at a time, so that both sums find them in cache.
func (r *recurrent) collect(p *pass, w *worker, d int, dGates, dInputs, dWeights Matrix) {
	const blockRows = 192
	done := r.steps[1] // The first step starts from a state of zeros.
	for t := range r.length(0) {
		for rank := range r.active(t) {
			kernels.Axpy(1, dGates.Row(r.steps[t]+rank), dInputs.Row(int(p.Texts.Values[r.position(d, t, rank)])))
		}
		if end := r.steps[t+1]; end-done >= blockRows || end == dGates.Rows && end > done {
			w.Product(dWeights, r.directions[d].before.RowRange(done, end).T(), dGates.RowRange(done, end).N(), p.precision, true)
			done = end
		}
	}
}
