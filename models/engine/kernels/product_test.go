package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// rounded is the counterpart of the encoding kernels: the values that a format holds for the terms of one sum.
func rounded(f *format, terms []float32) []float64 {
	peak := max(slices.Max(terms), -slices.Min(terms), 1e-20)
	limit, values := f.limit(len(terms)), make([]float64, len(terms))
	for k, term := range terms {
		switch {
		case f.integer:
			values[k] = math.RoundToEven(float64(term)*float64(limit/peak)) * float64(peak/limit)
		case f.terms > 1:
			values[k] = float64(FromBfloat16(ToBfloat16(term)))
		default:
			values[k] = float64(term)
		}
	}
	return values
}

// addProductGo is the counterpart of the tiles. It adds a times the transpose of b to c, as Product does.
func addProductGo(f *format, c, a, b Matrix) {
	for from := 0; from < a.Cols; from += blockDepth {
		to := min(from+blockDepth, a.Cols)
		columns := make([][]float64, b.Rows)
		for j := range columns {
			columns[j] = rounded(f, b.Row(j)[from:to])
		}
		for i := range a.Rows {
			row := rounded(f, a.Row(i)[from:to])
			for j, column := range columns {
				var sum float64
				for k, value := range row {
					sum += value * column[k]
				}
				c.Row(i)[j] += float32(sum)
			}
		}
	}
}

// drawOperand returns a random matrix, and the same as a factor that lies within a wider one and may be transposed.
func drawOperand(t *rapid.T, r *rand.Rand, rows, cols int) (Matrix, Operand) {
	m := Dense(random(r, rows*(cols+3)), rows, cols+3).ColRange(1, cols+1)
	clear(m.Row(r.IntN(rows))[:cols*r.IntN(2)])
	if !rapid.Bool().Draw(t, "transposed") {
		return m, m.N()
	}
	flipped := Dense(random(r, cols*(rows+3)), cols, rows+3).ColRange(1, rows+1)
	Transpose(flipped, m)
	return m, flipped.T()
}

func TestProductMatchesTheDefinitionInAnyPart(t *testing.T) {
	for _, v := range supported() {
		t.Run(v.name, rapid.MakeCheck(func(t *rapid.T) {
			r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			rows, depth := rapid.IntRange(1, 110).Draw(t, "rows"), rapid.IntRange(1, 300).Draw(t, "depth")
			cols := rapid.IntRange(1, 140).Draw(t, "cols")
			precision, add := rapid.SampledFrom([]Precision{Full, Fast, Coarse}).Draw(t, "precision"), rapid.Bool().Draw(t, "add")
			aRows, a := drawOperand(t, r, rows, depth)
			bColumns, b := drawOperand(t, r, cols, depth)
			got := random(r, rows*(cols+1))
			want, corner := slices.Clone(got), slices.Clone(got)
			for i := 0; i < rows && !add; i++ {
				clear(want[i*(cols+1):][:cols])
			}
			addProductGo(&v.formats[precision], Dense(want, rows, cols+1), aRows, bColumns)
			whole, part := Dense(got, rows, cols+1).ColRange(0, cols), Dense(corner, rows, cols+1).view(rows-1, rows, cols/2, cols)
			using(v, func() {
				var m Multiplier
				m.Product(whole, a, b.flipped(), precision, add)
				m.Product(part, a.RowRange(rows-1, rows), b.flipped().ColRange(cols/2, cols), precision, add)
			})
			requireClose(t, got, want, 1e-4)
			requireClose(t, part.Row(0), whole.Row(rows - 1)[cols/2:], 0)
		}))
	}
}

// eachFormat runs a test on every version and precision.
func eachFormat(t *testing.T, test func(t *testing.T, precision Precision)) {
	for _, v := range supported() {
		for precision := range precisions {
			t.Run(fmt.Sprint(v.name, "/", precision), func(t *testing.T) { using(v, func() { test(t, precision) }) })
		}
	}
}

func TestTheGreatestSumsDoNotOverflow(t *testing.T) {
	eachFormat(t, func(t *testing.T, precision Precision) {
		for _, depth := range []int{1, 2, 3, 256, 512, 40_000, 200_000} {
			a, b, c := NewMatrix(1, depth), NewMatrix(2, depth), NewMatrix(1, 2)
			Affine(a.Data, 0, 1)
			Affine(b.Row(0), 0, 1)
			Affine(b.Row(1), 0, -1)
			var packed Packed
			packed.Pack(b.T(), precision)
			new(Multiplier).Mul(c, a.N(), &packed, false)
			if want := float64(depth); math.Abs(float64(c.Data[0])/want-1) > 1e-4 || math.Abs(float64(c.Data[1])/want+1) > 1e-4 {
				t.Errorf("%d ones sum to %v", depth, c.Data)
			}
		}
	})
}

func TestProductsAfterGELUAreCloseAndTakeABias(t *testing.T) {
	eachFormat(t, func(t *testing.T, precision Precision) {
		const rows, depth, cols = 9, 203, 70
		r := rand.New(rand.NewPCG(1, 0))
		a, b, bias := Dense(random(r, rows*depth), rows, depth), Dense(random(r, cols*depth), cols, depth), random(r, cols)
		Affine(a.Row(0), 0.1, -0.7) // All of this row is near the lowest.
		GELU(a.Data, a.Data)
		var packed Packed
		packed.PackAbove(b.T(), precision, LowestGELU)
		c := NewMatrix(rows, cols)
		new(Multiplier).MulBias(c, a.N(), &packed, bias)
		for at, got := range c.Data {
			if want := dotGo(a.Row(at/cols), b.Row(at%cols)) + bias[at%cols]; math.Abs(float64(got-want)) > 0.3 {
				t.Fatalf("value %d is %g, want %g", at, got, want)
			}
		}
	})
}

// Training notices that it has diverged by NaN, which no integer can hold.
func TestProductsKeepNaN(t *testing.T) {
	eachFormat(t, func(t *testing.T, precision Precision) {
		good, bad, c := Dense(random(rand.New(rand.NewPCG(1, 0)), 25), 5, 5), NewMatrix(5, 5), NewMatrix(5, 5)
		bad.Row(2)[2] = float32(math.NaN())
		for i, factors := range [][2]Operand{{good.N(), bad.N()}, {good.N(), bad.T()}, {bad.N(), good.N()}, {bad.T(), good.N()}} {
			new(Multiplier).Product(c, factors[0], factors[1], precision, false)
			if !math.IsNaN(float64(c.Row(2)[2])) || c.Row(0)[0] != 0 {
				t.Errorf("product %d is %v", i, c.Data)
			}
		}
	})
}

func BenchmarkMul(b *testing.B) {
	const rows, depth, cols = 64, 128, 512
	r := rand.New(rand.NewPCG(1, 0))
	x, w, c := Dense(random(r, rows*depth), rows, depth), Dense(random(r, depth*cols), depth, cols), NewMatrix(rows, cols)
	for _, v := range supported() {
		for precision, name := range []string{Full: "full", Fast: "fast", Coarse: "coarse"} {
			b.Run(v.name+"/"+name, func(b *testing.B) {
				using(v, func() {
					var m Multiplier
					var packed Packed
					packed.Pack(w.N(), Precision(precision))
					for b.Loop() {
						m.Mul(c, x.N(), &packed, false)
					}
				})
				b.ReportMetric(2*rows*depth*cols*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
