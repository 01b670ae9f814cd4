package crowd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// DefaultCut is the confidence from which a label of DawidSkene is reliable.
const DefaultCut = 0.97

const (
	maxIterations = 100
	converged     = 1e-5 // the mean change of a task's posterior at which EM stops
	fewLabels     = 10   // up to this many labels, one that nobody gave may still be the truth
	skillPrior    = 4    // answers at the crowd's accuracy that every worker starts with
)

// DawidSkene estimates each worker's confusion matrix and each task's label together, by EM from the votes.
// It returns a verdict for every task, in sorted order, reliable from a confidence of cut.
//
// It departs from the paper in three ways. A worker's matrix has a Dirichlet prior, worth one answer a cell, centred on
// the crowd's matrix adjusted to that worker's accuracy, so that few answers or many labels do not overfit. With more
// than ten labels, only those that somebody gave are candidates for a task, so that cost follows the answers. And
// the confidence is not the posterior, which is too sure: it judges a task's workers by their other tasks alone, and
// since answers to one task are not independent, divides their evidence by Kish's design effect, for the
// correlation that this crowd shows.
func (c *Crowd) DawidSkene(cut float64) []Verdict {
	m := newConfusion(c)
	for range maxIterations {
		m.maximize()
		if m.expect() < converged {
			break
		}
	}
	verdicts, shared := make([]Verdict, len(c.tasks)), m.sharedError()
	for i := range m.tasks {
		label, confidence := m.decide(i, shared)
		verdicts[i] = c.verdict(i, label, confidence, confidence >= cut && !hasOneWorker(c.ballots[i]))
	}
	return verdicts
}

// sums is a sparse table of expected counts, whose slots are found once.
type sums struct {
	slots  map[[3]int32]int32
	values []float64
}

func (s *sums) slot(key [3]int32) int32 {
	if s.slots == nil {
		s.slots = map[[3]int32]int32{}
	}
	slot, known := s.slots[key]
	if !known {
		slot = int32(len(s.values))
		s.slots[key], s.values = slot, append(s.values, 0)
	}
	return slot
}

// cell locates the counts that one ballot adds to if one candidate is the truth.
type cell struct{ workerSaid, workerSaw, crowdSaid int32 }

type task struct {
	candidates []int32
	posterior  []float64 // by candidate
	cells      []cell    // (candidates, ballots)
}

// confusion is the state of EM.
type confusion struct {
	*Crowd
	tasks []task
	// Expected counts by (worker, truth, answer), (worker, truth) and (truth, answer).
	workerSaid, workerSaw, crowdSaid sums
	crowdSaw, crowdRight, prior      []float64 // by truth
	skill                            []float64 // by worker: their odds of being right over the crowd's
	accuracy                         float64   // of the crowd
}

func newConfusion(c *Crowd) *confusion {
	labels := len(c.labels)
	m := &confusion{
		Crowd: c, tasks: make([]task, len(c.tasks)), skill: make([]float64, len(c.workers)),
		crowdSaw: make([]float64, labels), crowdRight: make([]float64, labels), prior: make([]float64, labels),
	}
	for i, ballots := range c.ballots {
		t := &m.tasks[i]
		for _, n := range m.candidates(ballots) {
			t.candidates, t.posterior = append(t.candidates, n.label), append(t.posterior, n.votes)
			for _, b := range ballots {
				t.cells = append(t.cells, cell{
					workerSaid: m.workerSaid.slot([3]int32{b.worker, n.label, b.label}),
					workerSaw:  m.workerSaw.slot([3]int32{b.worker, n.label}),
					crowdSaid:  m.crowdSaid.slot([3]int32{n.label, b.label}),
				})
			}
		}
		floats.Scale(1/floats.Sum(t.posterior), t.posterior)
	}
	return m
}

// candidates lists the labels that may be a task's truth, with their votes.
func (m *confusion) candidates(ballots []ballot) []count {
	counts := tally(ballots)
	if len(m.labels) > fewLabels {
		// A bound on the candidates keeps a task with very many answers linear in them.
		slices.SortStableFunc(counts, func(a, b count) int { return int(math.Round((b.votes - a.votes) / rounding)) })
		return counts[:min(len(counts), fewLabels)]
	}
	all := make([]count, len(m.labels))
	for label := range all {
		all[label].label = int32(label)
	}
	for _, n := range counts {
		all[n.label] = n
	}
	return all
}

// maximize is the M step: it recomputes the confusion counts from the posteriors.
func (m *confusion) maximize() {
	for _, counts := range [][]float64{m.workerSaid.values, m.workerSaw.values, m.crowdSaid.values, m.crowdSaw, m.crowdRight, m.prior} {
		clear(counts)
	}
	right, given := make([]float64, len(m.workers)), make([]float64, len(m.workers))
	for i, t := range m.tasks {
		m.count(i, 1)
		for k, truth := range t.candidates {
			m.prior[truth] += t.posterior[k]
		}
		for _, b := range m.ballots[i] {
			given[b.worker] += b.weight
			if k := slices.Index(t.candidates, b.label); k >= 0 {
				right[b.worker] += b.weight * t.posterior[k]
			}
		}
	}
	floats.AddConst(1, m.prior)
	floats.Scale(1/floats.Sum(m.prior), m.prior)
	m.accuracy = (floats.Sum(right) + 1) / (floats.Sum(given) + 2)
	for worker := range m.skill {
		accuracy := (right[worker] + skillPrior*m.accuracy) / (given[worker] + skillPrior)
		m.skill[worker] = odds(accuracy) / odds(m.accuracy)
	}
}

// count adds task i's answers to the confusion counts, or with a sign of -1 takes them out.
func (m *confusion) count(i int, sign float64) {
	t, ballots := m.tasks[i], m.ballots[i]
	for k, truth := range t.candidates {
		for j, b := range ballots {
			at, n := t.cells[k*len(ballots)+j], sign*t.posterior[k]*b.weight
			m.workerSaid.values[at.workerSaid] += n
			m.workerSaw.values[at.workerSaw] += n
			m.crowdSaid.values[at.crowdSaid] += n
			m.crowdSaw[truth] += n
			if b.label == truth {
				m.crowdRight[truth] += n
			}
		}
	}
}

func odds(p float64) float64 { return p / (1 - p) }

// answerProbability is the probability that b's worker gives b's label to a task whose label is truth.
func (m *confusion) answerProbability(b ballot, truth int32, at cell) float64 {
	labels, skill := float64(len(m.labels)), m.skill[b.worker]
	// The crowd's matrix is smoothed towards one with the same accuracy for every label, and evenly spread errors.
	lean := 2 * labels
	right := m.crowdRight[truth] + lean*m.accuracy
	wrong := m.crowdSaw[truth] + lean - right
	expected := right * skill
	if b.label != truth {
		expected = m.crowdSaid.values[at.crowdSaid] + lean*(1-m.accuracy)/(labels-1)
	}
	expected /= right*skill + wrong
	return (m.workerSaid.values[at.workerSaid] + labels*expected) / (m.workerSaw.values[at.workerSaw] + labels)
}

// probabilityRight is the probability that the worker of a cell gives truth to a task whose label is truth.
func (m *confusion) probabilityRight(worker, truth int32, at cell) float64 {
	at.workerSaid = m.workerSaid.slot([3]int32{worker, truth, truth})
	return m.answerProbability(ballot{worker: worker, label: truth}, truth, at)
}

// logJoint appends to out, for each candidate of task i, its log prior plus weight times the answers' log likelihood.
// Unless it is nil, known remembers the log chances by workerSaid; a zero there is yet to be computed.
func (m *confusion) logJoint(out []float64, i int, weight float64, known []float64) []float64 {
	t, ballots := m.tasks[i], m.ballots[i]
	for k, truth := range t.candidates {
		var evidence float64
		for j, b := range ballots {
			at := t.cells[k*len(ballots)+j]
			if known == nil {
				evidence += b.weight * math.Log(m.answerProbability(b, truth, at))
				continue
			}
			if known[at.workerSaid] == 0 {
				known[at.workerSaid] = math.Log(m.answerProbability(b, truth, at))
			}
			evidence += b.weight * known[at.workerSaid]
		}
		out = append(out, math.Log(m.prior[truth])+weight*evidence)
	}
	return out
}

// expect is the E step: it updates the posteriors. It returns their mean change, since the largest change would grow with the
// number of tasks.
func (m *confusion) expect() (change float64) {
	var joint []float64
	known := make([]float64, len(m.workerSaid.values))
	for i, t := range m.tasks {
		joint = m.logJoint(joint[:0], i, 1, known)
		total := floats.LogSumExp(joint)
		for k, score := range joint {
			p := math.Exp(score - total)
			change, t.posterior[k] = change+math.Abs(p-t.posterior[k]), p
		}
	}
	return change / float64(max(len(m.tasks), 1))
}

// sharedError estimates the correlation between two answers to one task, which arises because a hard row misleads everybody.
// Errors are measured against the model's own labels. That hides the errors that a majority shares, so the measured value is
// doubled.
func (m *confusion) sharedError() float64 {
	const least, most = 0.1, 0.3
	var covariance, scale float64
	for i, t := range m.tasks {
		ballots := m.ballots[i]
		for k, truth := range t.candidates {
			var surprise, surpriseSquares, deviation, variance float64
			for j, b := range ballots {
				p := m.probabilityRight(b.worker, truth, t.cells[k*len(ballots)+j])
				s, d := -p*b.weight, math.Sqrt(p*(1-p))*b.weight
				if b.label == truth {
					s += b.weight
				}
				surprise, surpriseSquares, deviation, variance = surprise+s, surpriseSquares+s*s, deviation+d, variance+d*d
			}
			covariance += t.posterior[k] * (surprise*surprise - surpriseSquares)
			scale += t.posterior[k] * (deviation*deviation - variance)
		}
	}
	return min(max(2*covariance/(scale+1), least), most)
}

// decide returns task i's likeliest label and its probability once the evidence is discounted.
func (m *confusion) decide(i int, sharedError float64) (label int32, confidence float64) {
	t := m.tasks[i]
	var votes float64
	for _, b := range m.ballots[i] {
		votes += b.weight
	}
	weight := 1 / (1 + (votes-1)*sharedError)
	m.count(i, -1)
	defer m.count(i, 1)
	joint := m.logJoint(nil, i, weight, nil)
	if len(t.candidates) < len(m.labels) {
		joint = append(joint, m.logAllWrong(i, weight))
	}
	best := floats.MaxIdx(t.posterior)
	return t.candidates[best], math.Exp(joint[best] - floats.LogSumExp(joint))
}

// logAllWrong is logJoint for the truth being none of task i's candidates. Each label that was given is then a decoy,
// drawn as labels are, and a worker who errs takes that decoy one time in four.
func (m *confusion) logAllWrong(i int, weight float64) float64 {
	prior, decoys := 1.0, 0.0
	for _, label := range m.tasks[i].candidates {
		prior, decoys = prior-m.prior[label], decoys+math.Log(m.prior[label])
	}
	var evidence float64
	for _, b := range m.ballots[i] {
		evidence -= b.weight * math.Log(4*(1+m.skill[b.worker]*odds(m.accuracy)))
	}
	return math.Log(max(prior, rounding)) + decoys + weight*evidence
}
