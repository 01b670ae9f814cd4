package kernels

import "math"

// neonLanes is the number of values in a vector. These kernels take whole vectors, and leave the rest to plain Go.
const neonLanes = 4

func standardizeBlocks(dst, x []float32, epsilon float32) float32 {
	if len(x)%neonBlock != 0 {
		return standardizeGo(dst, x, epsilon)
	}
	affineNEON(dst, x, 1, -sumNEON(x)/float32(len(x)))
	inverse := 1 / float32(math.Sqrt(float64(dotNEON(dst, dst)/float32(len(x))+epsilon)))
	affineNEON(dst, dst, inverse, 0)
	return inverse
}

func gateBlocks(dst, x, factor []float32, coefficients *gateCoefficients) {
	whole := len(dst) &^ (neonLanes - 1)
	gateNEON(dst[:whole], x, factor, coefficients)
	gateGo(dst[whole:], x[whole:], factor[whole:], coefficients)
}

func softmaxBlocks(first []float32, stride, rows int, scale float32) {
	for left := 0; left < softmaxColumn; left += neonLanes {
		softmaxNEON(&first[left], stride, rows, scale)
	}
}

//go:noescape
func sumNEON(x []float32) float32

// affineNEON sets dst to a*x + b.
//
//go:noescape
func affineNEON(dst, x []float32, a, b float32)

//go:noescape
func gateNEON(dst, x, factor []float32, coefficients *gateCoefficients)

//go:noescape
func softmaxNEON(first *float32, stride, rows int, scale float32)
