package kernels

import "math"

// Standardize sets dst to x with a mean of 0 and a variance of 1, which is most of a layer norm (Ba et al. 2016).
// It returns the factor that it used: one over the root of the variance plus epsilon. dst may be x.
func Standardize(dst, x []float32, epsilon float32) float32 {
	return active.standardize(dst, x[:len(dst)], epsilon)
}

func standardizeGo(dst, x []float32, epsilon float32) float32 {
	var mean, variance float32
	for _, v := range x {
		mean += v
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	inverse := 1 / float32(math.Sqrt(float64(variance/float32(len(x))+epsilon)))
	for i, v := range x {
		dst[i] = (v - mean) * inverse
	}
	return inverse
}

// gateCoefficients belong to x, x^3, x^5 and so on, in a polynomial whose constant is a half.
type gateCoefficients = [7]float32

// gateReach is where the polynomials end. Beyond it they keep their last value.
const gateReach = 3.8

// normalGate is a minimax fit to the normal distribution function that is 1 at gateReach. derivativeGate is the derivative of x times it.
var normalGate, derivativeGate = func() (normal, derivative gateCoefficients) {
	normal = gateCoefficients{0.397473135, -0.0640075918, 0.00851851094, -0.000762475708, 4.27324248e-05, -1.34081667e-06, 1.78465357e-08}
	for k, c := range normal {
		derivative[k] = float32(2*k+2) * c
	}
	return normal, derivative
}()

// LowestGELU is just under every value of GELU.
const LowestGELU = -0.171

// GELU sets dst to x times the normal distribution function at x (Hendrycks and Gimpel 2016), within 3e-4. dst may be x.
func GELU(dst, x []float32) { active.gate(dst, x[:len(dst)], x[:len(dst)], &normalGate) }

// GELUBack sets dst to dOut times the derivative of GELU at x.
func GELUBack(dst, x, dOut []float32) {
	active.gate(dst, x[:len(dst)], dOut[:len(dst)], &derivativeGate)
}

func gateGo(dst, x, factor []float32, coefficients *gateCoefficients) {
	for i := range dst {
		clamped := min(max(x[i], -gateReach), gateReach)
		var sum float32
		for k := len(coefficients) - 1; k >= 0; k-- {
			sum = sum*clamped*clamped + coefficients[k]
		}
		dst[i] = (0.5 + clamped*sum) * factor[i]
	}
}

// softmaxColumn is the number of columns that one call of softmaxColumns takes.
const softmaxColumn = 16

// softmaxColumnsGo replaces each column by the softmax of scale times it. Going down, no step crosses a vector's lanes.
func softmaxColumnsGo(first []float32, stride, rows int, scale float32) {
	for j := range softmaxColumn {
		highest, sum := first[j], float32(0)
		for i := range rows {
			highest = max(highest, first[i*stride+j])
		}
		for i := range rows {
			first[i*stride+j] = float32(math.Exp(float64(max((first[i*stride+j]-highest)*scale, -40))))
			sum += first[i*stride+j]
		}
		for i := range rows {
			first[i*stride+j] /= sum
		}
	}
}
