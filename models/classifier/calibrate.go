package classifier

import (
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
)

// HeldOut is a prepared row that no member was fitted on.
type HeldOut struct {
	family.Example
	Unit uint64 // a hash that duplicates, or the rows of one group, share
}

// Tune learns each panel's policy from the tuning rows. Every row goes to review until Certify is called.
// In between, the members may be replaced by their refits on more rows.
func (c *Classifier) Tune(task calibrate.Task, targets calibrate.Targets, tuning []HeldOut) error {
	return c.eachPanel(tuning, func(panel *Panel, judged []calibrate.Judged) (err error) {
		var weights []float64
		if panel == &c.Text {
			weights = textSignalWeights()
		}
		panel.Policy, err = calibrate.Tune(task, targets, weights, judged)
		return err
	})
}

// Certify sets the thresholds, and the promise that they carry, from rows that nothing has been fitted or tuned on.
func (c *Classifier) Certify(calibration []HeldOut) error {
	return c.eachPanel(calibration, func(panel *Panel, judged []calibrate.Judged) error {
		panel.Promise = panel.Policy.Certify(judged)
		return nil
	})
}

// Recalibrate replaces the thresholds by ones for other targets, or from newer rows. The answers stay as they are.
func (c *Classifier) Recalibrate(targets calibrate.Targets, fresh []HeldOut) error {
	return c.eachPanel(fresh, func(panel *Panel, judged []calibrate.Judged) (err error) {
		panel.Policy, panel.Promise, err = panel.Policy.Recalibrate(targets, judged)
		return err
	})
}

// Promised returns the certified precision of all automatic rows, or 0 if there can be none.
func (c *Classifier) Promised() float64 {
	bound := c.Text.Promise.LowerBound
	if c.Blank != nil && c.Blank.Promise.LowerBound > 0 && (bound == 0 || c.Blank.Promise.LowerBound < bound) {
		return c.Blank.Promise.LowerBound
	}
	return bound
}

// eachPanel gives each panel the rows that it would decide.
func (c *Classifier) eachPanel(heldOut []HeldOut, use func(*Panel, []calibrate.Judged) error) error {
	rows := make([]family.Row, len(heldOut))
	for i, row := range heldOut {
		rows[i] = row.Row
	}
	var text, blank []calibrate.Judged
	c.newWitness().examine(rows, func(i int, t testimony) {
		evidence := calibrate.Evidence{Probabilities: slices.Clone(t.Probabilities), Signals: slices.Clone(t.Signals)}
		judged := calibrate.Judged{Evidence: evidence, Truth: heldOut[i].Labels, Unit: heldOut[i].Unit}
		if t.unintelligible {
			blank = append(blank, judged)
		} else {
			text = append(text, judged)
		}
	})
	if err := use(&c.Text, text); err != nil || c.Blank == nil {
		return err
	}
	return use(c.Blank, blank)
}
