// Package encoder runs pretrained transformers of the BERT kind (Devlin et al. 2019): BERT, XLM-R and MPNet.
//
// Import turns a Hugging Face checkpoint into a bundle, and Load opens that. A Session gives token vectors and text
// vectors, as Sentence-BERT does (Reimers and Gurevych 2019). UpperLayers and Tuned are the two halves of fine-tuning.
//
// Products are taken in 8 bits where the processor has them. Tokens of many texts are stacked with no padding, and
// each has its own scale, so a text's vector never depends on the texts beside it.
package encoder

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"sync"
	"weak"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
)

// Format is the version of a stored encoder. It also changes when the same checkpoint would give other vectors.
const Format = 1

const manifestName = "encoder"

type manifest struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Settings
}

// Encoder is read-only, and shared between goroutines.
type Encoder struct {
	Settings
	id        string
	stored    *bundle.Bundle
	tokenizer *tokenizer.Tokenizer
	base      *Encoder // keeps the one that this is derived from in loaded

	words, positions kernels.Matrix
	embeddingNorm    norm
	heads            kernels.Heads
	layers           []*layer
	tags             *dense // nil unless the checkpoint classifies tokens
}

// loaded holds the encoders that are in use by id, so that a process packs each one's weights once.
var loaded sync.Map

// Load opens a bundle that Import made. The bundle must not change afterwards.
func Load(b *bundle.Bundle) (*Encoder, error) {
	stored, err := bundle.JSON[manifest](b, manifestName)
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(stored.Format, Format); err != nil {
		return nil, err
	}
	if known, found := loaded.Load(stored.ID); found {
		if e := known.(weak.Pointer[Encoder]).Value(); e != nil {
			return e, nil
		}
	}
	e, err := open(b, stored, stored.Layers)
	if err != nil {
		return nil, err
	}
	pointer := weak.Make(e)
	loaded.Store(e.id, pointer)
	runtime.AddCleanup(e, func(id string) { loaded.CompareAndDelete(id, pointer) }, e.id)
	return e, nil
}

// open reads the embeddings, and the first layers.
func open(b *bundle.Bundle, stored manifest, layers int) (e *Encoder, err error) {
	if err := stored.validate(); err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	e = &Encoder{Settings: stored.Settings, id: stored.ID, stored: b, heads: kernels.Heads{Count: stored.Heads}}
	if e.tokenizer, err = tokenizer.Load(b.Sub("tokenizer")); err != nil {
		return nil, err
	}
	if e.tokenizer.Size() > e.Vocabulary {
		return nil, fmt.Errorf("%w: its tokenizer has more tokens than its weights", bundle.ErrCorrupt)
	}
	r := &tensors{from: b}
	e.words, e.positions = r.matrix("words", e.Vocabulary, e.Hidden), r.matrix("positions", e.Positions, e.Hidden)
	e.embeddingNorm = r.norm("embedding-norm", e.Hidden)
	if e.Buckets > 0 {
		e.heads.Bias = e.relativeBias(r.matrix("relative-bias", e.Buckets, e.Heads))
	}
	if len(e.Tags) > 0 {
		e.tags = new(r.dense("tags", e.Hidden, len(e.Tags)))
	}
	for i := range layers {
		e.layers = append(e.layers, e.readLayer(r, r, i))
	}
	return e, r.err
}

// relativeBias spreads MPNet's buckets of distance (Song et al. 2020) over every distance. Keys before the query have the
// first half of the buckets. Half of those hold one distance each, and the others grow in equal ratios up to 128.
func (e *Encoder) relativeBias(buckets kernels.Matrix) kernels.Matrix {
	const farthest = 128
	bias, half := kernels.NewMatrix(e.Heads, 2*e.Positions-1), e.Buckets/2
	exact, unscale := float64(half/2), float32(math.Sqrt(float64(e.Hidden/e.Heads)))
	for at := 0; at < bias.Cols && buckets.Data != nil; at++ {
		after := at - bias.Cols/2
		bucket := max(after, -after)
		if distance := float64(bucket); distance >= exact {
			bucket = min(int(exact+exact*math.Log2(distance/exact)/math.Log2(farthest/exact)), half-1)
		}
		if after < 0 {
			bucket += half
		}
		for head, value := range buckets.Row(bucket) {
			bias.Row(head)[at] = value * unscale
		}
	}
	return bias
}

// ID is a hash of the checkpoint's content.
func (e *Encoder) ID() string { return e.id }

// Width is the number of values in a vector.
func (e *Encoder) Width() int { return e.Hidden }

// Tokenizer returns the encoder's own.
func (e *Encoder) Tokenizer() *tokenizer.Tokenizer { return e.tokenizer }

// Share makes the checkpoint a shared part of a model's bundle. The model must keep the ID.
func (e *Encoder) Share(b *bundle.Bundle) { b.Share(e.id, e.stored) }

// LoadShared returns the encoder that Share put into a bundle.
func LoadShared(b *bundle.Bundle, id string) (*Encoder, error) {
	part, err := b.Shared(id)
	if err != nil {
		return nil, err
	}
	return Load(part)
}

// derived returns a copy to change, which shares the weights.
func (e *Encoder) derived() *Encoder {
	other := *e
	other.base = e
	return &other
}

// Lower returns an encoder of the first layers alone.
func (e *Encoder) Lower(layers int) *Encoder {
	lower := e.derived()
	lower.Layers, lower.layers = layers, e.layers[:layers:layers]
	return lower
}

// UsualTokens is how much of a text a job reads unless it says otherwise. Attention's time grows with the square of it.
const UsualTokens = 256

// Reading returns an encoder that reads at most that many tokens of a text, or as many as its positions allow.
// With 0 it reads UsualTokens, or the checkpoint's own limit if that is lower.
func (e *Encoder) Reading(tokens int) *Encoder {
	other := e.derived()
	tokens = cmp.Or(tokens, min(e.MaxTokens, UsualTokens))
	other.MaxTokens = min(max(tokens, minTokens), e.Positions-e.FirstPosition)
	return other
}
