// Package fitting is what a long computation needs from whoever runs it: cores, checkpoints and a place to report progress.
package fitting

import (
	"errors"

	"github.com/sluiceml/sluice/models/bundle"
)

// ErrDiverged is returned by a fit whose loss stopped being finite. Trying again would end the same way.
var ErrDiverged = errors.New("training diverged")

// Host runs one long computation.
type Host interface {
	// Threads is the number of cores to use now. It may change between calls, and must never change a result.
	Threads() int
	// Report shows how far the work is. It is cheap enough to call at every step.
	Report(Status)
	// Restore returns the latest checkpoint, or nil if the work starts afresh.
	Restore() *bundle.Bundle
	// CheckpointDue reports whether it is time to call Checkpoint. It is cheap enough to call at every step.
	CheckpointDue() bool
	// Checkpoint stores all that is needed to end exactly where unbroken work would. It does not keep state.
	Checkpoint(state *bundle.Bundle) error
}

// Status is how far a computation is.
type Status struct {
	Done   int64   `json:"done"`
	Total  int64   `json:"total,omitempty"` // 0 if unknown
	Unit   string  `json:"unit,omitempty"`  // plural, such as "rows"
	Epoch  int     `json:"epoch,omitempty"` // from 1
	Epochs int     `json:"epochs,omitempty"`
	Loss   float64 `json:"loss,omitempty"` // finite, since it travels as JSON
}

// Cores is a Host with that many cores, which ignores reports and keeps no checkpoint.
type Cores int

// Threads implements Host.
func (c Cores) Threads() int { return max(int(c), 1) }

// Report implements Host.
func (Cores) Report(Status) {}

// Restore implements Host.
func (Cores) Restore() *bundle.Bundle { return nil }

// CheckpointDue implements Host.
func (Cores) CheckpointDue() bool { return false }

// Checkpoint implements Host.
func (Cores) Checkpoint(*bundle.Bundle) error { return nil }

// Unsaved is a Host for a short computation within another: it gives cores and shows progress, but keeps no checkpoint.
type Unsaved struct{ Host }

// Restore implements Host.
func (Unsaved) Restore() *bundle.Bundle { return nil }

// CheckpointDue implements Host.
func (Unsaved) CheckpointDue() bool { return false }
