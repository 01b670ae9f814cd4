package kernels

// neonBlock is the number of values in four vectors.
const neonBlock = 16

// supported lists the versions that this processor runs, slowest first. Every arm64 processor has NEON.
// Its version replaces the kernels that take most of the time, and keeps the plain Go versions of the rest.
func supported() []version {
	neon := plain
	neon.name, neon.panel = "neon", neonBlock
	neon.formats = onlyFloats(tiles{tile1NEON, tile2NEON, tile3NEON, tile4NEON, tile5NEON, tile6NEON})
	neon.strips = []strip{{neonBlock, neon.formats[Full].tiles}}
	neon.standardize, neon.gate, neon.softmaxColumns = standardizeBlocks, gateBlocks, softmaxBlocks
	neon.dot = func(x, y []float32) float32 {
		whole := len(x) &^ (neonBlock - 1)
		return dotNEON(x[:whole], y) + dotGo(x[whole:], y[whole:])
	}
	neon.axpy = axpyNEON
	neon.gather = func(x, table []float32, stride int, rows []int32, weights []float32) {
		for i, row := range rows {
			axpyNEON(weights[i], table[int(row)*stride:][:len(x)], x)
		}
	}
	neon.scatter = func(x, table []float32, stride int, rows []int32, weights []float32) {
		for i, row := range rows {
			axpyNEON(weights[i], x, table[int(row)*stride:][:len(x)])
		}
	}
	neon.windowMax = func(best []float32, where []int32, table []float32, stride int, rows []int32, width int) {
		if len(best)%neonBlock != 0 {
			windowMaxGo(best, where, table, stride, rows, width)
			return
		}
		for f := 0; f < len(best); f += neonBlock {
			windowMaxNEON(&best[f], &where[f], &table[f], stride, len(best), rows, width)
		}
	}
	neon.pairedWindowMax = func(low, high, table []float32, stride int, rows []int32, width int) {
		if len(low)%neonBlock != 0 {
			pairedWindowMaxGo(low, high, table, stride, rows, width)
			return
		}
		for f := 0; f < len(low); f += neonBlock {
			pairedWindowMaxNEON(&low[f], &high[f], &table[f], stride, len(low), rows, width)
		}
	}
	return []version{plain, neon}
}

// dotNEON takes whole blocks.
//
//go:noescape
func dotNEON(x, y []float32) float32

//go:noescape
func axpyNEON(a float32, x, y []float32)

// windowMaxNEON takes one block of filters.
//
//go:noescape
func windowMaxNEON(best *float32, where *int32, table *float32, stride, filters int, rows []int32, width int)

// pairedWindowMaxNEON takes one block of pairs.
//
//go:noescape
func pairedWindowMaxNEON(low, high, table *float32, stride, words int, rows []int32, width int)

//go:noescape
func tile1NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

//go:noescape
func tile2NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

//go:noescape
func tile3NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

//go:noescape
func tile4NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

//go:noescape
func tile5NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)

//go:noescape
func tile6NEON(c []float32, cRow int, a []float32, aRow, aCol int, b []float32, bRow, depth int, start []float32, startRow int)
