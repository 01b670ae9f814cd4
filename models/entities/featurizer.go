package entities

import (
	"math"
	"strings"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	// margin is the number of blank rows around each sentence: as far as similarity looks to either side.
	margin         = 2
	spellingSize   = 63
	minProbability = 1e-6 // added to probabilities before their logarithm
)

// encoding is a few sentences as vectors, a row for each token and each blank between them. It is all that teaching and
// tagging use of a text.
type encoding struct {
	starts []int // the first row of each sentence
	rows   int
	words  kernels.Matrix // of length 1: meaning, and with no encoder spelling
	shapes kernels.Matrix
	// The rest is the base's, and has no columns without one.
	states    kernels.Matrix // of length 1
	baseTypes kernels.Matrix // the root of each type's probability
	baseOdds  kernels.Matrix // for each head, the log-odds that it holds, whatever the type
}

// featurizer makes encodings. It holds one goroutine's scratch space.
type featurizer struct {
	vectors          *WordVectors
	base             *tagger        // or nil
	ofTaught, ofBase *contextReader // nil with no encoder, and the same if both have the same
	batcher          batcher
	network          *nn.Network
	batch            nn.Batch
	probabilities    kernels.Matrix // (tokens, tags)
	multiplier       kernels.Multiplier
}

func (m *Model) newFeaturizer() *featurizer {
	e := &featurizer{vectors: m.vectors, base: m.base, batch: nn.Batch{Lookups: make([]nn.Bags, 1)}}
	if m.base != nil {
		e.batcher, e.ofBase = m.base.newBatcher(), m.base.context.newReader()
		e.network, _ = m.base.states(nil)
	}
	if m.taught != nil {
		if e.ofTaught = e.ofBase; m.base == nil || m.base.context != m.taught.context {
			e.ofTaught = m.taught.context.newReader()
		}
	}
	return e
}

func (e *encoding) layOut(sentences []sentence) {
	e.starts, e.rows = e.starts[:0], margin
	for _, s := range sentences {
		e.starts, e.rows = append(e.starts, e.rows), e.rows+len(s)+margin
	}
}

// encode sets all parts of out, for the taught types.
func (e *featurizer) encode(sentences []sentence, out *encoding) {
	out.layOut(sentences)
	inContext := e.ofTaught.read(sentences)
	zero(&out.shapes, out.rows, shapeSize)
	if e.ofTaught != nil {
		zero(&out.words, out.rows, inContext.Cols+e.vectors.dim)
	} else {
		zero(&out.words, out.rows, e.vectors.dim+spellingSize+1)
		for row := range out.rows {
			out.words.Row(row)[out.words.Cols-1] = 1 // Blanks are alike, and like nothing else.
		}
	}
	next := 0
	for at, s := range sentences {
		style := s.style()
		for i, t := range s {
			row, rank := out.starts[at]+i, 0
			if e.ofTaught != nil {
				rank = e.describeInContext(t, inContext.Row(next), out.words.Row(row))
			} else {
				rank = e.describeWord(t, out.words.Row(row))
			}
			s.shape(out.shapes.Row(row), i, rank, style)
			next++
		}
	}
	if e.ofBase != e.ofTaught {
		inContext = e.ofBase.read(sentences)
	}
	if e.base != nil {
		e.runBase(sentences, inContext, out)
	}
}

// encodeForBase sets only the base's parts of out.
func (e *featurizer) encodeForBase(sentences []sentence, out *encoding) {
	out.layOut(sentences)
	e.runBase(sentences, e.ofBase.read(sentences), out)
}

// describeNames returns the direction of each type's name, to compare with the first columns of an encoding's words.
func (e *featurizer) describeNames(types []string) kernels.Matrix {
	if e.ofTaught == nil {
		return e.vectors.ofNames(types)
	}
	var r reader
	names := kernels.NewMatrix(len(types), e.ofTaught.Width())
	for i, name := range types {
		words := e.ofTaught.read(cut(r.tokens(tokenize.Normalize(strings.ReplaceAll(name, "_", " ")))))
		for word := range words.Rows {
			kernels.Axpy(1, words.Row(word), names.Row(i))
		}
		kernels.SetLength(names.Row(i), 1)
	}
	return names
}

// describeInContext joins the encoder's vector of a token to its word vector, if there are any. It returns its rank.
func (e *featurizer) describeInContext(t token, inContext, word []float32) (rank int) {
	vector := word[copy(word, inContext):]
	rank = e.vectors.lookUp(t.key, vector)
	kernels.SetLength(vector, wordVectorLength)
	kernels.SetLength(word, 1)
	return rank
}

func zero(m *kernels.Matrix, rows, cols int) {
	m.Resize(rows, cols)
	clear(m.Data)
}

// describeWord joins a word's vector to its hashed trigrams, which are all that an unknown word has. It returns its rank.
func (e *featurizer) describeWord(t token, word []float32) (rank int) {
	clear(word)
	rank = e.vectors.lookUp(t.key, word[:e.vectors.dim])
	spelling := word[e.vectors.dim:][:spellingSize]
	count := func(gram uint32) {
		for range 2 { // Hashing to two places halves the harm of a collision.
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
	kernels.SetLength(spelling, spellingLength)
	kernels.SetLength(word, 1)
	return rank
}

func (e *featurizer) runBase(sentences []sentence, inContext kernels.Matrix, out *encoding) {
	e.batcher.begin(&e.batch)
	for _, s := range sentences {
		e.batcher.add(&e.batch, s, nil)
	}
	kernels.Affine(inContext.Data, vectorGain, 0)
	copy(e.batcher.contextRows(&e.batch).Data, inContext.Data)
	states, named := e.network.Infer(&e.batch), e.base.weights.Named()
	e.probabilities.Resize(states.Rows, e.base.tags())
	e.multiplier.Product(e.probabilities, states.N(), named[outputLayer+"/weights"].N(), kernels.Full, false)
	zero(&out.states, out.rows, states.Cols)
	zero(&out.baseTypes, out.rows, len(e.base.Types))
	zero(&out.baseOdds, out.rows, heads)
	next := 0
	for at, s := range sentences {
		for row := out.starts[at]; row < out.starts[at]+len(s); row, next = row+1, next+1 {
			copy(out.states.Row(row), states.Row(next))
			kernels.SetLength(out.states.Row(row), 1)
			kernels.Axpy(1, named[outputLayer+"/bias"].Data, e.probabilities.Row(next))
			kernels.Softmax(e.probabilities.Row(next))
			summarize(e.probabilities.Row(next), out.baseTypes.Row(row), out.baseOdds.Row(row))
		}
	}
}

// summarize turns the probabilities of a token's tags into the root of each type's probability, and each head's log-odds.
func summarize(tags, baseTypes, baseOdds []float32) {
	var within, first, last float32
	for t := range baseTypes {
		p := tags[1+places*t:][:places]
		all := p[0] + p[placeFirst] + p[placeLast] + p[placeFirst+placeLast]
		baseTypes[t] = float32(math.Sqrt(float64(all)))
		within, first, last = within+all, first+p[placeFirst]+p[placeFirst+placeLast], last+p[placeLast]+p[placeFirst+placeLast]
	}
	baseOdds[inside] = logOdds(within, tags[0])
	baseOdds[opening], baseOdds[closing] = logOdds(first, within-first), logOdds(last, within-last)
}

func logOdds(yes, no float32) float32 {
	return float32(math.Log((float64(max(yes, 0)) + minProbability) / (float64(max(no, 0)) + minProbability)))
}

// baseScores sets out to the scores under which a path's weight is the base's probability of its tags.
func (e *encoding) baseScores(out *scores) {
	out.resize(e.rows, e.baseTypes.Cols)
	for row := range e.rows {
		baseOdds, baseTypes := e.baseOdds.Row(row), e.baseTypes.Row(row)
		middle := baseOdds[inside] - softplus(baseOdds[opening]) - softplus(baseOdds[closing])
		within := kernels.Dot(baseTypes, baseTypes)
		for t, root := range baseTypes {
			out[inside].Row(row)[t] = middle + logOdds(root*root, within)
			out[opening].Row(row)[t], out[closing].Row(row)[t] = baseOdds[opening], baseOdds[closing]
		}
	}
}

func softplus(x float32) float32 { return float32(math.Log1p(math.Exp(float64(x)))) }
