package topics

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

const (
	wordWidth  = 128
	iterations = 4
	stemLength = 5 // characters
)

// sparse is a text's TF-IDF vector.
type sparse struct {
	terms   []int32
	weights []float32
}

// WordVectors returns a vector of unit length for each text, from these texts' words alone: latent semantic analysis
// (Deerwester et al. 1990), by subspace iteration. A text that shares no word with another has the zero vector.
func WordVectors(ctx context.Context, texts []string) (kernels.Matrix, error) {
	rows, terms := weighTerms(texts)
	vectors, basis := kernels.NewMatrix(len(texts), wordWidth), kernels.NewMatrix(terms, wordWidth)
	if terms == 0 {
		return vectors, nil
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range vectors.Data {
		vectors.Data[i] = float32(random.NormFloat64())
	}
	for range iterations {
		if err := ctx.Err(); err != nil {
			return vectors, err
		}
		clear(basis.Data)
		for i, row := range rows {
			kernels.Scatter(vectors.Row(i), basis, row.terms, row.weights)
		}
		orthonormalize(basis)
		clear(vectors.Data)
		for i, row := range rows {
			kernels.Gather(vectors.Row(i), basis, row.terms, row.weights)
		}
	}
	for i := range rows {
		normalize(vectors.Row(i))
	}
	return vectors, nil
}

// orthonormalize applies Gram-Schmidt to the columns. One that depends on the others becomes zero.
func orthonormalize(m kernels.Matrix) {
	columns := kernels.NewMatrix(m.Cols, m.Rows)
	kernels.Transpose(columns, m)
	for i := range columns.Rows {
		column := columns.Row(i)
		normalize(column)
		for range 2 { // Once leaves too much rounding error in float32.
			for j := range i {
				kernels.Axpy(-kernels.Dot(column, columns.Row(j)), columns.Row(j), column)
			}
		}
		normalize(column)
	}
	kernels.Transpose(m, columns)
}

// weighTerms returns the texts' vectors over the terms that two or more have, and the number of those.
// A term is the start of a word, or one or two characters of a script without spaces.
func weighTerms(texts []string) (rows []sparse, terms int) {
	var splitter tokenize.Splitter
	var vocabulary tokenize.Vocabulary
	rows = make([]sparse, len(texts))
	for i, text := range texts {
		tokens := splitter.Split(text, 0)
		var found []int32
		for at, token := range tokens {
			if token.Kind == tokenize.Placeholder || token.Kind == tokenize.Number {
				continue
			}
			letters := []rune(string(token.Text))
			found = append(found, int32(vocabulary.Add([]byte(string(letters[:min(len(letters), stemLength)])))))
			if at > 0 && token.Kind == tokenize.Unspaced && tokens[at-1].Kind == tokenize.Unspaced {
				found = append(found, int32(vocabulary.Add(slices.Concat(tokens[at-1].Text, token.Text))))
			}
		}
		slices.Sort(found)
		rows[i].terms = slices.Compact(found)
	}
	counts, numbers := make([]int, vocabulary.Len()), make([]int32, vocabulary.Len())
	for _, row := range rows {
		for _, term := range row.terms {
			if counts[term]++; counts[term] == 2 {
				numbers[term], terms = int32(terms), terms+1
			}
		}
	}
	for i := range rows {
		row := &rows[i]
		row.terms = slices.DeleteFunc(row.terms, func(term int32) bool { return counts[term] < 2 })
		for at, term := range row.terms {
			row.terms[at], row.weights = numbers[term], append(row.weights, float32(math.Log(float64(len(texts)+1)/float64(counts[term]))))
		}
		normalize(row.weights)
	}
	return rows, terms
}
