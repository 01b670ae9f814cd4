package calibrate

import (
	"fmt"
	"math"
	"slices"
)

// Reason is why a row goes to review.
type Reason uint8

// The reasons. If several hold, a decision has the first.
const (
	NoReason       Reason = iota // the row is automatic
	Unreadable                   // its text is blank or nonsense; the classifier sets it
	NoPromise                    // the policy automates no row with these labels
	Uncovered                    // no calibration row spoke for its kind
	CopiesDisagree               // the training rows with this text do not support the answer
	ReviewOnly                   // one of its labels is always reviewed
	Guarded                      // it may have a label with a recall target
	BelowCut                     // its confidence is too low
)

// IsHold reports whether a surer answer, or a looser cut, would not have made the row automatic.
func (r Reason) IsHold() bool { return r != NoReason && r != NoPromise && r != BelowCut }

// obstacle returns what keeps a row from being automatic however sure its answer is.
func (p *Policy) obstacle(row assessed) Reason {
	switch {
	case row.Uncovered:
		return Uncovered
	case p.isHeld(row):
		return CopiesDisagree
	case slices.ContainsFunc(row.labels, func(label int32) bool { return p.ReviewOnly[label] }):
		return ReviewOnly
	case p.guardOf(row.labels, row.Probabilities) != nil:
		return Guarded
	}
	return NoReason
}

// guardOf returns the first guard that holds back an answer, or nil.
func (p *Policy) guardOf(labels []int32, probabilities []float32) *Guard {
	for i := range p.Guards {
		if guard := &p.Guards[i]; !guard.covers(labels) && guard.holds(probabilities) {
			return guard
		}
	}
	return nil
}

func (p *Policy) reason(row assessed) Reason {
	if len(p.Pools) == 0 || p.Pools[p.poolOf(row.labels)].Cut == never {
		return NoPromise
	}
	if obstacle := p.obstacle(row); obstacle != NoReason || row.score >= p.Pools[p.poolOf(row.labels)].Cut {
		return obstacle
	}
	return BelowCut
}

// WhyReview puts a decision's reason into words. It returns "" for an automatic one.
func (p *Policy) WhyReview(d *Decision, probabilities []float32) string {
	switch d.Reason {
	case Unreadable:
		return "the text is blank or has no readable word"
	case NoPromise:
		return "the model has no promise for this answer yet"
	case Uncovered:
		return "the training table has this text, but too few times to trust its label"
	case CopiesDisagree:
		return "the labels that this text has in the training table do not support the answer"
	case ReviewOnly:
		return "rows with this label always go to review"
	case Guarded:
		return fmt.Sprintf("it may be %s, which has a recall target", p.guardOf(d.Labels, probabilities).Name)
	case BelowCut:
		if d.OutOfScope {
			return "the text is unlike those that the model was trained on"
		}
		cut := p.Pools[p.poolOf(d.Labels)].Cut
		if len(d.Labels) > 0 {
			cut -= p.Offsets[d.Labels[0]]
		}
		return fmt.Sprintf("the confidence is below the threshold of %g", math.Ceil(sigmoid(cut)*1e4)/1e4)
	}
	return ""
}
