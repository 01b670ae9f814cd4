package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func random(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64())
	}
	return x
}

// using runs f on the given version of the kernels.
func using(v version, f func()) {
	defer func(before version) { active = before }(active)
	active = v
	f()
}

func requireClose(t *rapid.T, got, want []float32, tolerance float64) {
	for i := range want {
		if gap := math.Abs(float64(got[i] - want[i])); !(gap <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("value %d is %g, want %g", i, got[i], want[i])
		}
	}
}

// calls run each kernel on n values of the rows of m, which are much longer. A write out of range shows in m too.
var calls = map[string]func(m Matrix, n int){
	"dot":              func(m Matrix, n int) { m.Data[0] = Dot(m.Row(1)[:n], m.Row(2)) },
	"axpy":             func(m Matrix, n int) { Axpy(0.3, m.Row(0)[:n], m.Row(1)) },
	"affine":           func(m Matrix, n int) { Affine(m.Row(0)[:n], 0.3, -2) },
	"mulAdd":           func(m Matrix, n int) { MulAdd(m.Row(0)[:n], m.Row(1), m.Row(2), m.Row(0)) },
	"exp":              func(m Matrix, n int) { affineGo(m.Row(0), 30, 0); Exp(m.Row(0)[:n]) },
	"addWherePositive": func(m Matrix, n int) { AddWherePositive(m.Row(0)[:n], m.Row(1), m.Row(2)) },
	"addDropped":       func(m Matrix, n int) { AddDropped(m.Row(0)[:n], m.Row(1), math.MaxUint32-9, 0.3) },
	"cell":             func(m Matrix, n int) { Cell(m.Row(0), m.Row(1), m.Row(2), m.Row(2), m.Row(3)[:n], m.Row(4)) },
	"cellBack":         func(m Matrix, n int) { CellBack(m.Row(0), m.Row(1), m.Row(2), m.Row(3)[:n], m.Row(4), nil) },
	"standardize":      func(m Matrix, n int) { m.Row(2)[0] = Standardize(m.Row(0)[:n], m.Row(1), 1e-3) },
	"gelu":             func(m Matrix, n int) { affineGo(m.Row(1), 3, 0); GELU(m.Row(0)[:n], m.Row(1)) },
	"geluBack":         func(m Matrix, n int) { affineGo(m.Row(1), 3, 0); GELUBack(m.Row(0)[:n], m.Row(1), m.Row(2)) },
	"softmaxColumns":   func(m Matrix, n int) { active.softmaxColumns(m.Data[n:], m.Stride, 1+n%5, float32(n)/8) },
	"adam": func(m Matrix, n int) {
		for i, v := range m.Row(3) {
			m.Row(3)[i] = v * v
		}
		AdamStep{0.5, 0.9, 0.99, 0.1, 1e-8}.Apply(m.Row(0)[:n], m.Row(1), m.Row(2), m.Row(3))
	},
	"gather":  func(m Matrix, n int) { Gather(m.Row(0), m.ColRange(3, 3+n), []int32{4, 2, 4}, m.Row(1)) },
	"scatter": func(m Matrix, n int) { Scatter(m.Row(0), m.ColRange(3, 3+n), []int32{4, 2, 4}, m.Row(1)) },
	"contrast": func(m Matrix, n int) {
		table, labels := m.ColRange(3, 3+n), ContrastLabels{[8]float32{1, 0, 0, 1}, [8]float32{0.1, 0.2, 0.3, 0.1, 0, 0.05}}
		Prefetch(&table, []int32{4, 2})
		Contrast(m.Row(n%2), m.Row(0), &table, &[ContrastRows]int32{4, 2, 4, 3, 2, 3}, &labels)
	},
	"pairs": func(m Matrix, n int) {
		Pair(m.Row(0), m.Row(1)[:n])
		Unpair(m.Row(2), m.Row(0)[:(n+1)/2])
	},
	"pairedWindowMax": func(m Matrix, n int) {
		table := m.ColRange(1, 1+n*(1+n%3))
		for i := 1; i < m.Rows; i++ {
			pairGo(table.Row(i), table.Row(i), m.Row(0))
		}
		PairedWindowMax(m.Row(0)[:2*n], &table, []int32{4, 2, 4, 1, 3, 4, 2, 4})
	},
	"windowMax": func(m Matrix, n int) {
		where := make([]int32, n+20)
		WindowMax(m.Row(0)[:n], where, m.ColRange(1, 1+n*(1+n%3)), []int32{4, 2, 4, 1, 3, 4, 2, 4})
		for f, t := range where {
			m.Row(1)[f] = float32(t)
		}
	},
}

func TestKernelsMatchPlainGo(t *testing.T) {
	for _, v := range supported()[1:] {
		for name, call := range calls {
			t.Run(v.name+"/"+name, rapid.MakeCheck(func(t *rapid.T) {
				n := rapid.OneOf(rapid.IntRange(1, 220), rapid.SampledFrom([]int{16, 32, 48, 128})).Draw(t, "n")
				got := random(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), 5*(4*n+20))
				want := slices.Clone(got)
				using(v, func() { call(Dense(got, 5, 4*n+20), n) })
				using(plain, func() { call(Dense(want, 5, 4*n+20), n) })
				requireClose(t, got, want, 5e-5)
			}))
		}
	}
}

func TestPairsHoldTheirValuesToEightBits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := random(rand.New(rand.NewPCG(1, 0)), rapid.IntRange(1, 70).Draw(t, "n"))
		pairs, got := make([]float32, (len(values)+1)/2), make([]float32, len(values)+1)
		Pair(pairs, values)
		Unpair(got, pairs)
		requireClose(t, got, values, 1.0/256)
	})
}

func TestIdleMomentsNeverBecomeDenormal(t *testing.T) {
	for _, v := range supported() {
		weights, gradient, mean, square := []float32{1}, []float32{1}, []float32{0}, []float32{0}
		for step := range 3000 {
			using(v, func() { AdamStep{1, 0.9, 0.9, 0.1, 1e-8}.Apply(weights, gradient, mean, square) })
			if mean[0] != 0 && mean[0] < 1e-37 || square[0] < 1e-37 {
				t.Fatalf("%s: the moments are %g and %g at step %d", v.name, mean[0], square[0], step)
			}
		}
	}
}

func TestTanhIsClose(t *testing.T) {
	for x := -12.0; x < 12; x += 0.01 {
		if got := float64(tanh(float32(x))); math.Abs(got-math.Tanh(x)) > 1e-4 || math.Abs(got) > 1 {
			t.Fatalf("tanh(%g) = %g", x, got)
		}
	}
}

func TestChoiceCanBeCapped(t *testing.T) {
	versions := []version{{name: "go"}, {name: "avx2"}}
	for name, want := range map[string]string{"": "avx2", "go": "go", "avx512": "avx2"} {
		if got := choose(versions, name).name; got != want {
			t.Errorf("a cap of %q chose %s, want %s", name, got, want)
		}
	}
}

func BenchmarkCell(b *testing.B) {
	const units = 128
	m := Dense(random(rand.New(rand.NewPCG(1, 0)), 4*4*units), 4, 4*units)
	for b.Loop() {
		Cell(m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(3)[units:2*units], m.Row(1))
	}
}
