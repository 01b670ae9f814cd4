package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/metrics"
)

// noiseModel weighs a given label against the scores of a model that was not fitted on its row.
// It takes a label to be either the true one, or with probability noise one drawn without a look at the text.
type noiseModel struct {
	task       calibrate.Task
	precision  float64   // that filled blanks should reach
	shares     []float64 // per class, how often a label drawn that way is it, or has it
	scaling    ensemble.Scaling
	knee, bend float32 // above the knee a score counts for less by this share, since a model is surer than it should be
	mixing     mixing
	noise      float64
	suspectCut float64 // the least probability of being wrong at which a label is suspect
	fillCut    float64 // the least confidence at which a blank is filled; above 1 if none is
}

// scored is a labelled row with a model's raw scores.
type scored struct {
	scores []float32
	given  []int32
}

// assessment is what a noise model makes of one row.
type assessment struct {
	labels     []int32
	confidence float64 // that labels is the true answer, going by the text alone
	agrees     bool    // with the given label
	suspect    bool
	wrong      float64 // the probability that the given label is wrong
	right      float64 // the probability that labels is right, going by the given label too
}

func fitNoiseModel(task calibrate.Task, rows []scored, precision float64) *noiseModel {
	m := &noiseModel{task: task, precision: precision, shares: labelShares(len(task.Classes), rows)}
	m.knee = knee(rows)
	m.fitNoise(rows)
	m.fitMixing(rows)
	assessments := make([]assessment, len(rows))
	for i, row := range rows {
		assessments[i] = m.consider(row.scores, row.given)
	}
	m.fitSuspectCut(assessments)
	m.fitFillCut(assessments)
	return m
}

// knee is the score that one class of a row reaches, on average.
func knee(rows []scored) float32 {
	var scores []float32
	for _, row := range rows {
		scores = append(scores, row.scores...)
	}
	if len(scores) == 0 {
		return 0
	}
	slices.Sort(scores)
	return scores[len(scores)-len(rows)]
}

// labelShares leans halfway to equal shares, since a mistake may as well hit a rare label.
func labelShares(classes int, rows []scored) []float64 {
	shares := make([]float64, classes)
	for class := range shares {
		shares[class] = 0.5 / float64(classes)
	}
	for _, row := range rows {
		for _, class := range row.given {
			shares[class] += 0.5 / float64(len(rows))
		}
	}
	return shares
}

// fitNoise finds the scaling and the noise under which the given labels are likeliest.
func (m *noiseModel) fitNoise(rows []scored) {
	const (
		usualNoise = 0.03 // what a few rows leave it at
		mostNoise  = 0.5  // beyond it the model, not the labels, is at fault
	)
	set := func(x []float64) {
		m.scaling = ensemble.Scaling{Scale: float32(math.Exp(x[0]))}
		if m.task.MultiLabel {
			m.scaling.Shift = float32(x[2])
		} else {
			m.bend = float32(math.Tanh(x[2]))
		}
		m.noise = mostNoise / (1 + (mostNoise/usualNoise-1)*math.Exp(-x[1]))
	}
	unrelated := make([]float64, len(rows))
	for i, row := range rows {
		unrelated[i] = likelihood(m.task, m.shares, row.given)
	}
	probabilities := make([]float32, len(m.task.Classes))
	set(ensemble.Search{Numbers: 3, Evaluations: 200, Patience: 15}.Likeliest(func(x []float64) (loss float64) {
		set(x)
		for i, row := range rows {
			m.toProbabilities(row.scores, probabilities)
			loss -= math.Log((1-m.noise)*likelihood(m.task, probabilities, row.given) + m.noise*unrelated[i] + tiny)
		}
		return loss
	}))
}

// fitSuspectCut aims at the list of suspects with the best F1, whose cut is half of that F1.
func (m *noiseModel) fitSuspectCut(assessments []assessment) {
	const least = 0.25 // or a clean table would yield a list that is mostly in vain
	slices.SortStableFunc(assessments, func(a, b assessment) int { return cmp.Compare(b.wrong, a.wrong) })
	var wrong, found float64
	for _, o := range assessments {
		wrong += o.wrong
	}
	m.suspectCut = least
	for i, o := range assessments {
		found += o.wrong
		m.suspectCut = max(m.suspectCut, found/(float64(i+1)+wrong))
	}
	if len(assessments) < FewestRows { // too few to show what F1 can be had
		m.suspectCut = 0.5
	}
}

// fitFillCut finds the lowest confidence above which answers are estimated to be right as often as precision asks.
// The given labels cannot certify that, being in doubt themselves.
func (m *noiseModel) fitFillCut(assessments []assessment) {
	precision := m.precision
	slices.SortStableFunc(assessments, func(a, b assessment) int { return cmp.Compare(b.confidence, a.confidence) })
	m.fillCut = 2
	right := 0.0
	for i, o := range assessments {
		right += o.right
		n := float64(i + 1)
		margin := 1.645 * math.Sqrt(precision*(1-precision)/n) // one-sided, at 95%
		if right/n-margin >= precision && o.confidence >= precision/2 {
			m.fillCut = o.confidence
		}
	}
}

// tiny keeps a likelihood above zero.
const tiny = 1e-300

// consider assesses a row. With no given label, only the labels and confidence mean anything.
func (m *noiseModel) consider(scores []float32, given []int32) assessment {
	probabilities := make([]float32, len(scores))
	m.toProbabilities(scores, probabilities)
	o := assessment{labels: likeliest(m.task, probabilities)}
	o.confidence = likelihood(m.task, probabilities, o.labels)
	if len(given) == 0 && !m.task.MultiLabel {
		return o
	}
	o.agrees = metrics.SameLabels(o.labels, given)
	ofGiven := likelihood(m.task, probabilities, given)
	drawn := m.noise * likelihood(m.task, m.shares, given)
	drawn /= drawn + (1-m.noise)*ofGiven + tiny
	o.wrong, o.right = drawn*(1-ofGiven), drawn*o.confidence
	o.suspect = !o.agrees && o.wrong >= m.suspectCut
	if o.agrees {
		o.right += 1 - drawn
	}
	return o
}

func (m *noiseModel) toProbabilities(scores, probabilities []float32) {
	for class, score := range scores {
		probabilities[class] = score - m.bend*max(0, score-m.knee)
		if m.mixing != nil {
			probabilities[class] += float32(m.mixing.shift(class, scores)) / m.scaling.Scale
		}
	}
	m.scaling.Apply(ensemble.Shape{Classes: len(scores), MultiLabel: m.task.MultiLabel}, probabilities)
}

// likelihood is the probability of a whole answer.
func likelihood[F float32 | float64](task calibrate.Task, probabilities []F, answer []int32) float64 {
	if !task.MultiLabel {
		return float64(probabilities[answer[0]])
	}
	product := 1.0
	for tag, probability := range probabilities {
		if slices.Contains(answer, int32(tag)) {
			product *= float64(probability)
		} else {
			product *= 1 - float64(probability)
		}
	}
	return product
}

// likeliest is the most probable whole answer.
func likeliest(task calibrate.Task, probabilities []float32) []int32 {
	var labels []int32
	for tag, probability := range probabilities {
		if task.MultiLabel && probability >= 0.5 {
			labels = append(labels, int32(tag))
		}
	}
	if len(labels) == 0 && !task.AllowEmpty {
		return []int32{int32(slices.Index(probabilities, slices.Max(probabilities)))}
	}
	slices.SortStableFunc(labels, func(a, b int32) int { return cmp.Compare(probabilities[b], probabilities[a]) })
	return labels
}
