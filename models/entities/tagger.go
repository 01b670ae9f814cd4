package entities

import (
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/neural/lexicon"
)

const (
	embeddingSize = 128
	outputLayer   = "output"
	// vectorGain brings the values of a word vector of length 1 near to those of a shape.
	vectorGain = 3
)

// A token's tag is 0 outside, and otherwise 1 + places*type + the sum of those of these that hold.
const (
	placeFirst = 1
	placeLast  = 2
	places     = 4
)

// tagger is the base: a BiLSTM that gives each token a state and a tag. It is read-only once trained.
type tagger struct {
	taggerHeader
	vectors *WordVectors
	context *contextual      // nil with no encoder
	lexicon *lexicon.Lexicon // With an encoder, it only tells which words are familiar.
	weights *nn.Weights
}

type taggerHeader struct {
	Config      Config         `json:"config"`
	Types       []string       `json:"types"` // sorted
	Transitions transitions    `json:"transitions"`
	Encoder     *encoderHeader `json:"encoder,omitempty"`
}

func (t *tagger) tags() int { return 1 + places*len(t.Types) }

// contextOf returns the tagger's encoder if it is the given one, and otherwise nil. Either may be nil.
func (t *tagger) contextOf(h *encoderHeader) *contextual {
	if t == nil || h == nil || t.Encoder == nil || t.Encoder.ID != h.ID || t.Encoder.Layers != h.Layers {
		return nil
	}
	return t.context
}

// wordRows is the number of rows that are learned for words and subwords. Beside an encoder they would only overfit.
func (t *tagger) wordRows() int {
	if t.context != nil {
		return 0
	}
	return t.lexicon.Rows()
}

// states returns the network up to its states, (T, 2*Hidden). Its table has the words' rows, then one for each value
// of a shape and of a word vector: so the vectors stay as they are, and only their projection is learned.
func (t *tagger) states(first nn.Init) (*nn.Network, *nn.Node) {
	n := nn.New(t.weights)
	x := n.Embed("tokens", t.wordRows()+shapeSize+t.vectors.dim, embeddingSize, first)
	if t.context != nil {
		x = n.Add(x, n.Dense("context", n.Dropout(n.Input(t.context.Width()), t.Config.Dropout), embeddingSize, nn.Constant(0)))
	}
	return n, n.LSTM("lstm", n.Dropout(x, t.Config.Dropout), t.Config.Hidden, 2)
}

// logits returns the whole network.
func (t *tagger) logits(first nn.Init) (*nn.Network, *nn.Node) {
	n, states := t.states(first)
	return n, n.Dense(outputLayer, n.Dropout(states, t.Config.Dropout), t.tags(), nn.Constant(0))
}

// batcher fills batches for a tagger. Shapes depend on the sentence, so no two tokens share a bag.
type batcher struct {
	*tagger
	values []float32 // a shape, then a word vector
}

func (t *tagger) newBatcher() batcher { return batcher{t, make([]float32, shapeSize+t.vectors.dim)} }

func (batcher) begin(batch *nn.Batch) {
	batch.Texts.Reset()
	batch.Labels.Reset()
	batch.Lookups[0].Reset()
	batch.Lookups[0].End() // the blank
}

// add appends a sentence. In training, random drops part of what is known of some tokens; otherwise it is nil.
func (f batcher) add(batch *nn.Batch, s sentence, random *rand.Rand) {
	bags, style := &batch.Lookups[0], s.style()
	drop := func(share float64) bool { return random != nil && random.Float64() < share }
	for i, t := range s {
		key := t.key
		if drop(vectorDropout) {
			key = ""
		}
		rank := f.vectors.lookUp(key, f.values[shapeSize:])
		s.shape(f.values[:shapeSize], i, rank, style)
		if f.context == nil && (rank >= 0 && !drop(spellingDropout) || rank < 0 && !drop(wordDropout)) {
			f.lexicon.Describe([]byte(t.key), bags)
		}
		for at, value := range f.values {
			if at >= shapeSize {
				value *= vectorGain
			}
			if value != 0 {
				bags.Add(int32(f.wordRows()+at), value)
			}
		}
		batch.Texts.Values = append(batch.Texts.Values, int32(bags.Len()))
		bags.End()
	}
	batch.Texts.End()
}

// contextRows returns the place for the encoder's vector of each token that has been added. It is empty with no encoder.
func (f batcher) contextRows(batch *nn.Batch) kernels.Matrix {
	if f.context == nil {
		return kernels.Matrix{}
	}
	batch.States.Resize(batch.Lookups[0].Len(), f.context.Width())
	clear(batch.States.Row(0)) // the blank
	return batch.States.RowRange(1, batch.States.Rows)
}

func (t *tagger) save(b *bundle.Bundle) {
	t.context.save(b)
	t.lexicon.Save(b.Sub("lexicon"))
	t.weights.Save(b.Sub("weights"))
}

func loadTagger(b *bundle.Bundle, header taggerHeader, vectors *WordVectors) (t *tagger, err error) {
	t = &tagger{taggerHeader: header, vectors: vectors, weights: nn.StoredWeights(b.Sub("weights"))}
	if t.lexicon, err = lexicon.Load(b.Sub("lexicon")); err != nil {
		return nil, err
	}
	if t.context, err = loadContextual(b, header.Encoder); err != nil {
		return nil, err
	}
	t.logits(nil)
	return t, t.weights.Err()
}
