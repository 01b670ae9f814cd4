package classifier

import (
	"context"
	"fmt"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/family"
)

// Verdict is a prediction by class number, with all that it rests on. It is valid only while it is being visited.
type Verdict struct {
	*calibrate.Decision
	Probabilities []float32 // per class
	Row           family.Row
	// UnseenColumn names the column for whose value the row goes to review, as neither training nor calibration covered it.
	UnseenColumn string

	policy *calibrate.Policy
	asked  int // members of the vote on the text; 0 if it could not be read
}

// whyReview returns "" for an automatic row.
func (v Verdict) whyReview() string {
	if v.UnseenColumn != "" {
		return fmt.Sprintf("training never saw this value of %s", v.UnseenColumn)
	}
	return v.policy.WhyReview(v.Decision, v.Probabilities)
}

// Decider decides rows that have been prepared already. It holds one goroutine's scratch space.
type Decider struct {
	classifier *Classifier
	witness    *witness
	decision   calibrate.Decision
}

// NewDecider returns a decider.
func (c *Classifier) NewDecider() *Decider { return &Decider{classifier: c, witness: c.newWitness()} }

// Decide visits the verdicts in the order of the rows, each with top suggestions. It stops if a member fails or ctx ends.
func (d *Decider) Decide(ctx context.Context, rows []family.Row, top int, visit func(i int, verdict Verdict)) error {
	c := d.classifier
	fewCopiesHeld := c.Text.Policy.FewCopiesHeld
	return d.witness.examine(ctx, rows, func(i int, t testimony) {
		if len(c.Repeated) > 0 || fewCopiesHeld {
			hash := HashOf(rows[i])
			if text := c.repeated(hash); text != nil {
				t.Copies = text.Answers
			} else {
				t.Uncovered = fewCopiesHeld && c.Learned.Has(hash)
			}
		}
		visit(i, d.verdict(rows[i], t, top))
	})
}

// DecideHeldOut is Decide for rows of the classifier's own table, to measure it. A row is decided as if it were new:
// by models that did not see it, and by the labels of its text's other copies.
func (d *Decider) DecideHeldOut(ctx context.Context, rows []HeldOut, top int, visit func(i int, verdict Verdict)) error {
	return d.classifier.examineHeldOut(ctx, d.witness, rows, func(i int, t testimony, hash uint64) {
		if text := d.classifier.repeated(hash); text != nil && !text.Frequent {
			t.Copies = calibrate.Without(text.Answers, rows[i].Labels)
		}
		visit(i, d.verdict(rows[i].Row, t, top))
	})
}

func (d *Decider) verdict(row family.Row, t testimony, top int) Verdict {
	panel := &d.classifier.Text
	if t.unintelligible && d.classifier.Blank != nil {
		panel, t.Signals = d.classifier.Blank, nil
	}
	unseenColumn := d.classifier.unseenColumn(row.Options)
	t.Uncovered = t.Uncovered || unseenColumn != ""
	panel.Policy.Decide(t.Evidence, top, &d.decision)
	if t.unintelligible && d.classifier.Blank == nil {
		d.decision.Auto, d.decision.Strange, d.decision.Depth = false, true, 0
		d.decision.Confidence = min(d.decision.Confidence, 1/float64(len(t.Probabilities)))
	}
	if t.unintelligible {
		if t.asked = 0; !d.decision.Auto {
			d.decision.Reason = calibrate.Unreadable
		}
	}
	return Verdict{
		Decision: &d.decision, Probabilities: t.Probabilities, Row: row, UnseenColumn: unseenColumn, policy: panel.Policy, asked: t.asked,
	}
}
