package entities

import (
	"math"

	"github.com/sluiceml/sluice/models/kernels"
	"github.com/sluiceml/sluice/models/neural/nn"
)

const (
	// margin is the number of blank rows around each sentence: as far as likeness looks to either side.
	margin       = 2
	spellingSize = 63
	faintest     = 1e-6 // added to probabilities before their logarithm
)

// encoding is a few sentences as vectors, a row for each token and each blank between them. Teaching and tagging know
// no more of an encoder than this.
type encoding struct {
	starts []int          // the first row of each sentence
	words  kernels.Matrix // of length 1: meaning and spelling
	shapes kernels.Matrix
	// The rest is the base's, and has no columns without one.
	states   kernels.Matrix // of length 1
	verdicts kernels.Matrix // the root of each type's probability
	leanings kernels.Matrix // for each head, the log-odds that it holds, whatever the type
}

func (e *encoding) rows() int { return e.words.Rows }

// encoder holds one goroutine's scratch space.
type encoder struct {
	vectors    *WordVectors
	base       *tagger // or nil
	feeder     feeder
	network    *nn.Network
	batch      nn.Batch
	chances    kernels.Matrix // (tokens, tags)
	multiplier kernels.Multiplier
}

func (m *Model) newEncoder() *encoder {
	e := &encoder{vectors: m.vectors, base: m.base, batch: nn.Batch{Lookups: make([]nn.Bags, 1)}}
	if m.base != nil {
		e.feeder = m.base.newFeeder()
		e.network, _ = m.base.states(nil)
	}
	return e
}

func (e *encoder) encode(sentences []sentence, out *encoding) {
	rows := margin
	out.starts = out.starts[:0]
	for _, s := range sentences {
		out.starts, rows = append(out.starts, rows), rows+len(s)+margin
	}
	zero(&out.words, rows, e.vectors.dim+spellingSize+1)
	zero(&out.shapes, rows, shapeSize)
	for row := range rows {
		out.words.Row(row)[out.words.Cols-1] = 1 // Blanks are alike, and like nothing else.
	}
	for at, s := range sentences {
		style := s.style()
		for i, t := range s {
			row := out.starts[at] + i
			s.shape(out.shapes.Row(row), i, e.describeWord(t, out.words.Row(row)), style)
		}
	}
	if e.base != nil {
		e.consultBase(sentences, out)
	}
}

func zero(m *kernels.Matrix, rows, cols int) {
	m.Resize(rows, cols)
	clear(m.Data)
}

// describeWord joins a word's vector to its hashed trigrams, which are all that an unknown word has. It returns its rank.
func (e *encoder) describeWord(t token, word []float32) (rank int) {
	clear(word)
	rank = e.vectors.lookUp(t.key, word[:e.vectors.dim])
	spelling := word[e.vectors.dim:][:spellingSize]
	count := func(gram uint32) {
		for range 2 { // Two places make a collision half as telling.
			gram = (gram ^ gram>>15) * 0x9e3779b1
			spelling[(gram>>8)%spellingSize] += float32(gram>>31)*2 - 1
		}
	}
	const threeBytes = 1<<24 - 1
	exact, pattern := uint32(' '), uint32(' ') // In the pattern all digits are alike.
	for i := range len(t.key) + 1 {
		c := uint32(' ')
		if i < len(t.key) {
			c = uint32(t.key[i])
		}
		exact = exact<<8 | c
		if '0' <= c && c <= '9' {
			c = '0'
		}
		if pattern = pattern<<8 | c; i > 0 {
			count(exact & threeBytes)
			count(pattern & threeBytes)
		}
	}
	setLength(spelling, spellingLength)
	setLength(word, 1)
	return rank
}

func (e *encoder) consultBase(sentences []sentence, out *encoding) {
	e.feeder.begin(&e.batch)
	for _, s := range sentences {
		e.feeder.add(&e.batch, s, nil)
	}
	states, named := e.network.Infer(&e.batch), e.base.weights.Named()
	e.chances.Resize(states.Rows, e.base.tags())
	e.multiplier.Product(e.chances, states.N(), named[outputLayer+"/weights"].N(), kernels.Full, false)
	zero(&out.states, out.rows(), states.Cols)
	zero(&out.verdicts, out.rows(), len(e.base.Types))
	zero(&out.leanings, out.rows(), heads)
	next := 0
	for at, s := range sentences {
		for row := out.starts[at]; row < out.starts[at]+len(s); row, next = row+1, next+1 {
			copy(out.states.Row(row), states.Row(next))
			setLength(out.states.Row(row), 1)
			kernels.Axpy(1, named[outputLayer+"/bias"].Data, e.chances.Row(next))
			nn.Softmax(e.chances.Row(next))
			summarize(e.chances.Row(next), out.verdicts.Row(row), out.leanings.Row(row))
		}
	}
}

// summarize turns the probabilities of a token's tags into its verdicts and leanings.
func summarize(tags, verdicts, leanings []float32) {
	var within, first, last float32
	for t := range verdicts {
		p := tags[1+places*t:][:places]
		all := p[0] + p[placeFirst] + p[placeLast] + p[placeFirst+placeLast]
		verdicts[t] = float32(math.Sqrt(float64(all)))
		within, first, last = within+all, first+p[placeFirst]+p[placeFirst+placeLast], last+p[placeLast]+p[placeFirst+placeLast]
	}
	leanings[inside], leanings[opening], leanings[closing] = logOdds(within, tags[0]), logOdds(first, within-first), logOdds(last, within-last)
}

func logOdds(yes, no float32) float32 {
	return float32(math.Log((float64(max(yes, 0)) + faintest) / (float64(max(no, 0)) + faintest)))
}

// baseScores sets out to the scores under which a path weighs as its tags do by the base.
func (e *encoding) baseScores(out *scores) {
	out.resize(e.rows(), e.verdicts.Cols)
	for row := range e.rows() {
		leanings, verdicts := e.leanings.Row(row), e.verdicts.Row(row)
		middle := leanings[inside] - softplus(leanings[opening]) - softplus(leanings[closing])
		within := kernels.Dot(verdicts, verdicts)
		for t, root := range verdicts {
			out[inside].Row(row)[t] = middle + logOdds(root*root, within)
			out[opening].Row(row)[t], out[closing].Row(row)[t] = leanings[opening], leanings[closing]
		}
	}
}

func softplus(x float32) float32 { return float32(math.Log1p(math.Exp(float64(x)))) }
