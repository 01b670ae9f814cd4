package job

import (
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
)

// Audit finds the labels of a table that look wrong, and fills in missing ones.
type Audit struct {
	Applied
	Out       string  `json:"out"`
	ID        string  `json:"id,omitempty"` // the only input column to keep
	Precision float64 `json:"precision"`    // how often filled labels should be right
}

// Kind implements Spec.
func (*Audit) Kind() string { return "audit" }

// SetDefaults implements Spec.
func (a *Audit) SetDefaults() { a.Precision = DefaultPrecision }

// Paths implements Spec.
func (a *Audit) Paths() Paths {
	paths := a.Applied.Paths()
	paths.Outputs = []*string{&a.Out}
	return paths
}

// Validate implements Spec.
func (a *Audit) Validate() error {
	return usererr.First(checkOut(a.Out), a.Applied.Validate(), calibrate.Targets{Precision: a.Precision}.CheckRanges())
}
