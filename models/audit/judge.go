package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/metrics"
)

// judge weighs a given label against the scores of a model that was not fitted on its row.
// It takes a label to be either the true one, or with probability noise one drawn without a look at the text.
type judge struct {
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

// assessment is what a judge makes of one row.
type assessment struct {
	labels     []int32
	confidence float64 // that labels is the true answer, going by the text alone
	agrees     bool    // with the given label
	suspect    bool
	wrong      float64 // the probability that the given label is wrong
	right      float64 // the probability that labels is right, going by the given label too
}

func fitJudge(task calibrate.Task, rows []scored, precision float64) *judge {
	j := &judge{task: task, precision: precision, shares: labelShares(len(task.Classes), rows)}
	j.knee = knee(rows)
	j.fitNoise(rows)
	j.fitMixing(rows)
	assessments := make([]assessment, len(rows))
	for i, row := range rows {
		assessments[i] = j.consider(row.scores, row.given)
	}
	j.fitSuspectCut(assessments)
	j.fitFillCut(assessments)
	return j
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

// labelShares leans halfway to equal shares, since a slip may as well hit a rare label.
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
func (j *judge) fitNoise(rows []scored) {
	const (
		usualNoise = 0.03 // what a few rows leave it at
		mostNoise  = 0.5  // beyond it the model, not the labels, is at fault
	)
	set := func(x []float64) {
		j.scaling = ensemble.Scaling{Scale: float32(math.Exp(x[0]))}
		if j.task.MultiLabel {
			j.scaling.Shift = float32(x[2])
		} else {
			j.bend = float32(math.Tanh(x[2]))
		}
		j.noise = mostNoise / (1 + (mostNoise/usualNoise-1)*math.Exp(-x[1]))
	}
	unrelated := make([]float64, len(rows))
	for i, row := range rows {
		unrelated[i] = likelihood(j.task, j.shares, row.given)
	}
	probabilities := make([]float32, len(j.task.Classes))
	set(ensemble.Search{Numbers: 3, Evaluations: 200, Patience: 15}.Likeliest(func(x []float64) (loss float64) {
		set(x)
		for i, row := range rows {
			j.toProbabilities(row.scores, probabilities)
			loss -= math.Log((1-j.noise)*likelihood(j.task, probabilities, row.given) + j.noise*unrelated[i] + tiny)
		}
		return loss
	}))
}

// fitSuspectCut aims at the list of suspects with the best F1, whose cut is half of that F1.
func (j *judge) fitSuspectCut(assessments []assessment) {
	const least = 0.25 // or a clean table would yield a list that is mostly in vain
	slices.SortStableFunc(assessments, func(a, b assessment) int { return cmp.Compare(b.wrong, a.wrong) })
	var wrong, found float64
	for _, o := range assessments {
		wrong += o.wrong
	}
	j.suspectCut = least
	for i, o := range assessments {
		found += o.wrong
		j.suspectCut = max(j.suspectCut, found/(float64(i+1)+wrong))
	}
	if len(assessments) < FewestRows { // too few to show what F1 can be had
		j.suspectCut = 0.5
	}
}

// fitFillCut finds the lowest confidence above which answers are estimated to be right as often as precision asks.
// The given labels cannot certify that, being in doubt themselves.
func (j *judge) fitFillCut(assessments []assessment) {
	precision := j.precision
	slices.SortStableFunc(assessments, func(a, b assessment) int { return cmp.Compare(b.confidence, a.confidence) })
	j.fillCut = 2
	right := 0.0
	for i, o := range assessments {
		right += o.right
		n := float64(i + 1)
		margin := 1.645 * math.Sqrt(precision*(1-precision)/n) // one-sided, at 95%
		if right/n-margin >= precision && o.confidence >= precision/2 {
			j.fillCut = o.confidence
		}
	}
}

// tiny keeps a likelihood above zero.
const tiny = 1e-300

// consider assesses a row. With no given label, only the labels and confidence mean anything.
func (j *judge) consider(scores []float32, given []int32) assessment {
	probabilities := make([]float32, len(scores))
	j.toProbabilities(scores, probabilities)
	o := assessment{labels: likeliest(j.task, probabilities)}
	o.confidence = likelihood(j.task, probabilities, o.labels)
	if len(given) == 0 && !j.task.MultiLabel {
		return o
	}
	o.agrees = metrics.SameLabels(o.labels, given)
	ofGiven := likelihood(j.task, probabilities, given)
	drawn := j.noise * likelihood(j.task, j.shares, given)
	drawn /= drawn + (1-j.noise)*ofGiven + tiny
	o.wrong, o.right = drawn*(1-ofGiven), drawn*o.confidence
	o.suspect = !o.agrees && o.wrong >= j.suspectCut
	if o.agrees {
		o.right += 1 - drawn
	}
	return o
}

func (j *judge) toProbabilities(scores, probabilities []float32) {
	for class, score := range scores {
		probabilities[class] = score - j.bend*max(0, score-j.knee)
		if j.mixing != nil {
			probabilities[class] += float32(j.mixing.shift(class, scores)) / j.scaling.Scale
		}
	}
	j.scaling.Apply(ensemble.Shape{Classes: len(scores), MultiLabel: j.task.MultiLabel}, probabilities)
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
