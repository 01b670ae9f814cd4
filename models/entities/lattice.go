package entities

import (
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// A token has three scores for each type, all relative to being outside.
const (
	inside  = iota // for lying in a span of the type
	opening        // more, for being its first token
	closing        // more, for being its last
	heads
)

// scores is (tokens, types) for each head.
type scores [heads]kernels.Matrix

func (s *scores) resize(tokens, types int) {
	for head := range s {
		s[head].Resize(tokens, types)
	}
}

func (s *scores) rows(from, to int) (part scores) {
	for head := range s {
		part[head] = s[head].RowRange(from, to)
	}
	return part
}

// transitions are the probabilities of what follows a token, whatever the types.
type transitions struct {
	Enter    float64 `json:"enter"`    // after an outside token: a span
	Continue float64 `json:"continue"` // after a token of a span: more of it
	Switch   float64 `json:"switch"`   // after a token of a span: another span
}

func countTransitions(sentences []marked) transitions {
	var outside, entered, within, continued, switched float64
	for _, m := range sentences {
		outside += float64(len(m.sentence) + 1)
		for i, span := range m.mentions {
			length := float64(span.to - span.from)
			outside, within, continued = outside-length, within+length, continued+length-1
			if i > 0 && m.mentions[i-1].to == span.from {
				switched++
			} else {
				entered++
			}
		}
	}
	outside, within = outside+2, within+3 // add-one smoothing
	return transitions{Enter: (entered + 1) / outside, Continue: (continued + 1) / within, Switch: (switched + 1) / within}
}

func (t transitions) valid() bool {
	return min(t.Enter, t.Continue, t.Switch) > 0 && max(t.Enter, t.Continue+t.Switch) < 1
}

// moves are the factors by which a path's weight changes from one token to the next.
type moves struct{ stay, enter, extend, leave, change float64 }

// unitMoves leaves all to the scores.
var unitMoves = moves{1, 1, 1, 1, 1}

// moves shares the probability of a new span evenly among the types, and flattens all probabilities by a power.
func (t transitions) moves(types int, power float64) moves {
	flat := func(probability float64) float64 { return math.Pow(probability, power) }
	return moves{
		stay: flat(1 - t.Enter), enter: flat(t.Enter / float64(types)),
		extend: flat(t.Continue), leave: flat(1 - t.Continue - t.Switch), change: flat(t.Switch / float64(types)),
	}
}

// lattice sums and maximizes over all ways to cut one sentence into spans. Since transitions know no types, that takes
// time in proportion to tokens times types. It holds one goroutine's scratch space.
type lattice struct {
	moves
	tokens, types int
	factors       scores    // exponentials of the scores
	within, after []float64 // (tokens, types): the weight of paths up to, and on from, a token in a span
	steps         []step
}

// step holds a token's weights. The forward ones are divided by the scales so far, the backward ones by the later scales.
type step struct {
	scale    float64
	start    float64 // forward: of the paths on which a span may open here
	outside  float64 // forward: this token is outside
	finished float64 // backward: a span has closed here
}

// sum runs the forward and backward passes.
func (l *lattice) sum(s scores) {
	l.tokens, l.types = s[inside].Rows, s[inside].Cols
	l.factors.resize(l.tokens, l.types)
	for head := range s {
		copy(l.factors[head].Data, s[head].Data)
		kernels.Exp(l.factors[head].Data)
	}
	size := l.tokens * l.types
	l.within, l.after = slices.Grow(l.within[:0], size)[:size], slices.Grow(l.after[:0], size)[:size]
	l.steps = slices.Grow(l.steps[:0], l.tokens)[:l.tokens]
	l.backward(l.forward())
}

func (l *lattice) at(i int) (in, opens, closes []float32) {
	return l.factors[inside].Row(i), l.factors[opening].Row(i), l.factors[closing].Row(i)
}

func (l *lattice) forward() (total float64) {
	outside, closed := 1.0, 0.0
	for i := range l.tokens {
		in, opens, closes := l.at(i)
		start, within := outside*l.enter+closed*l.change, l.within[i*l.types:][:l.types]
		outside, closed = outside*l.stay+closed*l.leave, 0
		scale := outside
		for t := range within {
			weight := start * float64(opens[t])
			if i > 0 {
				weight += l.within[(i-1)*l.types+t] * l.extend
			}
			within[t] = weight * float64(in[t])
			scale += within[t]
		}
		shrink := 1 / scale
		for t := range within {
			within[t] *= shrink
			closed += within[t] * float64(closes[t])
		}
		outside *= shrink
		l.steps[i] = step{scale: scale, start: start, outside: outside}
	}
	return outside*l.stay + closed*l.leave
}

func (l *lattice) backward(total float64) {
	outside, opened := 1/total, 0.0 // of the next token
	for i := l.tokens - 1; i >= 0; i-- {
		in, opens, closes := l.at(i)
		finished, shrink := outside*l.leave+opened*l.change, 1/l.steps[i].scale
		outside, opened = (outside*l.stay+opened*l.enter)*shrink, 0
		for t := range l.types {
			weight := finished * float64(closes[t])
			if i+1 < l.tokens {
				weight += l.after[(i+1)*l.types+t] * l.extend
			}
			l.after[i*l.types+t] = weight * float64(in[t]) * shrink
			opened += l.after[i*l.types+t] * float64(opens[t])
		}
		l.steps[i].finished = finished
	}
}

// marginals sets out to the probability that each score counts. It follows sum.
func (l *lattice) marginals(out scores) {
	for i, step := range l.steps {
		in, opens, closes := l.at(i)
		pIn, pOpens, pCloses := out[inside].Row(i), out[opening].Row(i), out[closing].Row(i)
		for t := range l.types {
			within, after := l.within[i*l.types+t], l.after[i*l.types+t]
			pIn[t] = flushed(within * after * step.scale / float64(in[t]))
			pOpens[t] = flushed(step.start * float64(opens[t]) * after)
			pCloses[t] = flushed(within * float64(closes[t]) * step.finished)
		}
	}
}

// flushed keeps denormal numbers, which are slow, out of later products.
func flushed(probability float64) float32 {
	if probability < 1e-12 {
		return 0
	}
	return float32(probability)
}

// probability is that of exactly this mention. It follows sum.
func (l *lattice) probability(m mention) float64 {
	weight := l.steps[m.from].start * float64(l.factors[opening].Row(m.from)[m.kind]) / l.extend
	for i := m.from; i < m.to; i++ {
		weight *= l.extend * float64(l.factors[inside].Row(i)[m.kind]) / l.steps[i].scale
	}
	return min(weight*float64(l.factors[closing].Row(m.to - 1)[m.kind])*l.steps[m.to-1].finished, 1)
}

// best returns the mentions of the heaviest path (Viterbi), in order. It follows sum.
func (l *lattice) best() []mention {
	// A path is known by its last closed mention, which links to the one before.
	type link struct {
		mention
		before int
	}
	type path struct {
		weight     float64
		last, from int
	}
	heavier := func(a path, aMove float64, b path, bMove float64) path {
		if a.weight, b.weight = a.weight*aMove, b.weight*bMove; b.weight > a.weight {
			return b
		}
		return a
	}
	links, open := make([]link, l.tokens), make([]path, l.types)
	outside, closed := path{weight: 1, last: -1}, path{}
	for i, step := range l.steps {
		in, opens, closes := l.at(i)
		start := heavier(outside, l.enter, closed, l.change)
		outside, closed, start.from = heavier(outside, l.stay/step.scale, closed, l.leave/step.scale), path{last: i}, i
		for t := range open {
			open[t] = heavier(open[t], l.extend, start, float64(opens[t]))
			open[t].weight *= float64(in[t]) / step.scale
			if weight := open[t].weight * float64(closes[t]); weight > closed.weight {
				closed.weight, links[i] = weight, link{mention{from: open[t].from, to: i + 1, kind: t}, open[t].last}
			}
		}
	}
	var mentions []mention
	for at := heavier(outside, l.stay, closed, l.leave).last; at >= 0; at = links[at].before {
		links[at].confidence = l.probability(links[at].mention)
		mentions = append(mentions, links[at].mention)
	}
	slices.Reverse(mentions)
	return mentions
}
