package nn

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Init gives a matrix of zeros its first values.
type Init func(m Matrix, r *rand.Rand)

// Weights is a set of named matrices. The first network built on it fills it; after that it can be shared.
type Weights struct {
	named  map[string]Matrix
	packed map[string]*packedWeights
	create func(name string, rows, cols int, init Init) Matrix
	err    error
}

// NewWeights returns a set whose matrices start at random.
func NewWeights(seed uint64) *Weights {
	return newWeights(func(name string, rows, cols int, init Init) Matrix {
		m, hash := kernels.NewMatrix(rows, cols), fnv.New64a()
		_, _ = hash.Write([]byte(name)) // A hash never fails.
		init(m, rand.New(rand.NewPCG(seed, hash.Sum64())))
		return m
	})
}

func newWeights(create func(name string, rows, cols int, init Init) Matrix) *Weights {
	return &Weights{named: map[string]Matrix{}, packed: map[string]*packedWeights{}, create: create}
}

// WeightsFrom is NewWeights, but a matrix that b has under the same name and shape starts as a copy of that.
func WeightsFrom(b *bundle.Bundle, seed uint64) *Weights {
	w := NewWeights(seed)
	random := w.create
	w.create = func(name string, rows, cols int, init Init) Matrix {
		if values, err := bundle.Tensor[float32](b, name, rows, cols); err == nil {
			init = func(m Matrix, _ *rand.Rand) { copy(m.Data, values) }
		}
		return random(name, rows, cols, init)
	}
	return w
}

// StoredWeights returns the set that Save put in b. Build a network on it, then call Err.
func StoredWeights(b *bundle.Bundle) *Weights {
	w := newWeights(nil)
	w.create = func(name string, rows, cols int, _ Init) Matrix {
		values, err := bundle.Tensor[float32](b, name, rows, cols)
		if err != nil {
			w.err = err
			return Matrix{}
		}
		return kernels.Dense(values, rows, cols)
	}
	return w
}

// Err reports a stored matrix that is missing or has the wrong shape.
func (w *Weights) Err() error { return w.err }

func (w *Weights) get(name string, rows, cols int, init Init) Matrix {
	if _, found := w.named[name]; !found {
		w.named[name] = w.create(name, rows, cols, init)
	}
	return w.named[name]
}

// packedWeights is a matrix as inference multiplies by it. Every network on the set shares it.
type packedWeights struct {
	once   sync.Once
	packed kernels.Packed
}

// shared returns the place for the packed form of a layer's weights. Call it while building a network.
func (w *Weights) shared(name string) *packedWeights {
	if w.packed[name] == nil {
		w.packed[name] = new(packedWeights)
	}
	return w.packed[name]
}

// get packs the weights on its first call, after which they must not change.
func (p *packedWeights) get(weights kernels.Operand, precision kernels.Precision) *kernels.Packed {
	p.once.Do(func() { p.packed.Pack(weights, precision) })
	return &p.packed
}

// Named returns the set's own map of matrices.
func (w *Weights) Named() map[string]Matrix { return w.named }

// Save stores every matrix under its name.
func (w *Weights) Save(b *bundle.Bundle) {
	for name, m := range w.named {
		bundle.PutTensor(b, name, m.Data, m.Rows, m.Cols)
	}
}

// Constant fills a matrix with one value.
func Constant(value float32) Init {
	return func(m Matrix, _ *rand.Rand) { kernels.Affine(m.Data, 0, value) }
}

// Uniform fills a matrix with values of mean 0 and the given standardized deviation.
func Uniform(deviation float64) Init {
	return func(m Matrix, r *rand.Rand) {
		width := float32(deviation * math.Sqrt(12))
		for i := range m.Data {
			m.Data[i] = width * (r.Float32() - 0.5)
		}
	}
}

// Rates starts the bias of each tag at its share of the rows. Otherwise the first epochs go on learning that most are absent.
func Rates(counts []int, rows int) Init {
	return func(bias Matrix, _ *rand.Rand) {
		for tag, count := range counts {
			bias.Data[tag] = float32(math.Log((float64(count) + 0.5) / (float64(max(rows-count, 0)) + 0.5)))
		}
	}
}

// fanIn keeps the scale of a layer's outputs independent of its number of inputs.
func fanIn(inputs int) Init { return Uniform(1 / math.Sqrt(3*float64(inputs))) }

// orthogonal gives each band of that many rows orthonormal rows, from the SVD of a random matrix (Saxe et al. 2014).
func orthogonal(band int) Init {
	return func(m Matrix, r *rand.Rand) {
		for top := 0; top < m.Rows; top += band {
			random := mat.NewDense(m.Cols, band, nil)
			random.Apply(func(int, int, float64) float64 { return r.NormFloat64() }, random)
			var svd mat.SVD
			if !svd.Factorize(random, mat.SVDThinU) {
				panic("nn: the SVD of a random matrix did not converge")
			}
			svd.UTo(random)
			for i := range band {
				for j := range m.Cols {
					m.Row(top + i)[j] = float32(random.At(j, i))
				}
			}
		}
	}
}
