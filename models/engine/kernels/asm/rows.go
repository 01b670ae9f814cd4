package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// rowAt returns the address of row rows[i] of a table.
func rowAt(table, stride, rows, i Register) Register {
	row := GP64()
	MOVLQSX(Mem{Base: rows, Index: i, Scale: 4}, row)
	IMULQ(stride, row)
	ADDQ(table, row)
	return row
}

func loadAll(spans []span, slice Register) []VecVirtual {
	vectors := make([]VecVirtual, len(spans))
	for i, p := range spans {
		vectors[i] = p.load(slice)
	}
	return vectors
}

func storeAll(spans []span, vectors []VecVirtual, slice Register) {
	for i, p := range spans {
		p.store(vectors[i], slice)
	}
}

func rowKernels(s isa) {
	const signature = "(x, table []float32, stride int, rows []int32, weights []float32)"
	// weightedRows keeps a block of x in registers while it visits the rows.
	weightedRows := func(visit func(p span, x, weight VecVirtual, row Register), writesX bool) func() {
		return func() {
			x, table, stride := base("x"), base("table"), byteStride("stride")
			rows, count, weights := base("rows"), length("rows"), base("weights")
			s.blocks(length("x"), []int{8, 4, 1}, func(spans []span) {
				held := loadAll(spans, x)
				repeat(count, func(i Register) {
					row, weight := rowAt(table, stride, rows, i), s.broadcast(Mem{Base: weights, Index: i, Scale: 4})
					for j, p := range spans {
						visit(p, held[j], weight, row)
					}
				})
				if writesX {
					storeAll(spans, held, x)
				}
			})
		}
	}
	s.function("gather", signature, weightedRows(func(p span, x, weight VecVirtual, row Register) {
		VFMADD231PS(p.load(row), weight, x)
	}, true))
	s.function("scatter", signature, weightedRows(func(p span, x, weight VecVirtual, row Register) {
		sum := p.load(row)
		VFMADD231PS(x, weight, sum)
		p.store(sum, row)
	}, false))
	s.function("windowMax", "(best []float32, where []int32, table []float32, stride int, rows []int32, width int)", s.windowMax)
}
