package pretrained

import (
	"slices"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
)

// A text's nearness to the training rows is its greatest cosine with a prototype, plus a share of its top logit. Together
// these find out-of-scope text better than either. A prototype is the centre of several rows of one class, so a model
// holds no row's own vector unless a class has no other.
const (
	rowsPerPrototype, maxPrototypes = 5, 8 // for each class
	logitShare                      = 0.5
)

func (m *model) learnNearness(data *trainingSet) {
	const maxRows = 400 // of a class, and for the usual logit
	s, sample := m.newScorer(), data.examples[:min(data.Rows(), maxRows)]
	rows := make([]family.Row, len(sample))
	for i, example := range sample {
		rows[i] = example.Row
	}
	logits := s.logits(rows, data.features)
	for i := range logits.Rows {
		m.UsualLogit += topMargin(logits.Row(i)) / float32(logits.Rows)
	}
	if m.Config.TunedLayers > 0 {
		return // Its training rows' vectors would have to be computed again.
	}
	byClass := make([][]features, m.Width())
	for i, example := range data.examples {
		if class := example.Labels[0]; len(byClass[class]) < maxRows {
			byClass[class] = append(byClass[class], data.features[i])
		}
	}
	var prototypes []float32
	for _, own := range byClass {
		if points := m.lastVectors(own); points.Rows > 0 {
			count := min(max(points.Rows/rowsPerPrototype, 1), maxPrototypes)
			centres := kernels.Dense(slices.Clone(points.RowRange(0, count).Data), count, points.Cols)
			moveCentres(centres, points, 0)
			prototypes = append(prototypes, centres.Data...)
		}
	}
	m.Prototypes = len(prototypes) / m.base.Width()
	bundle.PutTensor(m.stored, "prototypes", prototypes, m.Prototypes, m.base.Width())
}

func (m *model) openPrototypes() error {
	if m.Prototypes == 0 {
		return nil
	}
	values, err := bundle.Tensor[float32](m.stored, "prototypes", m.Prototypes, m.base.Width())
	if err == nil {
		m.prototypes.Pack(kernels.Dense(values, m.Prototypes, m.base.Width()).T(), kernels.Fast)
	}
	return err
}

func (m *model) lastVectors(texts []features) kernels.Matrix {
	vectors := kernels.NewMatrix(len(texts), m.base.Width())
	for i, text := range texts {
		expand(vectors.Row(i), text[:vectors.Cols])
	}
	return vectors
}

// topMargin is how far the top logit is above the mean.
func topMargin(logits []float32) float32 {
	var sum float32
	for _, logit := range logits {
		sum += logit
	}
	return slices.Max(logits) - sum/float32(len(logits))
}

// shiftToNearness moves each row of logits, which changes no probability, so that its top is the text's nearness.
func (s *scorer) shiftToNearness(logits kernels.Matrix, texts []features) {
	if s.Prototypes > 0 {
		s.cosine.Resize(len(texts), s.Prototypes)
		s.multiplier.Mul(s.cosine, s.lastVectors(texts).N(), &s.prototypes, false)
	}
	for i := range logits.Rows {
		row := logits.Row(i)
		nearness := 1 + logitShare*topMargin(row)/max(s.UsualLogit, 1e-3) // The 1 keeps it positive.
		if s.Prototypes > 0 {
			nearness += slices.Max(s.cosine.Row(i))
		}
		kernels.Affine(row, 1, nearness-slices.Max(row))
	}
}
