package classifier

import (
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/text/cleantext"
)

// Rewriting is the version of each step that rewrites a classifier's text. It is 0 for a step that is off, and for
// every step in a classifier of format 2.
type Rewriting struct {
	Strip     int `json:"strip,omitempty"`
	Anonymize int `json:"anonymize,omitempty"`
}

// Rewriting returns the versions with which this build prepares the inputs.
func (in Inputs) Rewriting() (today Rewriting) {
	if in.Strip {
		today.Strip = cleantext.Version
	}
	if !in.Anonymize.Disabled {
		today.Anonymize = anonymize.Version
	}
	return today
}

// PromiseIsOutdated reports whether the thresholds were set on text that was rewritten by other rules than this build's.
// The classifier still predicts. Calibrating it again renews the promise.
func (c *Classifier) PromiseIsOutdated() bool {
	return c.CalibratedUnder != c.Inputs.Rewriting() && c.Promised() > 0
}
