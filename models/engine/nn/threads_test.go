package nn

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	pool := new(threadPool)
	pool.resize(2)
	defer pool.close()
	defer func() {
		if got := fitting.Recovered(recover()); got.Cause != "oops" {
			t.Errorf("got %v", got)
		}
	}()
	var begun sync.WaitGroup // so that each thread has a task
	begun.Add(2)
	pool.do(2, func(w *worker, _ int) {
		begun.Done()
		if begun.Wait(); w != &pool.caller {
			panic("oops")
		}
	})
}

func TestAPoolCoversEachIndexOnce(t *testing.T) {
	pool := new(threadPool)
	defer pool.close()
	rapid.Check(t, func(t *rapid.T) {
		pool.resize(rapid.IntRange(1, 6).Draw(t, "threads"))
		visits, grain := make([]atomic.Int32, rapid.IntRange(0, 100).Draw(t, "n")), rapid.IntRange(1, 20).Draw(t, "grain")
		pool.split(len(visits), grain, func(_ *worker, from, to int) {
			for i := from; i < to; i++ {
				visits[i].Add(int32(1 + from%grain))
			}
		})
		for i := range visits {
			if got := visits[i].Load(); got != 1 {
				t.Fatalf("index %d counts %d", i, got)
			}
		}
	})
}

func TestALargeLayerIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	const rows, inputs, units = 301, 150, 200
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(rows, cols int) Matrix {
		m := kernels.NewMatrix(rows, cols)
		Uniform(1)(m, random)
		return m
	}
	in, dOut := []Matrix{draw(rows, inputs), draw(inputs, units), draw(1, units)}, draw(rows, units)
	run := func(layer *dense, threads int) []float32 {
		p := &pass{pool: new(threadPool), precision: kernels.Fast, training: true}
		p.pool.resize(threads)
		defer p.pool.close()
		var out Matrix
		dIn := []Matrix{kernels.NewMatrix(rows, inputs), kernels.NewMatrix(inputs, units), kernels.NewMatrix(1, units)}
		layer.forward(p, in, &out)
		layer.backward(p, in, out, dOut, dIn)
		return slices.Concat(out.Data, dIn[0].Data, dIn[1].Data, dIn[2].Data)
	}
	for _, layer := range []*dense{{}, {table: new(tokenTable)}} {
		want := run(layer, 1)
		for _, threads := range []int{2, 3, 8} {
			if !slices.Equal(run(layer, threads), want) {
				t.Errorf("%d threads changed the layer's values or gradients", threads)
			}
		}
	}
}

// The pool is driven directly, since the throttle would cut the threads to what this machine has.
func TestTrainingStepsAreTheSameOnAnyNumberOfThreads(t *testing.T) {
	const texts, tokens, embedding = 40, 200, 130
	random, batch := rand.New(rand.NewPCG(1, 1)), &Batch{Lookups: make([]Bags, 1)}
	for text := range texts {
		for range 1 + random.IntN(12) {
			batch.Texts.Values = append(batch.Texts.Values, random.Int32N(tokens))
		}
		batch.Texts.End()
		batch.Labels.Append(int32(text % testClasses))
	}
	for range tokens {
		batch.Lookups[0].Add(random.Int32N(tokens), 1)
		batch.Lookups[0].End()
	}
	inverses := make([]inverse, 1)
	inverses[0].invert(&batch.Lookups[0], tokens)
	train := func(threads int) map[string]Matrix {
		n := New(NewWeights(1))
		x := n.Embed("tokens", tokens, embedding, Uniform(1))
		softmaxHead(n, n.Add(n.MaxConvolution("conv", x, []int{1, 3}, 100), n.MaxPool(n.LSTM("lstm", x, 50, 2), true)))
		p := &pass{Batch: batch, pool: new(threadPool), precision: kernels.Fast, training: true}
		p.pool.resize(threads)
		defer p.pool.close()
		o := newOptimizer(n, Schedule{Optimizer: "adam", LearningRate: 0.01, Clip: 0.1})
		h := harness{t, n, p, must.Get(compile(n, p))}
		for p.step = range 3 {
			n.embeddings[0].lookUp(p, &p.Lookups[0])
			h.loss()
			o.step(p, o.plan(p, 3), inverses, func() {})
		}
		return n.weights.named
	}
	want := train(1)
	for _, threads := range []int{2, 3, 8} {
		if !reflect.DeepEqual(train(threads), want) {
			t.Errorf("%d threads changed the weights", threads)
		}
	}
}

func TestTheThrottleFollowsTheFreeCores(t *testing.T) {
	const available, windows = 8, 1000
	var limiter throttle
	for _, free := range []int{8, 1, 4, 2, 8} {
		suited := 0
		for range windows {
			threads, saved := limiter.threads(available), time.Duration(0)
			if threads <= free {
				saved = time.Duration(threads-1) * throttleWindow / 2
			}
			if limiter.record(threads, throttleWindow, saved); threads == free {
				suited++
			}
		}
		if suited < windows*9/10 {
			t.Errorf("with %d free cores, only %d windows of %d used as many threads", free, suited, windows)
		}
	}
}
