package entities

import (
	"fmt"
	"math"
	"strings"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Encoder is a pretrained encoder, under the name that the user knows it by. Its zero value is none.
type Encoder struct {
	Name string
	*encoder.Encoder
}

// EnglishEncoder is the default for English.
const EnglishEncoder = "intfloat/e5-small-v2"

// DefaultEncoders returns the published encoders that suit some examples, the best first. Their middle layers tell spans
// apart better than those of larger models that were trained for whole sentences.
func DefaultEncoders(examples []Example) []string {
	const sampled = 500
	var texts []string
	for i := 0; i < len(examples); i += len(examples)/sampled + 1 {
		var text strings.Builder
		examples[i].Pieces(func(piece string, span *Span) {
			if span == nil { // Names say little of the language around them.
				text.WriteString(piece)
			}
		})
		texts = append(texts, text.String())
	}
	if encoder.IsEnglish(texts) {
		return []string{EnglishEncoder, encoder.Default}
	}
	return []string{"google-bert/bert-base-multilingual-cased", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
}

type encoderHeader struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Layers int    `json:"layers"` // that are run
}

// header chooses the layers. The upper half of most encoders serves the task that they were trained for, and blurs what
// each token is. If that task was to tag tokens, nearly all of it helps.
func (e Encoder) header() *encoderHeader {
	if e.Encoder == nil {
		return nil
	}
	layers := (e.Layers + 1) / 2
	if len(e.Tags) > 0 {
		layers = e.Layers - e.Layers/6
	}
	return &encoderHeader{Name: e.Name, ID: e.ID(), Layers: layers}
}

// contextual gives each token a vector that depends on its sentence. It is read-only. A nil one stands for no encoder.
type contextual struct {
	Encoder
	layers int
	// Each value is standardized, or a few large ones would decide every cosine.
	scale, shift []float32
}

// newContextual measures the encoder's values on a sample.
func newContextual(e Encoder, sample []sentence) *contextual {
	// A prior of a few tokens with mean zero and the common variance is added, so that one short example can be a sample.
	const priorTokens = 10
	c := &contextual{Encoder: e, layers: e.header().Layers, scale: make([]float32, e.Width()), shift: make([]float32, e.Width())}
	var vectors kernels.Matrix
	newPieceReader(e.Lower(c.layers)).read(sample, &vectors)
	common := float64(kernels.Dot(vectors.Data, vectors.Data)+1) / float64(len(vectors.Data)+1)
	for j := range vectors.Cols {
		sum, squares, count := 0.0, priorTokens*common, float64(vectors.Rows+priorTokens)
		for i := range vectors.Rows {
			value := float64(vectors.Row(i)[j])
			sum, squares = sum+value, squares+value*value
		}
		mean := sum / count
		scale := 1 / math.Sqrt(squares/count-mean*mean)
		c.scale[j], c.shift[j] = float32(scale), float32(-mean*scale)
	}
	return c
}

func (c *contextual) save(b *bundle.Bundle) {
	if c != nil {
		c.Share(b)
		bundle.PutTensor(b, "context/scale", c.scale, c.Width())
		bundle.PutTensor(b, "context/shift", c.shift, c.Width())
	}
}

func loadContextual(b *bundle.Bundle, h *encoderHeader) (c *contextual, err error) {
	if h == nil {
		return nil, nil
	}
	c = &contextual{Encoder: Encoder{Name: h.Name}, layers: h.Layers}
	if c.Encoder.Encoder, err = encoder.LoadShared(b, h.ID); err != nil {
		return nil, err
	}
	if c.scale, err = bundle.Tensor[float32](b, "context/scale", c.Width()); err != nil {
		return nil, err
	}
	if c.shift, err = bundle.Tensor[float32](b, "context/shift", c.Width()); err != nil {
		return nil, err
	}
	if h.Layers < 1 || h.Layers > c.Layers || !(kernels.Dot(c.scale, c.scale)+kernels.Dot(c.shift, c.shift) < 1e30) {
		return nil, fmt.Errorf("%w: its encoder's settings are out of range", bundle.ErrCorrupt)
	}
	return c, nil
}

// contextReader holds one goroutine's scratch space. A nil one reads nothing.
type contextReader struct {
	*contextual
	pieces  *pieceReader
	vectors kernels.Matrix
}

func (c *contextual) newReader() *contextReader {
	if c == nil {
		return nil
	}
	return &contextReader{contextual: c, pieces: newPieceReader(c.Lower(c.layers))}
}

// read returns a vector of length 1 for each token. The caller may change them, until the next call.
func (r *contextReader) read(sentences []sentence) kernels.Matrix {
	if r == nil {
		return kernels.Matrix{}
	}
	r.pieces.read(sentences, &r.vectors)
	for i := range r.vectors.Rows {
		vector := r.vectors.Row(i)
		kernels.MulAdd(vector, vector, r.scale, r.shift)
		kernels.SetLength(vector, 1)
	}
	return r.vectors
}
