package labelling

import (
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/metrics"
)

// Basis names the rows on which a figure was measured.
type Basis string

// The bases. A result of format 1 has none; it was measured on the test table or the labelled one.
const (
	OnTest    Basis = "test table"
	OnSample  Basis = "random sample"
	OnData    Basis = "labelled table" // its held-out rows, which may be unlike the pool
	OnNothing Basis = "nothing"
)

// Result is the model that a round ended with. Round 0 is the starting model.
type Result struct {
	Round  int    `json:"round"`
	Model  string `json:"model"`
	Asked  int    `json:"asked"`            // rows, in all rounds so far
	Labels int    `json:"labels"`           // from people, in all rounds so far
	Digest string `json:"digest,omitempty"` // of what it was trained on

	MeasuredOn Basis   `json:"measured_on,omitempty"`
	Rows       int     `json:"rows,omitempty"` // on which it was measured
	Accuracy   float64 `json:"accuracy"`
	MacroF1    float64 `json:"macro_f1"`
	// RecentGain bounds the gain in accuracy over the model of plateau.rounds before, on rows that neither learned from.
	RecentGain *metrics.Interval `json:"recent_gain,omitempty"`

	Automation
}

// Automation is how many rows a model decides by itself, of those that calibrated it.
type Automation struct {
	CalibratedOn     Basis            `json:"calibrated_on,omitempty"`
	Coverage         float64          `json:"coverage"`
	CoverageInterval metrics.Interval `json:"coverage_interval"`
	Promise          float64          `json:"promise"`                  // as in a training result
	PromiseBroken    bool             `json:"promise_broken,omitempty"` // on the test table
	RowsNeeded       int              `json:"rows_needed,omitempty"`
	WithinReach      *calibrate.Reach `json:"within_reach,omitempty"`
}

// IsCalibrated reports whether any rows have measured the figures.
func (a Automation) IsCalibrated() bool { return a.CalibratedOn != "" && a.CalibratedOn != OnNothing }

// ComparesWith reports whether both accuracies were measured, on rows of one kind.
func (r Result) ComparesWith(other Result) bool {
	return r.MeasuredOn != OnNothing && other.MeasuredOn != OnNothing && (r.MeasuredOn == OnSample) == (other.MeasuredOn == OnSample)
}

// Gain returns a round's accuracy less that of the first round that it compares with, if it is not itself that round.
func Gain(rounds []Result, round int) (gain float64, known bool) {
	for _, earlier := range rounds[:round] {
		if rounds[round].ComparesWith(earlier) {
			return rounds[round].Accuracy - earlier.Accuracy, true
		}
	}
	return 0, false
}
