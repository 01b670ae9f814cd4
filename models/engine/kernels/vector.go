package kernels

import "math"

// Dot returns the inner product of x and the first len(x) values of y.
func Dot(x, y []float32) float32 { return active.dot(x, y[:len(x)]) }

func dotGo(x, y []float32) float32 {
	var sum float32
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Axpy adds a*x to the first len(x) values of y.
func Axpy(a float32, x, y []float32) { active.axpy(a, x, y[:len(x)]) }

func axpyGo(a float32, x, y []float32) {
	for i, v := range x {
		y[i] += a * v
	}
}

// Affine sets x to a*x + b.
func Affine(x []float32, a, b float32) { active.affine(x, a, b) }

func affineGo(x []float32, a, b float32) {
	for i, v := range x {
		x[i] = a*v + b
	}
}

// SetLength scales a vector to a Euclidean length, unless it is zero.
func SetLength(x []float32, length float32) {
	if square := Dot(x, x); square > 0 {
		Affine(x, length/float32(math.Sqrt(float64(square))), 0)
	}
}

// MulAdd sets dst to x*y + z, value by value. Any of them may be dst itself.
func MulAdd(dst, x, y, z []float32) { active.mulAdd(dst, x[:len(dst)], y[:len(dst)], z[:len(dst)]) }

func mulAddGo(dst, x, y, z []float32) {
	for i := range dst {
		dst[i] = x[i]*y[i] + z[i]
	}
}

// Exp replaces each value by its exponential, after clamping it to [-40, 40] so that no result overflows or is denormal.
func Exp(x []float32) { active.exp(x) }

func expGo(x []float32) {
	for i, v := range x {
		x[i] = float32(math.Exp(float64(min(max(v, -40), 40))))
	}
}

// Softmax replaces logits by probabilities. It returns the highest logit, and the sum of the exponentials of the logits less that.
func Softmax(x []float32) (highest, sum float32) {
	highest = x[0]
	for _, v := range x {
		if v > highest {
			highest = v
		}
	}
	Affine(x, 1, -highest)
	Exp(x)
	for _, v := range x {
		sum += v
	}
	Affine(x, 1/sum, 0)
	return highest, sum
}

// flush rounds values below about 1e-18 to zero. What decays step after step would otherwise become denormal, and many
// processors take a hundred times longer over such numbers.
func flush(x float32) float32 {
	const tiny = 1e-11
	return float32(x+tiny) - tiny
}
