// Package audit finds the labels of a table that look wrong, and the missing ones that can be filled in.
//
// Like Northcutt, Jiang and Chuang, "Confident Learning" (2021), it holds each label against probabilities from a
// model that never saw its row. In place of their thresholds per class, it fits the share of labels that have nothing
// to do with their text, and so gives each label a probability of being wrong. The classifier judges the rows that
// are new to it. It has memorized the others, so models that are cross-fitted on the table judge those: linear
// ones, each with a head on the classifier's encoder if it has one.
package audit

import (
	"context"
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/metrics"
)

// FewestRows is how many distinct labelled rows a cross-fit takes.
const FewestRows = 100

// Row is a prepared row with the classes that it was given, if any.
type Row struct {
	family.Example
	Hash uint64 // by which classifier.Learned knows it
}

// Opinion is what the audit makes of one row.
type Opinion struct {
	Labels     []int32
	Confidence float64
	Sure       bool // enough to fill a blank with Labels
	Suspect    bool // the given labels look wrong
	Memorized  bool // the classifier learned from this row
}

// Auditor is read-only, and shared between goroutines.
type Auditor struct {
	model *classifier.Classifier
	noise *noiseModel // of the classifier's probabilities
	cross *crossFit   // nil if it is not needed, or cannot be had
	// needsAgreement says that the cross-fit must be sure of a filled blank too. Its noise model then has the more rows to go by.
	needsAgreement bool
}

// New learns from a table's sample how far its labels and the classifier can be trusted.
// Blanks are filled where the answers are estimated to be right as often as precision asks.
func New(ctx context.Context, model *classifier.Classifier, sample *Sample, precision float64, host fitting.Host) (*Auditor, error) {
	a, task, rows := &Auditor{model: model}, model.Task(), sample.shuffled()
	unseen := slices.DeleteFunc(slices.Clone(rows), a.memorized)
	if len(unseen) < len(rows) && len(rows) >= FewestRows {
		var err error
		if a.cross, err = fitAcross(ctx, model, rows, precision, host); err != nil {
			return nil, err
		}
		a.needsAgreement = 2*len(unseen) < len(rows)
	}
	// A cross-fitted classifier has learned every row of its table, but knows how it would have judged them unseen.
	unseen = learningRows(task, slices.DeleteFunc(rows, func(row Row) bool { return a.memorized(row) && !model.CrossFit.Has(row.Example) }))
	inputs, scoredRows := make([]classifier.HeldOut, len(unseen)), make([]scored, len(unseen))
	for i, row := range unseen {
		inputs[i].Example = row.Example
	}
	err := model.NewDecider().DecideHeldOut(ctx, inputs, 0, func(i int, verdict classifier.Verdict) {
		scoredRows[i] = scored{a.scoresOf(verdict, nil), unseen[i].Labels}
	})
	if err != nil {
		return nil, err
	}
	a.noise = fitNoiseModel(task, scoredRows, precision)
	return a, nil
}

// CrossFitted reports whether memorized rows are judged by other models than the classifier.
func (a *Auditor) CrossFitted() bool { return a.cross != nil }

func (a *Auditor) memorized(row Row) bool { return a.model.Learned.Has(row.Hash) }

// scoresOf turns probabilities back into scores, which a noise model can scale afresh.
func (a *Auditor) scoresOf(verdict classifier.Verdict, scores []float32) []float32 {
	const least = 1e-9
	scores, multiLabel := scores[:0], a.model.Text.Vote.MultiLabel
	for _, probability := range verdict.Probabilities {
		odds := max(float64(probability), least)
		if multiLabel {
			odds /= max(1-float64(probability), least)
		}
		scores = append(scores, float32(math.Log(odds)))
	}
	return scores
}

// Examiner holds one goroutine's scratch space.
type Examiner struct {
	auditor *Auditor
	decider *classifier.Decider
	folds   *foldScorer
	scores  []float32
}

// NewExaminer returns an examiner.
func (a *Auditor) NewExaminer() *Examiner {
	e := &Examiner{auditor: a, decider: a.model.NewDecider()}
	if a.cross != nil {
		e.folds = a.cross.newScorer(a.noise.task)
	}
	return e
}

// Examine returns one opinion for each row.
func (e *Examiner) Examine(ctx context.Context, rows []Row) ([]Opinion, error) {
	a, opinions := e.auditor, make([]Opinion, len(rows))
	var inputs []family.Row
	var positions []int
	for i, row := range rows {
		memorized := a.memorized(row)
		if a.cross != nil && memorized || a.needsAgreement && len(row.Labels) == 0 {
			scores, err := e.folds.score(ctx, row)
			if err != nil {
				return nil, err
			}
			opinions[i] = a.cross.noise.opinionOf(scores, row.Labels)
		}
		if opinions[i].Memorized = memorized; a.cross == nil || !memorized {
			inputs, positions = append(inputs, row.Row), append(positions, i)
		}
	}
	return opinions, e.decider.Decide(ctx, inputs, 0, func(i int, verdict classifier.Verdict) {
		e.scores = a.scoresOf(verdict, e.scores)
		row, second := rows[positions[i]], opinions[positions[i]]
		opinion := a.noise.opinionOf(e.scores, row.Labels)
		if opinion.Sure && a.needsAgreement && len(row.Labels) == 0 {
			opinion.Sure = second.Sure && metrics.SameLabels(second.Labels, opinion.Labels)
		}
		// A table with few labels shows little, but the classifier's own promise still stands.
		promised := verdict.Auto && a.noise.precision <= a.model.Promised() && metrics.SameLabels(verdict.Labels, opinion.Labels)
		opinion.Sure, opinion.Memorized = opinion.Sure && !verdict.OutOfScope || promised, second.Memorized
		opinions[positions[i]] = opinion
	})
}

func (m *noiseModel) opinionOf(scores []float32, given []int32) Opinion {
	o := m.consider(scores, given)
	return Opinion{Labels: o.labels, Confidence: o.confidence, Sure: o.confidence >= m.fillCut, Suspect: len(given) > 0 && o.suspect}
}
