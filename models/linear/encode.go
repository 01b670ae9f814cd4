package linear

import (
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/text/hashindex"
)

const (
	charWeight   = 1
	optionWeight = 0.4 // beside a text of norm 1

	// An unknown phrase counts in the norm about as a rare one does, so that unfamiliar text gets modest scores.
	unknownSquare = 40
)

// sparse is a vector that lists only its values other than zero.
type sparse struct {
	indices []int32
	values  []float32
}

func (s *sparse) push(index int32, value float32) {
	s.indices, s.values = append(s.indices, index), append(s.values, value)
}

func (s sparse) slice(from, to int) sparse { return sparse{s.indices[from:to], s.values[from:to]} }

func (s sparse) square() float32 { return kernels.Dot(s.values, s.values) }

// wordVector is a word as a sparse vector: its own feature and its character n-grams.
type wordVector struct {
	from, to int32 // in encoder.wordTerms
	square   float32
	place    int32 // in encoder.rowWords, if the word there agrees
}

// featureState keeps in one cache line all that the encoder needs of a feature.
type featureState struct {
	idf   float32
	place int32 // in encoder.rowTerms, if the term there agrees
}

// term is one value of a sparse vector.
type term struct {
	feature int32
	value   float32
}

// encoder turns rows into vectors. It is one goroutine's scratch space, and remembers the words that it has met.
type encoder struct {
	reader
	features *features
	maxWords int

	wordIndex   hashindex.Index
	wordVectors []wordVector // one for each key of wordIndex
	wordTerms   sparse

	// The current row is the sum of rowWords, which index wordVectors, and of rowTerms, which index features.
	rowWords, rowTerms sparse
	states             []featureState // per feature
	found              []term
	repeats            []int32
	grams              []key
}

func newEncoder(config Config, f *features, maxWords int) *encoder {
	states := make([]featureState, len(f.Keys))
	for i, idf := range f.idf {
		states[i].idf = idf
	}
	return &encoder{reader: newReader(config), features: f, maxWords: maxWords, states: states}
}

// encode sets rowWords and rowTerms. It reports whether it first forgot its words, which renumbers wordVectors.
func (e *encoder) encode(row family.Row) (forgot bool) {
	if forgot = len(e.wordVectors) > e.maxWords; forgot {
		e.wordIndex.Truncate(0)
		e.wordVectors, e.wordTerms = e.wordVectors[:0], e.wordTerms.slice(0, 0)
	}
	e.read(row.Text)
	square := e.weighWords() + e.weighPhrases()
	option := float32(1)
	if !e.config.Presence {
		option = optionWeight
		if square > 0 {
			scale := float32(1 / math.Sqrt(float64(square)))
			kernels.Affine(e.rowWords.values, scale, 0)
			kernels.Affine(e.rowTerms.values, scale, 0)
		}
	}
	for column, value := range row.Options {
		find := func(value string) int32 { return e.features.Find(optionKey(column, value)) }
		if feature := family.FindOption(value, find); feature >= 0 {
			e.rowTerms.push(feature, option)
		}
	}
	e.rowTerms.push(0, 1)
	return forgot
}

// weighWords sets rowWords, and returns the sum of their squared norms.
func (e *encoder) weighWords() (square float32) {
	e.rowWords, e.repeats = e.rowWords.slice(0, 0), e.repeats[:0]
	for i, word := range e.words {
		index, isNew := e.wordIndex.Add(word)
		if isNew {
			e.addWord(word, e.tokens[i].Text)
		}
		if s := &e.wordVectors[index]; e.rowWords.holds(s.place, index) {
			e.repeats[s.place]++
		} else {
			s.place, e.repeats = int32(len(e.repeats)), append(e.repeats, 1)
			e.rowWords.push(index, e.lead(i))
		}
	}
	e.dampRepeats(e.rowWords.values)
	for i, value := range e.rowWords.values {
		square += value * value * e.wordVectors[e.rowWords.indices[i]].square
	}
	return square
}

// holds reports whether the vector has the index at that place.
func (s *sparse) holds(place, index int32) bool {
	return int(place) < len(s.indices) && s.indices[place] == index
}

// weighPhrases sets rowTerms, and returns their squared norm.
func (e *encoder) weighPhrases() (unknown float32) {
	// Look-ups wait for memory together only in loops whose branches do not depend on them.
	e.touch(&e.features.Index)
	found, known := slices.Grow(e.found[:0], len(e.phrases))[:len(e.phrases)], 0
	for _, p := range e.phrases {
		feature := e.features.Find(p.key)
		missing := feature >> 31 & 1
		found[known] = term{feature, p.weight}
		known += int(1 - missing)
		unknown += float32(missing) * p.weight * p.weight
	}
	e.found = found[:known]
	for i, t := range e.found {
		e.found[i].value *= e.states[t.feature].idf
	}
	e.rowTerms, e.repeats = e.rowTerms.slice(0, 0), e.repeats[:0]
	for _, t := range e.found {
		if m := &e.states[t.feature]; e.rowTerms.holds(m.place, t.feature) {
			e.repeats[m.place]++
		} else {
			m.place, e.repeats = int32(len(e.repeats)), append(e.repeats, 1)
			e.rowTerms.push(t.feature, t.value)
		}
	}
	e.dampRepeats(e.rowTerms.values)
	return unknownSquare*unknown + e.rowTerms.square()
}

func (e *encoder) dampRepeats(values []float32) {
	for i, count := range e.repeats {
		if count > 1 && !e.config.Presence {
			values[i] *= 1 + float32(math.Log(float64(count)))
		}
	}
}

// addWord adds a new word's vector.
func (e *encoder) addWord(word key, text []byte) {
	from := len(e.wordTerms.indices)
	e.grams = e.config.charGrams(e.grams[:0], text)
	weight := charWeight / float32(math.Sqrt(math.Sqrt(float64(max(1, len(e.grams)))))) // so that long words do not drown short ones
	for _, k := range e.grams {
		if feature := e.features.Find(k); feature >= 0 {
			e.wordTerms.push(feature, weight*e.features.idf[feature])
		}
	}
	if feature := e.features.Find(word); feature >= 0 {
		e.wordTerms.push(feature, e.features.idf[feature])
	}
	to := len(e.wordTerms.indices)
	e.wordVectors = append(e.wordVectors, wordVector{from: int32(from), to: int32(to), square: e.wordTerms.slice(from, to).square()})
}

func (e *encoder) termsOf(word int) sparse {
	return e.wordTerms.slice(int(e.wordVectors[word].from), int(e.wordVectors[word].to))
}

// vector returns the row with each feature once. It is valid until the next call.
func (e *encoder) vector(row family.Row) sparse {
	e.encode(row)
	for i, word := range e.rowWords.indices {
		wordTerms := e.termsOf(int(word))
		for j, feature := range wordTerms.indices {
			value := wordTerms.values[j] * e.rowWords.values[i]
			if place := e.states[feature].place; e.rowTerms.holds(place, feature) {
				e.rowTerms.values[place] += value
			} else {
				e.states[feature].place = int32(len(e.rowTerms.indices))
				e.rowTerms.push(feature, value)
			}
		}
	}
	return e.rowTerms
}
