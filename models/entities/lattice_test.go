package entities

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

// everyPath lists all ways to cut tokens into mentions.
func everyPath(from, tokens, types int) [][]mention {
	if from == tokens {
		return [][]mention{nil}
	}
	paths := everyPath(from+1, tokens, types)
	for to := from + 1; to <= tokens; to++ {
		for kind := range types {
			for _, rest := range everyPath(to, tokens, types) {
				paths = append(paths, append([]mention{{from: from, to: to, kind: kind}}, rest...))
			}
		}
	}
	return paths
}

func weigh(path []mention, s scores, m moves) float64 {
	weight, at := 1.0, 0
	for i, span := range path {
		switch {
		case i == 0:
			weight *= math.Pow(m.stay, float64(span.from)) * m.enter
		case span.from == at:
			weight *= m.change
		default:
			weight *= m.leave * math.Pow(m.stay, float64(span.from-at-1)) * m.enter
		}
		score := s[opening].Row(span.from)[span.kind] + s[closing].Row(span.to - 1)[span.kind]
		for at = span.from; at < span.to; at++ {
			score += s[inside].Row(at)[span.kind]
		}
		weight *= math.Exp(float64(score)) * math.Pow(m.extend, float64(span.to-span.from-1))
	}
	if len(path) == 0 {
		return math.Pow(m.stay, float64(s[inside].Rows+1))
	}
	return weight * m.leave * math.Pow(m.stay, float64(s[inside].Rows-at))
}

func TestLatticeAgreesWithEnumeration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tokens, types := rapid.IntRange(1, 5).Draw(t, "tokens"), rapid.IntRange(1, 3).Draw(t, "types")
		var s, got, want scores
		s.resize(tokens, types)
		got.resize(tokens, types)
		want.resize(tokens, types)
		for head := range s {
			copy(s[head].Data, rapid.SliceOfN(rapid.Float32Range(-8, 8), tokens*types, tokens*types).Draw(t, "scores"))
		}
		l := lattice{moves: transitions{0.1, 0.5, 0.05}.moves(types, rapid.Float64Range(0, 1).Draw(t, "power"))}
		l.sum(s)
		l.marginals(got)

		paths := everyPath(0, tokens, types)
		var total, heaviest float64
		for _, path := range paths {
			total, heaviest = total+weigh(path, s, l.moves), max(heaviest, weigh(path, s, l.moves))
		}
		ofMention := map[mention]float64{}
		for _, path := range paths {
			share := weigh(path, s, l.moves) / total
			for _, m := range path {
				ofMention[m] += share
				want[opening].Row(m.from)[m.kind] += float32(share)
				want[closing].Row(m.to - 1)[m.kind] += float32(share)
				for i := m.from; i < m.to; i++ {
					want[inside].Row(i)[m.kind] += float32(share)
				}
			}
		}
		for head := range want {
			require.InDeltaSlice(t, want[head].Data, got[head].Data, 1e-3)
		}
		best := l.best()
		require.InEpsilon(t, heaviest, weigh(best, s, l.moves), 1e-3)
		for _, m := range best {
			require.InDelta(t, ofMention[mention{from: m.from, to: m.to, kind: m.kind}], m.confidence, 1e-3)
		}
	})
}

func TestLatticeSurvivesExtremeScores(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const tokens, types = 30, 2
		var s, probabilities scores
		s.resize(tokens, types)
		probabilities.resize(tokens, types)
		for head := range s {
			copy(s[head].Data, rapid.SliceOfN(rapid.SampledFrom([]float32{-500, 0, 500}), tokens*types, tokens*types).Draw(t, "scores"))
		}
		l := lattice{moves: unitMoves}
		l.sum(s)
		l.marginals(probabilities)
		for _, part := range probabilities {
			require.False(t, slices.ContainsFunc(part.Data, func(p float32) bool { return !(p >= 0 && p <= 1.001) }))
		}
	})
}
