// Package kernels is the arithmetic, nearly all float32, in which the models spend their time.
//
// Each kernel has a plain Go version, which is both the oracle of its tests and the fallback; rounded products fall back
// to float32, so their plain version is among the tests. The fastest version that the processor runs is chosen at start;
// SLUICE_KERNELS names a slower one. Versions round differently, but within one version a value never depends on which
// other values are computed in the same call.
//
// The matrix product follows Goto and van de Geijn, "Anatomy of High-Performance Matrix Multiplication" (2008), but
// packs only its right operand: our left operands are small enough to be read where they lie.
package kernels

//go:generate go run -C asm . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernels

import (
	"os"
	"slices"
)

// version is one implementation of every kernel. The exported function of the same name states each contract.
type version struct {
	name string

	dot    func(x, y []float32) float32
	axpy   func(a float32, x, y []float32)
	affine func(x []float32, a, b float32)
	mulAdd func(dst, x, y, z []float32)
	exp    func(x []float32)

	gather    func(x, table []float32, stride int, rows []int32, weights []float32)
	scatter   func(x, table []float32, stride int, rows []int32, weights []float32)
	windowMax func(best []float32, where []int32, table []float32, stride int, rows []int32, width int)
	contrast  func(step, x, table []float32, stride int, rows *[ContrastRows]int32, labels, rates *[8]float32)
	prefetch  func(table []float32, stride int, rows []int32) // may be nil

	pair            func(dst, low, high []float32)
	unpair          func(low, high, pairs []float32)
	pairedWindowMax func(low, high, table []float32, stride int, rows []int32, width int)

	addWherePositive func(dst, x, gate []float32)
	addDropped       func(dst, x []float32, seed uint32, threshold, scale float32)
	adam             func(weights, gradient, mean, square []float32, scale, beta1, beta2, rate, epsilon float32)
	cell             func(gates, input, before, memory, state, ahead []float32)
	cellBack         func(gates, before, memory, dState, dMemory, ahead []float32)

	standardize    func(dst, x []float32, epsilon float32) float32
	gate           func(dst, x, factor []float32, coefficients *gateCoefficients)
	softmaxColumns func(first []float32, stride, rows int, scale float32)
	strips         []strip // widest first

	panel      int // columns in a packed panel
	formats    [precisions]format
	peaks      func(gains, scales, src []float32, stride, rows int, limit float32) // nil if no format is of integers
	transpose8 func(dst []float32, dstStride int, src []float32, srcStride, blocks int)

	double        doubleTile // nil if there is only the plain version
	doubleColumns int
}

var plain = version{
	name: "go",
	dot:  dotGo, axpy: axpyGo, affine: affineGo, mulAdd: mulAddGo, exp: expGo,
	gather: gatherGo, scatter: scatterGo, windowMax: windowMaxGo, contrast: contrastGo,
	pair: pairGo, unpair: unpairGo, pairedWindowMax: pairedWindowMaxGo,
	addWherePositive: addWherePositiveGo, addDropped: addDroppedGo, adam: adamGo, cell: cellGo, cellBack: cellBackGo,
	standardize: standardizeGo, gate: gateGo, softmaxColumns: softmaxColumnsGo, strips: []strip{{plainPanel, plainTiles()}},
	panel: plainPanel, formats: onlyFloats(plainTiles()), transpose8: transpose8Go,
}

var active = choose(supported(), os.Getenv("SLUICE_KERNELS"))

// choose returns the named one of the versions, or else the last, which is the fastest.
func choose(versions []version, name string) version {
	if i := slices.IndexFunc(versions, func(v version) bool { return v.name == name }); i >= 0 {
		return versions[i]
	}
	return versions[len(versions)-1]
}
