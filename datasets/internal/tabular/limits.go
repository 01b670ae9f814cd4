package tabular

// Limits on a table. Past them it is refused.
const (
	MaxCellBytes = 16 << 20
	MaxRowBytes  = 32 << 20
	MaxColumns   = 16384
)

// A batch ends at whichever of these it reaches first. Its bytes are counted as decoded.
const (
	BatchRows  = 4096
	BatchBytes = 4 << 20
)

// Any file may unpack to leastAllowance at a time, and a larger one to mostExpansion times its size.
const leastAllowance, mostExpansion = 256 << 20, 100

// Allowance is how many unpacked bytes may be held at a time for so many stored ones.
func Allowance(stored int64) int64 { return max(leastAllowance, mostExpansion*stored) }
