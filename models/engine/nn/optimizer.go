package nn

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

const (
	beta1          = 0.9
	beta2          = 0.999
	epsilon        = 1e-8
	embeddingRate  = 3    // times the learning rate: a row of a table is seldom updated
	shardSize      = 8192 // weights in a shard; fixed, since the gradient's norm is summed by shard
	tasksPerThread = 4    // enough for an idle thread to take some over; claiming each moves a cache line
	lookAhead      = 4    // rows of a table that are on their way from memory
)

// shard is a run of dense weights, with their gradient and its moments.
type shard struct {
	weights, grad, mean, square []float32
	rate                        float32 // its share of the learning rate
	affinity                    float64 // as in Node
}

// sparse is the optimizer's state for an embedding table. Each row has one mean square and no momentum, which takes a
// third of the memory and traffic of Adam, and only the rows of a batch are visited.
type sparse struct {
	*embedding
	square []float32
	decay  []float32 // by row: beta1 to the power of its number of updates
}

type optimizer struct {
	Schedule
	moments []float32 // of all shards
	shards  []shard
	tables  []sparse
	norms   []float32 // scratch
}

func newOptimizer(n *Network, schedule Schedule) *optimizer {
	o, size := &optimizer{Schedule: schedule}, 0
	for _, param := range n.params {
		size += 2 * len(param.value.Data)
	}
	o.moments = make([]float32, size)
	free := o.moments
	for _, param := range n.params {
		param.grad = kernels.NewMatrix(param.value.Rows, param.value.Cols)
		for from := 0; from < len(param.value.Data); from += shardSize {
			count := min(shardSize, len(param.value.Data)-from)
			affinity := float64(from) / float64(len(param.value.Data))
			if param.affinity != nil {
				affinity = param.affinity(from)
			}
			o.shards = append(o.shards, shard{
				param.value.Data[from:][:count], param.grad.Data[from:][:count], free[:count], free[count:][:count], param.rate, affinity,
			})
			free = free[2*count:]
		}
	}
	for _, e := range n.embeddings {
		table := sparse{e, make([]float32, e.table.Rows), make([]float32, e.table.Rows)}
		kernels.Affine(table.decay, 0, 1)
		o.tables = append(o.tables, table)
	}
	o.norms = make([]float32, len(o.shards))
	return o
}

// update is one step's settings.
type update struct {
	rate, scale float32
	unbias      float32 // makes up for mean squares that start at zero
	adam        kernels.AdamStep
}

// plan warms the learning rate up over the first twentieth of the steps, then lowers it in a line to zero.
func (o *optimizer) plan(p *pass, steps int) update {
	done := float64(p.step + 1)
	rate := o.LearningRate * min(done/math.Ceil(float64(steps)/20), float64(steps-p.step)/(0.95*float64(steps)), 1)
	u := update{rate: float32(rate), scale: o.clipping(p), unbias: float32(math.Sqrt(1 - math.Pow(beta2, done)))}
	u.adam = kernels.AdamStep{Scale: u.scale, Beta2: beta2, Rate: u.rate * u.unbias, Epsilon: epsilon * u.unbias}
	if o.Optimizer == "adam" {
		u.adam.Beta1 = beta1
		u.adam.Rate /= float32(1 - math.Pow(beta1, done))
	}
	return u
}

// clipping returns the factor that brings the gradient's norm within the limit.
func (o *optimizer) clipping(p *pass) float32 {
	if o.Clip == 0 {
		return 1
	}
	tasks := tasksPerThread * p.pool.size()
	p.pool.do(tasks, func(_ *worker, task int) {
		o.eachShard(task, tasks, func(i int, s *shard) { o.norms[i] = kernels.Dot(s.grad, s.grad) })
	})
	var sum float64
	for _, norm := range o.norms {
		sum += float64(norm)
	}
	for _, table := range o.tables {
		sum += float64(kernels.Dot(table.grad.Data, table.grad.Data))
	}
	return float32(min(o.Clip/math.Sqrt(sum), 1))
}

// eachShard visits the shards that belong to one of several tasks, which the threads take in equal runs.
func (o *optimizer) eachShard(task, tasks int, visit func(i int, s *shard)) {
	for i := range o.shards {
		if s := &o.shards[i]; int(s.affinity*float64(tasks)) == task {
			visit(i, s)
		}
	}
}

// step updates all weights and zeroes the dense gradients. The last thread runs prepareNext before its share.
func (o *optimizer) step(p *pass, u update, inverses []inverse, prepareNext func()) {
	tasks := tasksPerThread * p.pool.size()
	p.pool.do(tasks, func(w *worker, task int) {
		if task == tasks-tasksPerThread {
			prepareNext()
		}
		o.eachShard(task, tasks, func(_ int, s *shard) { o.updateShard(u, s) })
		for i, table := range o.tables {
			// Rows come in the order of their bags, so each goes to about the thread that looked it up.
			from, to := cut(len(inverses[i].rows), 1, task, tasks)
			o.updateRows(w, u, table, &inverses[i], from, to)
		}
	})
}

func (o *optimizer) updateShard(u update, s *shard) {
	u.rate, u.adam.Rate = u.rate*s.rate, u.adam.Rate*s.rate
	if o.Optimizer != "sgd" {
		u.adam.Apply(s.weights, s.grad, s.mean, s.square)
		return
	}
	kernels.Affine(s.mean, beta1, 1e-30) // The floor keeps idle momentum from becoming denormal.
	kernels.Axpy(u.scale, s.grad, s.mean)
	kernels.Axpy(-u.rate, s.mean, s.weights)
	clear(s.grad)
}

func (o *optimizer) updateRows(w *worker, u update, t sparse, v *inverse, from, to int) {
	rows := v.rows[from:to]
	kernels.Prefetch(&t.table, rows[:min(lookAhead, len(rows))])
	w.scratch.Resize(1, t.cols)
	gradient, rate := w.scratch.Data, embeddingRate*u.rate*u.scale
	for i, row := range rows {
		kernels.Prefetch(&t.table, rows[min(i+lookAhead, len(rows)):min(i+lookAhead+1, len(rows))])
		clear(gradient)
		bags, weights := v.bags.At(from + i)
		kernels.Gather(gradient, t.grad, bags, weights)
		t.decay[row] = max(beta1*t.decay[row], 1e-9)
		size := rate / (1 - beta1) // what momentum would add up to
		if o.Optimizer != "sgd" {
			t.square[row] = beta2*t.square[row] + (1-beta2)*u.scale*u.scale*kernels.Dot(gradient, gradient)/float32(t.cols) + 1e-30
			// A row's first steps are damped as Adam's momentum would damp them.
			size = rate * u.unbias * (1 - t.decay[row]) / (float32(math.Sqrt(float64(t.square[row]))) + epsilon)
		}
		kernels.Axpy(-size, gradient, t.table.Row(int(row)))
	}
}
