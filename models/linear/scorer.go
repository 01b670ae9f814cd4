package linear

import (
	"context"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
)

const (
	commonWeights = 1 << 23 // 32 MiB a model
	cachedScores  = 1 << 23 // 32 MiB a scorer
	cachedWords   = 1 << 16
)

type scorer struct {
	model      *model
	encoder    *encoder
	picked     sparse
	wordScores []float32 // (wordVectors, classes)
}

// NewScorer implements family.Model.
func (m *model) NewScorer() family.Scorer {
	m.expanded.Do(m.expandCommon)
	return &scorer{model: m, encoder: newEncoder(m.Config, m.features, min(cachedWords, cachedScores/m.Classes))}
}

// Score implements family.Scorer.
func (s *scorer) Score(ctx context.Context, rows []family.Row, out []float32) error {
	e, classes := s.encoder, s.model.Classes
	for i, row := range rows {
		if forgot := e.encode(row); forgot {
			s.wordScores = s.wordScores[:0]
		}
		for word := len(s.wordScores) / classes; word < len(e.wordVectors); word++ {
			s.wordScores = append(s.wordScores, make([]float32, classes)...)
			s.addScores(s.wordScores[word*classes:], e.termsOf(word))
		}
		scores := out[i*classes:][:classes]
		clear(scores)
		kernels.Gather(scores, kernels.Dense(s.wordScores, len(e.wordVectors), classes), e.rowWords.indices, e.rowWords.values)
		s.addScores(scores, e.rowTerms)
	}
	return ctx.Err()
}

// expandCommon copies the weights of the commonest features, which come first, into a matrix. It takes as many as
// have a weight for a third of the classes on average: the kernels read those far faster than a list.
func (m *model) expandCommon() {
	features := min(len(m.features.Keys), commonWeights/m.Classes)
	for 3*int(m.starts[features]) < features*m.Classes {
		features--
	}
	m.common = kernels.NewMatrix(features, m.Classes)
	for feature := range features {
		m.addFeature(m.common.Row(feature), int32(feature), 1)
	}
}

func (m *model) addFeature(scores []float32, feature int32, value float32) {
	for _, weight := range m.weights[m.starts[feature]:m.starts[feature+1]] {
		scores[uint16(weight)] += value * kernels.FromBfloat16(bfloat16(weight>>16))
	}
}

// addScores adds the product of a sparse vector and the weights to scores.
func (s *scorer) addScores(scores []float32, x sparse) {
	s.picked = s.picked.slice(0, 0)
	for i, feature := range x.indices {
		if int(feature) < s.model.common.Rows {
			s.picked.push(feature, x.values[i])
		} else {
			s.model.addFeature(scores, feature, x.values[i])
		}
	}
	kernels.Gather(scores, s.model.common, s.picked.indices, s.picked.values)
}
