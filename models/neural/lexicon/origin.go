package lexicon

import (
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
	"github.com/sluiceml/sluice/models/text/tokenize"
	"github.com/sluiceml/sluice/models/vectors"
)

const (
	// Scale is the standard deviation of a random embedding.
	Scale = 0.1
	// Word vectors start larger than that, and the random rows among them smaller, so that training relies on the vectors.
	vectorScale, noVectorScale = 0.25, 0.03
	// MaxExtraWords is the most words, beyond those of the training texts, that are kept from an Origin: its commonest.
	MaxExtraWords = 30_000
)

// Origin is where the rows of a table start from: word vectors, an earlier table, or random values if it is empty.
type Origin struct {
	Vectors      *vectors.Table // of at most as many dimensions as the table
	Earlier      *Lexicon
	EarlierTable nn.Matrix // as wide as the table
}

// New returns a lexicon of the training texts' words and pairs, and the first values of its table.
// It also takes words from the origin, and may add them to the vocabulary.
func New(words *tokenize.Vocabulary, subwords bool, origin Origin) (*Lexicon, nn.Init) {
	own := words.Len()
	var vectorOf []int
	if origin.Earlier == nil && origin.Vectors != nil {
		vectorOf = addVectorWords(words, origin.Vectors)
	}
	l := &Lexicon{words: words.Digests()}
	if earlier := origin.Earlier; earlier != nil {
		for i := 0; i < earlier.words.Len() && l.words.Len() < own+MaxExtraWords; i++ {
			l.words.Add(earlier.words.At(i))
		}
	}
	l.rows = l.words.Len()
	if subwords {
		l.placeBuckets(words, own, origin.Earlier)
	}
	return l, func(table nn.Matrix, r *rand.Rand) {
		switch {
		case origin.Earlier != nil:
			randomize(table.RowRange(0, own), words, Scale, r)
			l.copyShared(table, origin.Earlier, origin.EarlierTable)
		case origin.Vectors != nil:
			randomize(table.RowRange(0, own), words, noVectorScale, r)
			copyVectors(table, origin.Vectors, vectorOf)
		default:
			randomize(table, words, Scale, r)
		}
	}
}

// addVectorWords adds the commonest words of a table, and returns for each word of the lexicon its vector's index, or absent.
// Of the spellings that fold to one token, the commonest counts.
func addVectorWords(words *tokenize.Vocabulary, table *vectors.Table) []int {
	vectorOf, limit := make([]int, words.Len()), words.Len()+MaxExtraWords
	for row := range vectorOf {
		vectorOf[row] = absent
	}
	splitter := tokenize.Splitter{Punctuation: true}
	for i, word := range table.Words {
		tokens := splitter.Split(word, 2)
		if len(tokens) != 1 {
			continue
		}
		if row := words.Index(tokens[0].Text); row >= 0 && vectorOf[row] == absent {
			vectorOf[row] = i
		} else if row < 0 && words.Len() < limit {
			words.Add(tokens[0].Text)
			vectorOf = append(vectorOf, i)
		}
	}
	return vectorOf
}

// placeBuckets gives rows to the n-grams of the first own words, and to those that earlier has, if it is not nil.
func (l *Lexicon) placeBuckets(words *tokenize.Vocabulary, own int, earlier *Lexicon) {
	used := make([]bool, 1<<bucketBits)
	var scratch [maxGrams]uint16
	for i := range own {
		for _, bucket := range appendGrams(scratch[:0], words.Word(i)) {
			used[bucket] = true
		}
	}
	l.buckets = make([]int32, len(used))
	for bucket := range l.buckets {
		l.buckets[bucket] = absent
		if used[bucket] || earlier != nil && earlier.bucketRow(bucket) != absent {
			l.buckets[bucket] = int32(l.rows)
			l.rows++
		}
	}
}

func (l *Lexicon) bucketRow(bucket int) int32 {
	if len(l.buckets) == 0 {
		return absent
	}
	return l.buckets[bucket]
}

// randomize fills the first rows of the table. Pairs start at zero: they only correct their first character.
func randomize(table nn.Matrix, words *tokenize.Vocabulary, scale float64, r *rand.Rand) {
	nn.Uniform(scale)(table, r)
	for row := range min(table.Rows, words.Len()) {
		if _, isPair := cutPair(words.Word(row)); isPair {
			clear(table.Row(row))
		}
	}
}

func (l *Lexicon) copyShared(table nn.Matrix, earlier *Lexicon, earlierTable nn.Matrix) {
	for row := range l.words.Len() {
		if theirs := earlier.words.Find(l.words.At(row)); theirs >= 0 {
			copy(table.Row(row), earlierTable.Row(theirs))
		}
	}
	for bucket, row := range l.buckets {
		if theirs := earlier.bucketRow(bucket); theirs != absent {
			copy(table.Row(int(row)), earlierTable.Row(int(theirs)))
		}
	}
}

// copyVectors centres the vectors, and scales them all by one factor.
func copyVectors(table nn.Matrix, source *vectors.Table, vectorOf []int) {
	var rows [][]float32
	mean := make([]float32, source.Dim)
	for row, i := range vectorOf {
		if i != absent {
			clear(table.Row(row))
			copy(table.Row(row), source.Row(i))
			kernels.Axpy(1, source.Row(i), mean)
			rows = append(rows, table.Row(row))
		}
	}
	var squares float64
	for _, row := range rows {
		kernels.Axpy(-1/float32(len(rows)), mean, row)
		squares += float64(kernels.Dot(row, row))
	}
	if squares == 0 {
		return
	}
	factor := float32(vectorScale / math.Sqrt(squares/float64(len(rows)*table.Cols)))
	for _, row := range rows {
		kernels.Affine(row, factor, 0)
	}
}
