// Package columnar reads and writes Parquet and Arrow.
//
// The Arrow library sizes slices by what a file claims, and running out of memory is fatal in Go. So sizes are checked
// here before the library sees them. An offset out of range only panics, and every entry point recovers.
package columnar

import (
	"io"

	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// So many bytes or values are allocated without asking whether the rest of a file agrees: writers differ a little in
// what their totals count.
const harmlessSize, harmlessCount = 1 << 20, 1 << 16

// decoder explains the faults of a Parquet or Arrow file to the user.
type decoder struct {
	*tabular.Slicer
	name, kind string
}

func (d decoder) Next() (chunk *tabular.Chunk, err error) {
	defer tabular.RecoverDamaged(d.name, d.kind, &err)
	if chunk, err = d.Slicer.Next(); err != nil && err != io.EOF {
		err = tabular.Damaged(d.name, d.kind, err)
	}
	return chunk, err
}

// indexedDecoder reads a file by its footer.
type indexedDecoder struct {
	decoder
	share func() float64
}

func (d indexedDecoder) Share() float64 { return d.share() }
