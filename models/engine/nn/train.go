package nn

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// textsPerThread is the least part of a batch that is worth moving to another core.
const textsPerThread = 4

// Schedule says how to train.
type Schedule struct {
	Seed         uint64
	Epochs       int
	Optimizer    string // "adam", "rmsprop" or "sgd" (with momentum)
	LearningRate float64
	Clip         float64 // largest norm of a gradient; 0 for no limit
	Adversarial  float64 // size of the perturbation of the first embedding, relative to it; 0 for none
}

// Source is a training set.
type Source interface {
	// Rows is the number of texts in an epoch.
	Rows() int
	// Steps is the number of batches in an epoch.
	Steps() int
	// Fill overwrites batch with one that is not empty, and depends only on the epoch and the step within it.
	// The batch has a lookup for each Embed.
	Fill(batch *Batch, epoch, step int) error
}

// prepared is a batch that is ready for a step.
type prepared struct {
	Batch
	inverses []inverse
}

type trainer struct {
	*optimizer
	network       *Network
	source        Source
	tape          *tape
	pass          pass
	current, next *prepared
	progress      progress
	throttle      throttle
}

// Train fits the weights of a network whose result is a loss. To resume from the host's checkpoint, the weights must
// start as they did at first. It returns fitting.ErrDiverged if the loss or a weight stops being finite.
func Train(ctx context.Context, network *Network, source Source, schedule Schedule, host fitting.Host) (err error) {
	t := &trainer{optimizer: newOptimizer(network, schedule), network: network, source: source}
	t.pass = pass{pool: new(threadPool), precision: kernels.Fast, training: true}
	defer t.pass.pool.close()
	if t.tape, err = compile(network, &t.pass); err != nil {
		return err
	}
	if state := host.Restore(); state != nil {
		if err := t.restore(state); err != nil {
			return err
		}
	}
	t.current, t.next = t.newPrepared(), t.newPrepared()
	if err := t.prepare(t.progress.Step); err != nil {
		return err
	}
	for t.progress.Step < t.steps() {
		if err := ctx.Err(); err != nil {
			return err
		}
		start, pool := time.Now(), t.pass.pool
		available := min(host.Threads(), runtime.GOMAXPROCS(0), max(t.next.Texts.Len()/textsPerThread, 2))
		pool.resize(t.throttle.threads(available))
		pool.saved = 0
		if err := t.advance(); err != nil {
			return err
		}
		t.throttle.record(pool.size(), time.Since(start), pool.saved)
		host.Report(t.status())
		if host.CheckpointDue() {
			if err := t.checkpoint(host); err != nil {
				return err
			}
		}
	}
	return t.checkFinite()
}

func (t *trainer) steps() int { return t.Epochs * t.source.Steps() }

func (t *trainer) newPrepared() *prepared {
	return &prepared{Batch{Lookups: make([]Bags, len(t.tables))}, make([]inverse, len(t.tables))}
}

// prepare makes the batch of a step the next one.
func (t *trainer) prepare(step int) error {
	if step >= t.steps() {
		return nil
	}
	if err := t.source.Fill(&t.next.Batch, step/t.source.Steps(), step%t.source.Steps()); err != nil {
		return err
	}
	for i, table := range t.tables {
		t.next.inverses[i].invert(&t.next.Lookups[i], table.table.Rows)
	}
	return nil
}

// advance takes one step.
func (t *trainer) advance() error {
	t.current, t.next = t.next, t.current
	p := &t.pass
	p.Batch, p.step = &t.current.Batch, t.progress.Step
	for i, e := range t.network.embeddings {
		e.lookUp(p, &p.Lookups[i])
	}
	seeds := rand.NewPCG(t.Seed, uint64(p.step))
	p.seed, p.perturbed = seeds.Uint64(), false
	if err := t.tape.run(); err != nil {
		return err
	}
	loss := float64(t.network.result().value.Data[0])
	if !finite(loss) {
		return fitting.ErrDiverged
	}
	if t.Adversarial > 0 {
		t.network.embeddings[0].perturb(t.Adversarial)
		p.seed, p.perturbed = seeds.Uint64(), true
		if err := t.tape.run(); err != nil {
			return err
		}
	}
	var err error
	t.step(p, t.plan(p, t.steps()), t.current.inverses, func() { err = t.prepare(p.step + 1) })
	t.progress.Step++
	t.progress.Rows += int64(p.Texts.Len())
	t.progress.Loss += (loss - t.progress.Loss) / float64(min(t.progress.Step, 20))
	return err
}

func (t *trainer) status() fitting.Status {
	return fitting.Status{
		Done: t.progress.Rows, Total: int64(t.Epochs) * int64(t.source.Rows()), Unit: "rows",
		Epoch: (t.progress.Step-1)/t.source.Steps() + 1, Epochs: t.Epochs, Loss: t.progress.Loss,
	}
}

// checkFinite finds what the loss can miss: the last update, and NaN that a maximum or a ReLU has hidden.
func (t *trainer) checkFinite() error {
	for _, m := range t.network.weights.named {
		if !finite(float64(kernels.Dot(m.Data, m.Data))) {
			return fitting.ErrDiverged
		}
	}
	return nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
