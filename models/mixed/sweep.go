package mixed

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

const (
	sweepBlock = 48 // pivots at a time: enough for matrix products to run at full speed
	sweepStrip = 48 // rows updated at a time, which keeps the work near the upper triangle
)

// sweeper applies the sweep operator (Goodnight 1979) to a symmetric n×n matrix, a block of pivots at a time.
// That is a blocked Cholesky factorization which also updates the rows above the pivots, and so yields the inverse.
type sweeper struct {
	n                   int
	rows, half, negated []float64 // (sweepBlock, n)
}

func newSweeper(n int) *sweeper {
	size := min(sweepBlock, n) * n
	return &sweeper{n, make([]float64, size), make([]float64, size), make([]float64, size)}
}

// sweep turns [A B; Bᵀ C] into [-A⁻¹ A⁻¹B; · C-BᵀA⁻¹B], where A is the rows and columns from first up to end.
// Only the upper triangle counts. It returns log det A, which is not finite unless A is positive definite.
func (s *sweeper) sweep(a []float64, first, end int) float64 {
	logDet := 0.0
	for ; first < end; first += sweepBlock {
		logDet += s.sweepPivots(a, first, min(sweepBlock, end-first))
	}
	return logDet
}

func (s *sweeper) sweepPivots(a []float64, first, k int) float64 {
	n := s.n
	rows, half, negated := s.rows[:k*n], s.half[:k*n], s.negated[:k*n]
	for r := range k {
		pivot := first + r
		for j := range pivot {
			rows[r*n+j] = a[j*n+pivot]
		}
		copy(rows[r*n+pivot:(r+1)*n], a[pivot*n+pivot:])
	}
	root, logDet := inverseRoot(rows[first:], k, n)
	// With minus the identity in place of the pivots, the update below leaves the swept rows and columns too.
	for r := range k {
		clear(rows[r*n+first:][:k])
		rows[r*n+first+r] = -1
		clear(a[(first+r)*n:][:n])
	}
	for j := range first {
		clear(a[j*n+first:][:k])
	}
	clear(half)
	kernels.AddProduct64(k, n, k, root, k, rows, n, half, n)
	floats.ScaleTo(negated, -1, half)
	for i := 0; i < n; i += sweepStrip {
		kernels.AddProduct64(min(sweepStrip, n-i), n-i, k, negated[i:], n, half[i:], n, a[i*n+i:], n)
	}
	return logDet
}

// inverseRoot returns R⁻¹, where RᵀR is the k×k matrix at the start of a, and that matrix's log determinant.
func inverseRoot(a []float64, k, stride int) (inverse []float64, logDet float64) {
	augmented := make([]float64, k*2*k) // [A I] becomes [R R⁻ᵀ]
	for r := range k {
		copy(augmented[r*2*k:][:k], a[r*stride:])
		augmented[r*2*k+k+r] = 1
	}
	inverse = make([]float64, k*k)
	for r := range k {
		logDet += math.Log(augmented[r*2*k+r])
		eliminate(augmented, k, 2*k, r)
		for j := range r + 1 {
			inverse[j*k+r] = augmented[r*2*k+k+j]
		}
	}
	return inverse, logDet
}
