package datasets

import "github.com/sluiceml/sluice/internal/usererr"

// Limits on a table. Past them it is refused.
const (
	MaxCellBytes = 16 << 20
	MaxRowBytes  = 32 << 20
	// MaxWorkbookBytes is the size of an xlsx file once unpacked, which is done in memory.
	MaxWorkbookBytes = 1 << 30
	MaxColumns       = 16384
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows  = 4096
	batchBytes = 4 << 20
)

func rowTooLong(name string, row int) error {
	return usererr.New("%s, row %d is longer than the limit of %d MiB", name, row, MaxRowBytes>>20).
		Then("look for a quote that is never closed, or shorten the row")
}
