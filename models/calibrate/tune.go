package calibrate

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/sluiceml/sluice/models/metrics"
)

// Tune learns a policy from rows that the classifier was not fitted on; there may be none.
// The policy answers at once, and sends every row to review until it is certified.
// signalWeights, which may be nil, are those of Familiarity.
func Tune(task Task, targets Targets, signalWeights []float64, tuning []Judged) (*Policy, error) {
	if err := targets.Check(task); err != nil {
		return nil, err
	}
	p := &Policy{Task: task, Targets: targets}
	p.Confidence.Familiar.Weights = signalWeights
	if task.MultiLabel {
		p.TagCuts = TagCuts(task, trialsAmong(tuning))
	}
	p.learn(tuning)
	return p, nil
}

// learn fits all that says how far an answer can be trusted. It replaces the policy's slices, never writes to them.
func (p *Policy) learn(tuning []Judged) {
	tuning = trialsAmong(tuning)
	answers := make([]tuningRow, len(tuning))
	for i, row := range tuning {
		labels := p.answer(row.Probabilities, nil)
		right := metrics.SameLabels(labels, row.Truth)
		answers[i] = tuningRow{p.strength(row.Probabilities, labels), row.Signals, right, row.Unit, row.Nearness}
	}
	p.Confidence = fitConfidence(answers, p.Confidence.Familiar.Weights)
	p.Offsets = make([]float64, len(p.Task.Classes))
	// Cross-fitted rows also certify, so only a few numbers are fitted on them, and none for each class.
	perClass := !anyCrossFitted(tuning)
	if perClass {
		p.Offsets = classOffsets(p.judge(tuning), len(p.Task.Classes))
	}

	rows := p.judge(tuning)
	p.Guards = nil // Certify sets them afresh
	p.learnStages(rows)
	slices.SortStableFunc(rows, func(a, b verdict) int { return cmp.Compare(b.score, a.score) })
	p.ExcessError = excessError(rows[:len(rows)/2])
	if p.ReviewOnly = make([]bool, len(p.Task.Classes)); perClass {
		p.ReviewOnly = unreliableClasses(rows, len(p.Task.Classes), p.Targets.Precision)
	}
	p.reviewNamedClasses()
}

func (p *Policy) reviewNamedClasses() {
	p.ReviewOnly = slices.Clone(p.ReviewOnly)
	for _, name := range p.Targets.AlwaysReview {
		for _, class := range p.Task.ClassesUnder(name) {
			p.ReviewOnly[class] = true
		}
	}
}

// classOffsets moves each class's threshold by how much more often it is right than confidence says: one Newton
// step under a normal prior, so that a class with few rows keeps the shared threshold.
func classOffsets(rows []verdict, classes int) []float64 {
	const priorPrecision = 20
	offsets, information := make([]float64, classes), make([]float64, classes)
	seen := map[uint64]bool{}
	for _, row := range rows {
		if len(row.labels) == 0 || seen[row.unit] {
			continue
		}
		seen[row.unit] = true
		offsets[row.labels[0]] += indicator(!row.wrong) - row.confidence
		information[row.labels[0]] += row.confidence * (1 - row.confidence)
	}
	for class := range offsets {
		offsets[class] /= information[class] + priorPrecision
	}
	return offsets
}

func excessError(surest []verdict) float64 {
	excess := 0.0
	for _, row := range surest {
		excess += row.confidence - indicator(!row.wrong)
	}
	return max(excess, 0) / float64(max(len(surest), 1))
}

// unreliableClasses finds the classes that would hide in the pool: even their rows with a confidence of target or
// more are, beyond doubt, wrong several times as often as the target allows.
func unreliableClasses(rows []verdict, classes int, target float64) []bool {
	const (
		tolerated    = 3
		significance = 0.005
	)
	sure := make([]trials, classes)
	for _, row := range rows {
		if len(row.labels) > 0 && row.confidence >= target {
			sure[row.labels[0]].add(row.unit, row.wrong)
		}
	}
	unreliable := make([]bool, classes)
	for class, own := range sure {
		if rate := tolerated * (1 - target); rate < 1 && own.failedUnits >= 1 {
			errors := distuv.Binomial{N: float64(len(own.units)), P: rate}
			unreliable[class] = errors.Survival(own.failedUnits-1) < significance
		}
	}
	return unreliable
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
