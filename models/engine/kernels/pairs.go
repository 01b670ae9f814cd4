package kernels

import "math"

// A table that is read far more than it is written is held in pairs, at half the memory and traffic: of n words,
// word j has the bfloat16 values j and j+n.

// Pair rounds values into (len(values)+1)/2 pairs.
func Pair(pairs, values []float32) {
	whole, n := len(values)/2, (len(values)+1)/2
	active.pair(pairs[:whole], values, values[n:])
	if whole < n {
		pairs[whole] = pairOf(values[whole], 0)
	}
}

func pairGo(dst, low, high []float32) {
	for i := range dst {
		dst[i] = pairOf(low[i], high[i])
	}
}

// Unpair undoes Pair, and sets 2*len(pairs) values.
func Unpair(values, pairs []float32) {
	active.unpair(values, values[len(pairs):2*len(pairs)], pairs)
}

func unpairGo(low, high, pairs []float32) {
	for i, pair := range pairs {
		low[i], high[i] = halvesOf(pair)
	}
}

// PairedWindowMax is WindowMax without the places of the maxima, on a table in which each tap's filters are paired.
// best has an even length.
func PairedWindowMax(best []float32, table *Matrix, rows []int32) {
	words := len(best) / 2
	width := table.Cols / words
	_ = rows[width-1]
	active.pairedWindowMax(best[:words], best[words:], table.Data, table.Stride, rows, width)
}

func pairedWindowMaxGo(low, high, table []float32, stride int, rows []int32, width int) {
	for f := range low {
		low[f], high[f] = -3e38, -3e38
	}
	for t := range len(rows) - width + 1 {
		for f := range low {
			var lowSum, highSum float32
			for k, row := range rows[t : t+width] {
				first, second := halvesOf(table[int(row)*stride+k*len(low)+f])
				lowSum, highSum = lowSum+first, highSum+second
			}
			low[f], high[f] = max(low[f], lowSum), max(high[f], highSum)
		}
	}
}

func pairOf(low, high float32) float32 {
	return math.Float32frombits(uint32(ToBfloat16(low)) | uint32(ToBfloat16(high))<<16)
}

func halvesOf(pair float32) (low, high float32) {
	bits := math.Float32bits(pair)
	return FromBfloat16(uint16(bits)), FromBfloat16(uint16(bits >> 16))
}

// ToBfloat16 returns the upper half of the bits of x, rounded.
func ToBfloat16(x float32) uint16 { return uint16((math.Float32bits(x) + 0x8000) >> 16) }

// FromBfloat16 undoes ToBfloat16.
func FromBfloat16(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }
