package nn

import "github.com/sluiceml/sluice/models/engine/kernels"

func (r *recurrent) backward(p *pass, in []Matrix, _, dOut Matrix, dIn []Matrix) {
	h, parts := r.hidden, r.parts(p)
	p.pool.do(len(r.directions), func(_ *worker, d int) {
		dir := &r.directions[d]
		dir.weights.Pack(in[1].RowRange(d*h, (d+1)*h).T(), p.coarse())
		for _, m := range []*Matrix{&dir.dState, &dir.dMemory} {
			m.Resize(len(r.spans), h)
			clear(m.Data)
		}
	})
	newCollector := func(w *worker, d, left, right int) collector {
		return collector{
			recurrent: r, pass: p, worker: w, d: d, done: len(p.Texts.Values),
			dGates:   r.directions[d].gates.ColRange(left, right),
			dInputs:  dIn[0].ColRange(d*4*h+left, d*4*h+right),
			dWeights: dIn[1].RowRange(d*h, (d+1)*h).ColRange(left, right),
		}
	}
	// A thread with a whole direction collects each step while it is in cache. The sums are the same either way.
	r.groups(p, func(w *worker, d, from, to int) {
		c, dStates := newCollector(w, d, 0, 4*h), dOut.ColRange(d*h, (d+1)*h)
		for t := r.length(from) - 1; t >= 0; t-- {
			r.stepBack(w, d, t, from, min(to, r.active(t)), dStates)
			if parts == 1 {
				c.collect(t)
			}
		}
	})
	if parts == 1 {
		return
	}
	bands := min(parts, (4*h+panelGrain-1)/panelGrain)
	p.pool.do(bands*len(r.directions), func(w *worker, task int) {
		left, right := cut(4*h, panelGrain, task%bands, bands)
		c := newCollector(w, task/bands, left, right)
		for t := r.length(0) - 1; t >= 0; t-- {
			c.collect(t)
		}
	})
}

// stepBack differentiates a step for a range of ranks, and leaves the gradient of their gates in the gates' place.
func (r *recurrent) stepBack(w *worker, d, t, from, to int, dStates Matrix) {
	dir := &r.directions[d]
	for rank := from; rank < to; rank++ {
		row, before := r.steps[t]+rank, r.zeros
		if t > 0 {
			before = dir.memory.Row(r.steps[t-1] + rank)
		}
		if output, found := r.output(d, t, rank); found {
			kernels.Axpy(1, dStates.Row(output), dir.dState.Row(rank))
		}
		ahead := row
		if later := rank + prefetchRanks; later < to {
			ahead += prefetchRanks
		} else if later += from - to; later < to && t > 0 {
			ahead = r.steps[t-1] + later
		}
		kernels.CellBack(dir.gates.Row(row), before, dir.memory.Row(row), dir.dState.Row(rank), dir.dMemory.Row(rank), dir.gates.Row(ahead))
	}
	if t > 0 {
		w.Mul(dir.dState.RowRange(from, to), dir.gates.RowRange(r.steps[t]+from, r.steps[t]+to).N(), &dir.weights, false)
	}
}

// collector sums some columns of one direction's gate gradients into those of the distinct tokens and of the weights.
type collector struct {
	*recurrent
	pass                      *pass
	worker                    *worker
	d                         int
	done                      int // the rows from here on are in dWeights
	dGates, dInputs, dWeights Matrix
}

// collect takes step t. Steps come last first.
func (c *collector) collect(t int) {
	for rank := range c.active(t) {
		kernels.Axpy(1, c.dGates.Row(c.steps[t]+rank), c.dInputs.Row(c.token(c.pass, c.d, t, rank)))
	}
	// Step 0 starts from a state of zeros, so step 1 is the last to add to the weights.
	const blockRows = 96
	if from := c.steps[t]; t == 1 || t > 1 && c.done-from >= blockRows {
		before := c.directions[c.d].before.RowRange(from, c.done)
		c.worker.Product(c.dWeights, before.T(), c.dGates.RowRange(from, c.done).N(), c.pass.coarse(), true)
		c.done = from
	}
}
