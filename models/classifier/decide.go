package classifier

import (
	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
)

// Verdict is a prediction by class number, with all that it rests on. It is valid only while it is being visited.
type Verdict struct {
	*calibrate.Decision
	Probabilities []float32 // per class
	Row           family.Row
}

// Decider decides rows that have been prepared already. It holds one goroutine's scratch space.
type Decider struct {
	classifier *Classifier
	witness    *witness
	decision   calibrate.Decision
}

// NewDecider returns a decider.
func (c *Classifier) NewDecider() *Decider { return &Decider{classifier: c, witness: c.newWitness()} }

// Decide visits the verdicts in the order of the rows, each with top suggestions.
func (d *Decider) Decide(rows []family.Row, top int, visit func(i int, verdict Verdict)) {
	d.witness.examine(rows, func(i int, t testimony) {
		panel := &d.classifier.Text
		if t.unintelligible && d.classifier.Blank != nil {
			panel = d.classifier.Blank
		}
		panel.Policy.Decide(t.Evidence, top, &d.decision)
		if t.unintelligible && d.classifier.Blank == nil {
			d.decision.Auto, d.decision.Strange, d.decision.Depth = false, true, 0
			d.decision.Confidence = min(d.decision.Confidence, 1/float64(len(t.Probabilities)))
		}
		visit(i, Verdict{Decision: &d.decision, Probabilities: t.Probabilities, Row: rows[i]})
	})
}
