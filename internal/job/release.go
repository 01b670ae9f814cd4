package job

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Release is what every job that registers a version has: the terms on which it becomes current, and what is kept.
type Release struct {
	Gate Gate `json:"gate,omitzero"`
	Keep int  `json:"keep,omitempty"` // how many of the newest versions stay, beside those with an alias; 0 is all
}

// Releaser is a Spec that registers a version, under the name that its Title gives.
type Releaser interface {
	CheckRelease() error
}

// Gate is what a version must show to become current. In a job file it is true, or the keys that differ from the default.
type Gate struct {
	On bool `json:"-"`
	// Margin is how far its quality may be below the current version's, and CoverageMargin its coverage, as shares of 1.
	Margin         float64 `json:"margin"`
	CoverageMargin float64 `json:"coverage_margin"`
	// Rows is the fewest rows, new to both versions, on which they may be compared.
	Rows int `json:"rows"`
	// AtLeast gives the least value of any of the version's metrics, by name.
	AtLeast map[string]float64 `json:"at_least,omitempty"`
}

// DefaultGate is the gate of a scheduled job that has none of its own.
func DefaultGate() Gate { return Gate{On: true, Margin: 0.01, CoverageMargin: 0.05, Rows: 50} }

// IsZero reports whether there is no gate.
func (g Gate) IsZero() bool { return !g.On }

// UnmarshalJSON reads true, false, or keys that change the gate as it stands.
func (g *Gate) UnmarshalJSON(data []byte) error {
	if !g.On {
		*g = DefaultGate()
	}
	switch string(data) {
	case "true", "null":
		return nil
	case "false":
		*g = Gate{}
		return nil
	}
	type keys Gate
	if json.Unmarshal(data, (*keys)(g)) != nil {
		return usererr.New("gate must be true, false, or keys such as margin")
	}
	return nil
}

// CheckRelease implements Releaser.
func (r *Release) CheckRelease() error {
	switch gate := r.Gate; {
	case r.Keep < 0:
		return usererr.New("keep is %d; it must be 1 or more, or 0 to keep every version", r.Keep)
	case min(gate.Margin, gate.CoverageMargin) < 0 || max(gate.Margin, gate.CoverageMargin) > 1:
		return usererr.New("gate.margin and gate.coverage_margin must be from 0 to 1").Then("write one point as 0.01")
	case gate.On && gate.Rows < 1:
		return usererr.New("gate.rows is %d; it must be 1 or more", gate.Rows)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Gate.AtLeast)) { //workflowcheck:ignore The keys are sorted.
		if least := r.Gate.AtLeast[name]; least < 0 || least > 1 {
			return usererr.New("gate.at_least.%s is %g; it must be from 0 to 1", name, least).Then("write 90%% as 0.9")
		}
	}
	return nil
}

// checkFloors refuses a floor on a metric that versions of a classifier do not have.
func (r *Release) checkFloors() error {
	figures := []string{"accuracy", "macro_f1", "coverage", "promise"}
	return usererr.OneOf("gate.at_least", figures, slices.Sorted(maps.Keys(r.Gate.AtLeast))...)
}
