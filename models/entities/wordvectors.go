package entities

import (
	"fmt"
	"math"
	"strings"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text/tokenize"
	"github.com/sluiceml/sluice/models/vectors"
)

const (
	// MaxVectorWords is the most word vectors that a model keeps. Names are rare words, so it is many.
	MaxVectorWords = 400_000
	// maxVectorBytes keeps fewer of long vectors: every command loads them, and every version holds them.
	maxVectorBytes = 48 << 20
	centreWords    = 50_000 // the commonest, whose mean is the origin
)

// WordVectors holds the direction of each word, in a byte a value. It may be empty.
type WordVectors struct {
	words  *tokenize.Digests // commonest first
	dim    int
	values []int8
}

// NewWordVectors takes a table, or nil. Of the spellings that fold to one token, the commonest counts.
func NewWordVectors(table *vectors.Table) *WordVectors {
	w := &WordVectors{words: new(tokenize.Digests)}
	if table == nil || len(table.Words) == 0 {
		return w
	}
	w.dim = table.Dim
	limit := min(len(table.Words), MaxVectorWords, maxVectorBytes/w.dim)
	w.values = make([]int8, 0, limit*w.dim)
	mean, row, common := make([]float32, w.dim), make([]float32, w.dim), min(len(table.Words), centreWords)
	for i := range common {
		kernels.Axpy(1/float32(common), table.Row(i), mean)
	}
	splitter := tokenize.Splitter{Punctuation: true}
	for i := 0; i < len(table.Words) && w.words.Len() < limit; i++ {
		tokens, next := splitter.Split(table.Words[i], 2), w.words.Len()
		if len(tokens) != 1 || w.words.Add(tokenize.DigestOf(tokens[0].Text)) != next {
			continue
		}
		copy(row, table.Row(i))
		kernels.Axpy(-1, mean, row)
		largest := float32(math.SmallestNonzeroFloat32)
		for _, v := range row {
			largest = max(largest, v, -v)
		}
		for _, v := range row {
			w.values = append(w.values, int8(math.RoundToEven(float64(v/largest*math.MaxInt8))))
		}
	}
	if w.words.Len() == 0 {
		w.dim = 0
	}
	return w
}

// lookUp sets vector to a word's, of length 1, and returns its rank. An unknown word has zeros and a negative rank.
func (w *WordVectors) lookUp(key string, vector []float32) (rank int) {
	if rank = w.words.Index([]byte(key)); rank < 0 {
		clear(vector)
		return rank
	}
	for i, v := range w.values[rank*w.dim:][:w.dim] {
		vector[i] = float32(v)
	}
	kernels.SetLength(vector, 1)
	return rank
}

// ofNames returns the direction of each name's words together, or zeros if none is known.
func (w *WordVectors) ofNames(names []string) kernels.Matrix {
	sums, vector := kernels.NewMatrix(len(names), w.dim), make([]float32, w.dim)
	for i, name := range names {
		for word := range strings.FieldsSeq(tokenize.Normalize(strings.ReplaceAll(name, "_", " "))) {
			w.lookUp(word, vector)
			kernels.Axpy(1, vector, sums.Row(i))
		}
		kernels.SetLength(sums.Row(i), 1)
	}
	return sums
}

// Save stores the vectors in b.
func (w *WordVectors) Save(b *bundle.Bundle) error {
	w.words.Save(b.Sub("words"))
	bundle.PutTensor(b, "values", w.values)
	return nil
}

// LoadWordVectors reads what Save stored.
func LoadWordVectors(b *bundle.Bundle) (w *WordVectors, err error) {
	w = new(WordVectors)
	if w.words, err = tokenize.LoadDigests(b.Sub("words")); err != nil {
		return nil, err
	}
	if w.values, err = bundle.Tensor[int8](b, "values"); err != nil {
		return nil, err
	}
	if w.dim = len(w.values) / max(w.words.Len(), 1); w.dim > vectors.MaxDim || len(w.values) != w.dim*w.words.Len() {
		return nil, fmt.Errorf("%w: its word vectors do not match its words", bundle.ErrCorrupt)
	}
	return w, nil
}
