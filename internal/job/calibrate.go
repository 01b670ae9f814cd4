package job

import (
	"cmp"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/calibrate"
)

// Calibrate makes a new version of a classifier, with thresholds from fresh or trusted rows and no training.
type Calibrate struct {
	Applied
	Name  string `json:"name,omitempty"` // of the new version; by default the model's own
	Group string `json:"group,omitempty"`
	// Targets that are left empty stay as the model has them.
	calibrate.Targets
	Release
}

// Kind implements Spec.
func (*Calibrate) Kind() string { return "calibrate" }

// Title implements Spec. It is also the name of the new version.
func (c *Calibrate) Title() string { return cmp.Or(c.Name, c.Applied.Title()) }

// SetDefaults implements Spec.
func (*Calibrate) SetDefaults() {}

// Validate implements Spec.
func (c *Calibrate) Validate() error {
	targets := c.Targets
	targets.Precision = cmp.Or(targets.Precision, DefaultPrecision)
	return usererr.First(c.Applied.Validate(), store.CheckName(c.Title()), targets.CheckRanges(), c.CheckRelease(), c.checkFloors())
}
