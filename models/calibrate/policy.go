package calibrate

import (
	"math"
)

// never is a cut that no score reaches. JSON has no infinity.
const never = 1e9

// Policy decides rows. Once certified it is read-only, and may be shared between goroutines.
// Scores and cuts are log-odds: a row's score is its confidence plus the offset of its class.
type Policy struct {
	Task    Task    `json:"task"`
	Targets Targets `json:"targets"`

	// Learned by Tune.
	TagCuts     []float32       `json:"tag_cuts,omitempty"` // the probability from which each tag is on
	Confidence  ConfidenceModel `json:"confidence"`
	Offsets     []float64       `json:"offsets"`     // per class
	ReviewOnly  []bool          `json:"review_only"` // per class: never automatic
	ExcessError float64         `json:"slip"`        // how much more often the surest rows are wrong than confidence says

	// Set by Certify. Until then nothing is automatic.
	Pools  []Pool  `json:"pools"`   // by rising target, after the shared one
	PoolOf []int   `json:"pool_of"` // per class
	Guards []Guard `json:"guards,omitempty"`
	Stages []Stage `json:"stages,omitempty"` // the upper stages of a cascade
	// FewCopiesHeld sends a known text to review unless it had ManyCopies, since fewer proved to say too little.
	FewCopiesHeld bool `json:"few_copies_held,omitempty"`
}

// Pool is a set of classes whose automatic rows share one cut and one precision target.
type Pool struct {
	Name   string  `json:"name,omitempty"` // empty for the shared pool
	Target float64 `json:"target"`
	Cut    float64 `json:"cut"`
}

// Decision is the outcome for one row. Decide reuses its slices.
type Decision struct {
	Labels      []int32 // one class, or the tags that are on, the most probable first
	Confidence  float64 // the probability that Labels is wholly right
	Auto        bool
	Reason      Reason  // why it is not
	OutOfScope  bool    // whether the text is more likely than not of a kind that training never saw
	Suggestions []int32 // the most probable first
	// Path is, in a cascade, the answer at each stage down to where its branch ends. It belongs to the policy.
	Path []string
	// Depth is how many stages of Path are sure: all if Auto, and 0 if none.
	Depth int
}

// Decide writes the decision on one row to out, with top suggestions. It allocates nothing once out has grown.
func (p *Policy) Decide(evidence Evidence, top int, out *Decision) {
	row := p.assess(evidence, out.Labels)
	out.Labels, out.Confidence = row.labels, row.confidence
	out.Reason = p.reason(row)
	out.Auto, out.OutOfScope = out.Reason == NoReason, p.Confidence.Familiar.of(&evidence) < 0.5
	out.Suggestions = mostProbable(evidence.Probabilities, top, out.Suggestions)
	out.Path, out.Depth = nil, 0
	if len(p.Stages) > 0 {
		out.Path = p.Task.Paths[row.labels[0]]
		out.Depth = p.depth(row, out.Auto)
	}
}

// DecidedTo names the finest label column that is sure, or returns "" if none is or the task is flat.
func (p *Policy) DecidedTo(decision *Decision) string {
	if decision.Depth == 0 {
		return ""
	}
	return p.Task.Stages[decision.Depth-1]
}

// assessed is a row's answer and what it is worth, before any cut.
type assessed struct {
	Evidence
	labels     []int32
	confidence float64
	score      float64
}

func (p *Policy) assess(evidence Evidence, scratch []int32) assessed {
	labels := p.answer(evidence.Probabilities, scratch)
	confidence := p.Confidence.of(p.strength(evidence.Probabilities, labels), &evidence)
	if all, agreeing := countRows(evidence.Copies, labels); all > 0 { // The classifier's own opinion counts as one more copy.
		confidence = (float64(agreeing) + confidence) / float64(all+1)
	}
	row := assessed{Evidence: evidence, labels: labels, confidence: confidence, score: logit(confidence)}
	if len(labels) > 0 {
		row.score += p.Offsets[labels[0]]
	}
	return row
}

func (p *Policy) isAuto(row assessed) bool { return p.reason(row) == NoReason }

// eligible reports whether only the cut stands between the row and an automatic decision.
func (p *Policy) eligible(row assessed) bool { return p.obstacle(row) == NoReason }

// isHeld reports whether the row goes to review however sure its answer is, at every stage of a cascade.
func (p *Policy) isHeld(row assessed) bool {
	return row.Uncovered || row.Copies != nil && !p.supports(row.Copies, row.labels)
}

// poolOf returns the strictest of the labels' own pools, or else the shared one. Pools never share a row.
func (p *Policy) poolOf(labels []int32) int {
	pool := 0
	for _, label := range labels {
		pool = max(pool, p.PoolOf[label])
	}
	return pool
}

// answer returns the most probable class, or the tags that reach their cuts.
func (p *Policy) answer(probabilities []float32, labels []int32) []int32 {
	if !p.Task.MultiLabel {
		return append(labels[:0], argmax(probabilities))
	}
	labels = labels[:0]
	forced := p.Task.forcedTag(probabilities)
	for tag, probability := range probabilities {
		if probability >= p.TagCuts[tag] || int32(tag) == forced {
			labels = insertRanked(labels, int32(tag), probabilities)
		}
	}
	return labels
}

// forcedTag returns the tag that is on whatever its cut, or -1.
func (t *Task) forcedTag(probabilities []float32) int32 {
	if t.AllowEmpty {
		return -1
	}
	return argmax(probabilities)
}

func argmax(values []float32) int32 {
	best, most := 0, values[0]
	for i, value := range values {
		if value > most {
			best, most = i, value
		}
	}
	return int32(best)
}

func mostProbable(probabilities []float32, top int, ranked []int32) []int32 {
	ranked = ranked[:0]
	if top <= 0 {
		return ranked
	}
	for class, probability := range probabilities {
		if len(ranked) < top {
			ranked = insertRanked(ranked, int32(class), probabilities)
		} else if probability > probabilities[ranked[top-1]] {
			ranked = insertRanked(ranked[:top-1], int32(class), probabilities)
		}
	}
	return ranked
}

func insertRanked(ranked []int32, class int32, probabilities []float32) []int32 {
	ranked = append(ranked, class)
	for i := len(ranked) - 1; i > 0 && probabilities[ranked[i-1]] < probabilities[class]; i-- {
		ranked[i-1], ranked[i] = class, ranked[i-1]
	}
	return ranked
}

// tiny keeps logarithms finite.
const tiny = 1e-9

func logit(p float64) float64 { return math.Log(max(p, tiny) / max(1-p, tiny)) }

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
