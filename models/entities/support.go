package entities

import (
	"math"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// support is the support set: the examples, ready to be compared with. It is read-only once fitted.
// Its rows are those of their encoding without the outer margins.
type support struct {
	*weighting
	encoding     *packedEncoding
	kinds        []int // by row: a type, or one past the last type outside, or two past it for a blank
	types        int
	moves        moves
	untaught     []float32      // for each type of the base, from 0 to 1: how far no example span is of it
	names        kernels.Matrix // the vector of each type's name
	coefficients []float32      // (heads, rows, types): what similarity to a row adds to each score
	packed       [heads]kernels.Packed
	shared       [heads][]float32 // by row: the sum of its coefficients
}

func (s *support) rows() int { return len(s.kinds) }

func newSupport(examples []marked, encoded *encoding, types int, t transitions, w *weighting) *support {
	s := &support{
		weighting: w, encoding: encoded.pack(w.sharpens),
		kinds: make([]int, encoded.rows-2*margin), types: types, moves: t.moves(types, transitionPower),
	}
	for row := range s.kinds {
		s.kinds[row] = types + 1
	}
	for at, m := range examples {
		kinds := s.kinds[encoded.starts[at]-margin:][:len(m.sentence)]
		for i := range kinds {
			kinds[i] = types
		}
		for _, span := range m.mentions {
			for i := span.from; i < span.to; i++ {
				kinds[i] = span.kind
			}
		}
	}
	for k := range encoded.baseTypes.Cols {
		untaught := float32(1)
		for row, kind := range s.kinds {
			if root := encoded.baseTypes.Row(margin + row)[k]; kind < types {
				untaught -= root * root
			}
		}
		s.untaught = append(s.untaught, max(untaught, 0))
	}
	return s
}

func (s *support) setCoefficients(flat []float32) {
	s.coefficients = flat
	coefficients := s.view(flat)
	for head := range coefficients {
		s.packed[head].Pack(coefficients[head].N(), kernels.Full)
		s.shared[head] = rowSums(nil, coefficients[head])
	}
}

func rowSums(sums []float32, m kernels.Matrix) []float32 {
	for row := range m.Rows {
		var sum float32
		for _, v := range m.Row(row) {
			sum += v
		}
		sums = append(sums, sum)
	}
	return sums
}

// addPrior adds the scores that need no example. A span is likelier where the base finds one, and on a word that is
// like the name of its type. It is less likely where the base finds a type that it finds in no example: otherwise
// teaching plans alone would make a plan of every person.
func (s *support) addPrior(text *encoding, out scores) {
	for i := range out[inside].Rows {
		row := margin + i
		for head := range text.baseOdds.Cols {
			kernels.Affine(out[head].Row(i), 1, s.baseWeight[head]*min(max(text.baseOdds.Row(row)[head], -maxBaseOdds), maxBaseOdds))
		}
		var untaught float32
		for k, share := range s.untaught {
			root := text.baseTypes.Row(row)[k]
			untaught += share * root * root
		}
		for t := range s.types {
			out[inside].Row(i)[t] += s.nameGain*kernels.Dot(s.names.Row(t), text.words.Row(row)) - untaughtPenalty*untaught
		}
	}
}

// matcher scores text against a support. It holds one goroutine's scratch space.
type matcher struct {
	comparison
	similarity kernels.Matrix
	nearest    []float32
}

// score sets out to the scores of a text's rows. With fitted false it has only the nearest neighbours' part.
func (m *matcher) score(text *encoding, s *support, fitted bool, out *scores) {
	out.resize(text.rows, s.types)
	for head := range out {
		clear(out[head].Data)
	}
	if fitted {
		s.addPrior(text, out.rows(margin, text.rows-margin))
	}
	m.eachBlock(text, s.encoding, func(from, to int) {
		m.similarity.Resize(to-from, s.rows())
		block := out.rows(from, to)
		m.addNearest(s, block[inside])
		if fitted {
			m.addFitted(s, block)
		}
	})
}

// addNearest adds by how much each type's nearest example token is nearer than the nearest outside one.
func (m *matcher) addNearest(s *support, out kernels.Matrix) {
	similarity := m.similarity.Row(0)
	for i := range out.Rows {
		m.blend(similarity, margin+i, &s.nearestBlend)
		m.nearest = append(m.nearest[:0], make([]float32, s.types+2)...)
		for row, kind := range s.kinds {
			if similarity[row] > m.nearest[kind] {
				m.nearest[kind] = similarity[row]
			}
		}
		for t, similarity := range m.nearest[:s.types] {
			out.Row(i)[t] += nearestGain * (similarity - m.nearest[s.types])
		}
	}
}

func (m *matcher) addFitted(s *support, out scores) {
	for head := range out {
		m.blendRows(m.similarity, &s.typedBlends[head])
		m.multiplier.Mul(out[head], m.similarity.N(), &s.packed[head], true)
		for i := range out[head].Rows {
			m.blend(m.similarity.Row(0), margin+i, &s.sharedBlends[head])
			kernels.Affine(out[head].Row(i), 1, kernels.Dot(m.similarity.Row(0), s.shared[head])+s.recallBias[head]*(1-1/float32(s.types)))
		}
	}
}

// nearestMentions gives each token the type of its nearest example token, and joins runs of one type.
// A mention's confidence is the least of its tokens' softmax over the types.
func nearestMentions(advantages kernels.Matrix) (mentions []mention) {
	const inverseTemperature = 3
	for i := range advantages.Rows {
		kind, best, total := -1, float32(0), 1.0
		for t, advantage := range advantages.Row(i) {
			if total += math.Exp(float64(inverseTemperature * advantage)); advantage > best {
				kind, best = t, advantage
			}
		}
		if kind >= 0 {
			mentions = extend(mentions, i, kind, math.Exp(float64(inverseTemperature*best))/total)
		}
	}
	return mentions
}

// extend adds token i to the last mention, if that ends there and is of its kind, and otherwise starts another.
func extend(mentions []mention, i, kind int, confidence float64) []mention {
	if last := len(mentions) - 1; last >= 0 && mentions[last].to == i && mentions[last].kind == kind {
		mentions[last].to, mentions[last].confidence = i+1, min(mentions[last].confidence, confidence)
		return mentions
	}
	return append(mentions, mention{i, i + 1, kind, confidence})
}
