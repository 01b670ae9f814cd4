package datasets

import (
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Limits on a table. Past them it is refused.
const (
	MaxCellBytes = 16 << 20
	MaxRowBytes  = 32 << 20
	// MaxWorkbookBytes is the size of an xlsx file once unpacked, which is done in memory.
	MaxWorkbookBytes = 1 << 30
	MaxColumns       = 16384
)

// maxBufferBytes bounds one page of a Parquet file, or one record of an Arrow file.
const maxBufferBytes = math.MaxInt32

// So many bytes or values are allocated without asking whether the rest of a file agrees: writers differ a little in
// what their totals count.
const harmlessSize, harmlessCount = 1 << 20, 1 << 16

// deepestNesting bounds the recursion through a file's metadata.
const deepestNesting = 64

var errBlockTooLarge = errors.New("it has a single block of more than 2 GiB")

// A batch ends at whichever of these it reaches first.
const (
	batchRows  = 4096
	batchBytes = 4 << 20
)

func rowTooLong(name string, row int) error {
	return usererr.New("%s, row %d is longer than the limit of %d MiB", name, row, MaxRowBytes>>20).
		Then("look for a quote that is never closed, or shorten the row")
}

// boundedAllocator keeps a corrupt length in a file from exhausting memory, which no recover would catch.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(bounded(size)) }

func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	return a.Allocator.Reallocate(bounded(size), old)
}

func bounded(size int) int {
	if size > maxBufferBytes {
		panic(errBlockTooLarge) // Arrow's readers, or ours, turn it into an error.
	}
	return size
}
