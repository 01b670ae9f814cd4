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
	scorer     *scorer
	decision   calibrate.Decision
}

// NewDecider returns a decider.
func (c *Classifier) NewDecider() *Decider { return &Decider{classifier: c, scorer: c.newScorer()} }

// Decide visits the verdicts in the order of the rows, each with top suggestions. It stops if a member fails or ctx ends.
func (d *Decider) Decide(ctx context.Context, rows []family.Row, top int, visit func(i int, verdict Verdict)) error {
	c := d.classifier
	fewCopiesHeld := c.Text.Policy.FewCopiesHeld
	return d.scorer.examine(ctx, rows, func(i int, e evidence) {
		if len(c.Repeated) > 0 || fewCopiesHeld {
			hash := HashOf(rows[i])
			if text := c.repeated(hash); text != nil {
				e.Copies = text.Answers
			} else {
				e.Uncovered = fewCopiesHeld && c.Learned.Has(hash)
			}
		}
		visit(i, d.verdict(rows[i], e, top))
	})
}

// DecideHeldOut is Decide for rows of the classifier's own table, to measure it. A row is decided as if it were new:
// by models that did not see it, and by the labels of its text's other copies.
func (d *Decider) DecideHeldOut(ctx context.Context, rows []HeldOut, top int, visit func(i int, verdict Verdict)) error {
	return d.classifier.examineHeldOut(ctx, d.scorer, rows, func(i int, e evidence, hash uint64) {
		if text := d.classifier.repeated(hash); text != nil && !text.Frequent {
			e.Copies = calibrate.Without(text.Answers, rows[i].Labels)
		}
		visit(i, d.verdict(rows[i].Row, e, top))
	})
}

func (d *Decider) verdict(row family.Row, e evidence, top int) Verdict {
	voters := &d.classifier.Text
	if e.unintelligible && d.classifier.Blank != nil {
		voters, e.Signals = d.classifier.Blank, nil
	}
	unseenColumn := d.classifier.unseenColumn(row.Options)
	e.Uncovered = e.Uncovered || unseenColumn != ""
	voters.Policy.Decide(e.Evidence, top, &d.decision)
	if e.unintelligible && d.classifier.Blank == nil {
		d.decision.Auto, d.decision.OutOfScope, d.decision.Depth = false, true, 0
		d.decision.Confidence = min(d.decision.Confidence, 1/float64(len(e.Probabilities)))
	}
	if e.unintelligible {
		if e.asked = 0; !d.decision.Auto {
			d.decision.Reason = calibrate.Unreadable
		}
	}
	return Verdict{
		Decision: &d.decision, Probabilities: e.Probabilities, Row: row, UnseenColumn: unseenColumn, policy: voters.Policy, asked: e.asked,
	}
}
